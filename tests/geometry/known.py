"""Figures whose true measures are known. Corners are complex numbers: column + i·row."""

import numpy as np
from skimage.draw import line
from skimage.measure import points_in_poly

ANGLES = (0, 3, 11, 20, 22.5, 30, 38, 45, 57, 79)


def regular(corners, radius):
    return radius * np.exp(2j * np.pi * np.arange(corners) / corners)


def ellipse(length, width):
    round_one = regular(360, 0.5)
    return length * round_one.real + 1j * width * round_one.imag


def rectangle(length, width):
    return (length * np.array([1, -1, -1, 1]) + 1j * width * np.array([1, 1, -1, -1])) / 2


def rod(length, width):
    cap = (length - width) / 2 + width / 2 * np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 90))
    return np.concatenate([cap, -cap])


def plus(length, width):
    arm = np.array([length - 1j * width, length + 1j * width, width + 1j * width]) / 2
    return np.concatenate([arm * 1j**quarter for quarter in range(4)])


def star(arms, radius):
    return regular(2 * arms, radius) * np.tile([1, 0.45], arms)


def true_perimeter(corners):
    return np.abs(corners - np.roll(corners, 1)).sum()


def rasterised(corners, degrees=0, seed=0):
    """The pixels whose centres lie within the figure, turned and moved by part of a pixel."""
    shift = np.random.default_rng([seed, int(degrees)]).random(2) @ (1, 1j)
    corners = corners * np.exp(1j * np.radians(degrees)) + shift
    height, width = int(np.abs(corners.imag).max()) + 3, int(np.abs(corners.real).max()) + 3
    rows, columns = np.mgrid[-height : height + 1, -width : width + 1]
    centres = np.column_stack([columns.ravel(), rows.ravel()])
    inside = points_in_poly(centres, np.column_stack([corners.real, corners.imag]))
    return inside.reshape(rows.shape)


def strokes(length, *degrees):
    """Lines one pixel wide that cross in their middles."""
    mask = np.zeros((length + 9, length + 9), bool)
    middle = length // 2 + 4
    for angle in np.radians(degrees):
        down, across = round(length / 2 * np.sin(angle)), round(length / 2 * np.cos(angle))
        mask[line(middle - down, middle - across, middle + down, middle + across)] = True
    return mask
