"""The connected components of a mask, held as runs of pixels, which take little memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array


@dataclass(frozen=True, eq=False)
class Components:
    """Components are numbered from 0, in the order of their first pixels."""

    #: The height and width of the mask.
    shape: tuple[int, int]
    #: (r, 3) the row, the first column and the column after the last of each run, in order.
    runs: Array
    #: (r,) the component of each run.
    owners: Array
    #: (k,) the number of pixels, and of pixel edges that face the background.
    areas: Array
    edges: Array
    #: (k, 4) top, left, bottom and right. The last two lie just outside.
    boxes: Array

    def __len__(self) -> int:
        return len(self.areas)

    @property
    def thicknesses(self) -> Array:
        """The mean width of each component, which is about that of the pen for a stroke."""
        return np.asarray(2.5 * self.areas / self.edges)

    def at(self, pixels: Array) -> Array:
        """Return the component of some of the mask's pixels, given as flat indices."""
        firsts = self.runs[:, 0] * np.int64(self.shape[1]) + self.runs[:, 1]
        return np.asarray(self.owners[np.searchsorted(firsts, pixels, side="right") - 1])

    def mask_of(self, chosen: Array) -> Array:
        """Return a mask of the whole image, with the components where ``chosen`` is true."""
        mask = np.zeros(self.shape, bool)
        _paint(self.runs, np.flatnonzero(chosen[self.owners]), 0, 0, mask)
        return mask

    def cut_out(self, *numbers: int, margin: int = 0) -> tuple[Array, tuple[int, int]]:
        """Return a mask of just some components' box, and its origin in the image."""
        boxes = [self.boxes[number].tolist() for number in numbers]
        tops, lefts, bottoms, rights = zip(*boxes, strict=True)
        top, left = min(tops) - margin, min(lefts) - margin
        mask = np.zeros((max(bottoms) + margin - top, max(rights) + margin - left), bool)
        order, offsets = self._runs_by_owner
        for number in numbers:
            _paint(self.runs, order[offsets[number] : offsets[number + 1]], top, left, mask)
        return mask, (top, left)

    def seen_through(self, number: int, origin: tuple[int, int], shape: tuple[int, ...]) -> Array:
        """Return the part of one component that lies in a window on the image."""
        mask = np.zeros(shape, bool)
        order, offsets = self._runs_by_owner
        _paint(self.runs, order[offsets[number] : offsets[number + 1]], *origin, mask)
        return mask

    @cached_property
    def _runs_by_owner(self) -> tuple[Array, Array]:
        counts = np.bincount(self.owners, minlength=len(self))
        return np.argsort(self.owners, kind="stable"), np.append(0, counts.cumsum())


def components_of(mask: Array, *, diagonal: bool = True) -> Components:
    """Find the components of a boolean mask. With ``diagonal``, pixels join at their corners too.

    >>> components_of(np.array([[1, 0, 0, 1], [0, 1, 0, 1]], bool)).boxes.tolist()
    [[0, 0, 2, 2], [0, 3, 2, 4]]
    """
    pixels = np.ascontiguousarray(mask).view(np.uint8)
    counts = np.empty(len(pixels), np.int64)
    _count_runs(pixels, counts)
    # The spare run lets the kernel write before it knows whether a run starts.
    runs = np.empty((int(counts.sum()) + 1, 3), np.int32)
    _list_runs(pixels, counts, runs, np.empty(pixels.shape[1] + 2, np.int32))
    runs = runs[:-1]
    owners, covered = np.arange(len(runs), dtype=np.int32), np.zeros(len(runs), np.int32)
    count = _join(runs, int(diagonal), owners, covered)
    areas, edges = np.zeros((2, count), np.int64)
    boxes = np.empty((count, 4), np.int64)
    _add_up(runs, owners, covered, areas, edges, boxes)
    return Components((mask.shape[0], mask.shape[1]), runs, owners, areas, edges, boxes)


def holes_of(mask: Array, largest: float = np.inf) -> Array:
    """Return a mask of the background that cannot reach the frame, in holes up to an area."""
    gaps = components_of(~mask, diagonal=False)
    is_enclosed = ((gaps.boxes[:, :2] > 0) & (gaps.boxes[:, 2:] < mask.shape)).all(axis=1)
    return gaps.mask_of(is_enclosed & (gaps.areas <= largest))


@kernel()
def _count_runs(pixels: Array, counts: Array) -> None:
    for row in range(len(pixels)):
        line = pixels[row]
        count = np.int32(line[0] != 0)
        for column in range(len(line) - 1):
            count += (line[column] == 0) & (line[column + 1] != 0)
        counts[row] = count


@kernel()
def _list_runs(pixels: Array, counts: Array, runs: Array, changes: Array) -> None:
    run = 0
    for row in range(len(pixels)):
        if counts[row] == 0:
            continue
        line, found, before = pixels[row], np.uint64(0), False
        for column in range(len(line)):
            changes[found] = column
            found += np.uint64((line[column] != 0) != before)
            before = line[column] != 0
        changes[found] = len(line)
        for place in range(counts[row]):
            runs[run, 0] = row
            runs[run, 1], runs[run, 2] = changes[2 * place], changes[2 * place + 1]
            run += 1


@kernel()
def _join(runs: Array, reach: int, owners: Array, covered: Array) -> int:
    """Unite the runs that meet, number the sets, and count each run's pixels below another's."""
    above = 0
    for run in range(len(runs)):
        row, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        while runs[above, 0] < row - 1 or (
            runs[above, 0] < row and runs[above, 2] + reach <= start
        ):
            above += 1
        other = above
        while runs[other, 0] < row and runs[other, 1] < stop + reach:
            covered[run] += max(0, min(stop, runs[other, 2]) - max(start, runs[other, 1]))
            first, second = _root(owners, run), _root(owners, other)
            owners[max(first, second)] = min(first, second)
            other += 1
    count = 0
    for run in range(len(runs)):
        if owners[run] == run:
            owners[run] = count
            count += 1
        else:
            owners[run] = owners[owners[run]]
    return count


@kernel()
def _root(parents: Array, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@kernel()
def _add_up(
    runs: Array, owners: Array, covered: Array, areas: Array, edges: Array, boxes: Array
) -> None:
    for run in range(len(runs)):
        row, start, stop, owner = runs[run, 0], runs[run, 1], runs[run, 2], owners[run]
        if areas[owner] == 0:
            boxes[owner, 0], boxes[owner, 1], boxes[owner, 3] = row, start, stop
        boxes[owner, 1], boxes[owner, 3] = min(boxes[owner, 1], start), max(boxes[owner, 3], stop)
        boxes[owner, 2] = row + 1
        areas[owner] += stop - start
        edges[owner] += 2 + 2 * (stop - start - covered[run])


@kernel()
def _paint(runs: Array, chosen: Array, top: int, left: int, mask: Array) -> None:
    for run in chosen:
        row, start, stop = runs[run, 0] - top, runs[run, 1] - left, runs[run, 2] - left
        if 0 <= row < len(mask):
            span = mask[row, max(start, 0) : max(stop, 0)]
            for column in range(len(span)):
                span[column] = True
