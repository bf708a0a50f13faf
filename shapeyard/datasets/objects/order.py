"""The order in which a person reads the objects on a sheet."""

import numpy as np

from shapeyard.ragged import Array


def reading_order(boxes: Array) -> list[int]:
    """Order (n, 4) boxes of top, left, bottom and right: row by row, and each from the left.

    A row may slope. It ends at a gap of half an object's height, or at an object that lies below
    one of its own.
    """
    middles, centres = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2
    heights, taken = boxes[:, 2] - boxes[:, 0], np.zeros(boxes[:, 3].max() + 1, bool)
    rows, row, before = np.empty(len(boxes), int), 0, None
    for box in np.argsort(middles, kind="stable").tolist():
        left, right = boxes[box, 1::2].tolist()
        third = (right - left) // 3
        if before is not None:
            is_gap = middles[box] - middles[before] > max(heights[box], heights[before]) / 2
            if is_gap or taken[left + third : right - third].any():
                row += 1
                taken[:] = False
        taken[left + third : right - third], rows[box], before = True, row, box
    order: list[int] = np.lexsort((centres, rows)).tolist()
    return order
