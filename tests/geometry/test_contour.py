import math

import numpy as np
import pytest
from hypothesis import given
from PIL import Image
from scipy import ndimage

from shapeyard.errors import UnusableShapeError
from shapeyard.geometry import contour
from shapeyard.geometry.chain_code import walk
from shapeyard.geometry.contour import trace
from shapeyard.geometry.drawing import draw, draw_body, draw_chain_code
from shapeyard.geometry.evolution import convex, evolve
from tests.shapes import disc, drawn, masks

EIGHT = np.ones((3, 3))


def cropped(mask):
    return mask[ndimage.find_objects(mask.astype(int))[0]]


def code_of(mask):
    return trace(mask).codes[0]


def test_a_chain_runs_clockwise_from_the_first_pixel():
    assert code_of(drawn(".#. ### ##.")).tolist() == [7, 5, 4, 2, 1]


def test_a_line_is_walked_there_and_back_and_a_dot_has_no_steps():
    assert code_of(drawn("###")).tolist() == [0, 0, 4, 4]
    assert code_of(drawn("#")).tolist() == []


@given(masks(largest=18))
def test_outlines_redraw_their_mask_in_its_place(mask):
    canvas = draw(trace(mask))
    assert np.array_equal(np.argwhere(canvas.mask) + canvas.origin, np.argwhere(mask))


@given(masks(largest=18))
def test_there_is_one_outline_for_each_component_and_each_hole(mask):
    areas = trace(mask).areas
    assert np.count_nonzero(areas > 0) == ndimage.label(mask, EIGHT)[1]
    assert np.count_nonzero(areas < 0) == ndimage.label(~np.pad(mask, 1))[1] - 1
    assert areas.sum() == mask.sum()


@given(masks())
def test_a_chain_closes_and_redraws_its_own_outline(mask):
    code = code_of(mask)
    assert walk(code)[-1].tolist() == [0, 0]
    assert np.array_equal(code_of(draw_chain_code(code)), code)


def test_the_body_keeps_its_own_holes_but_no_island_and_no_hole_of_an_island():
    ring = disc(20) & ~np.pad(disc(15), 5)
    island = np.pad(disc(9) & ~np.pad(disc(5), 4), 11)
    canvas, chains = draw_body(trace(ring | island))
    assert np.array_equal(cropped(canvas.mask), ring)
    assert len(chains) == 2


def test_specks_and_pinholes_go_and_are_counted():
    clean = np.pad(disc(30), 5)
    dirty = clean.copy()
    dirty[0, 0] = dirty[0, 5] = True
    dirty[35, 35] = False
    outlines = trace(dirty)
    assert (outlines.specks_dropped, outlines.pinholes_filled) == (2, 1)
    assert np.array_equal(cropped(draw(outlines).mask), disc(30))


def drilled(*places, radius=14):
    plate = np.ones((400, 600), bool)
    for row, column in places:
        plate[row - radius : row + radius + 1, column - radius : column + radius + 1] = ~disc(
            radius
        )
    return plate


@pytest.mark.parametrize("radius", [4, 14])
def test_clean_holes_stay_however_large_the_plate_while_noise_and_cracks_are_filled(radius):
    clean = drilled((50, 50), (50, 550), (350, 50), radius=radius)
    noisy = clean.copy()
    noisy[100:300, 100:500] = np.random.default_rng(0).random((200, 400)) > 0.03
    noisy[330:332, 200:400] = False
    outlines = trace(noisy)
    assert np.array_equal(cropped(draw(outlines).mask), clean)
    assert outlines.pinholes_filled > 1000


def test_a_hole_in_a_speck_goes_with_the_speck():
    mask = np.pad(drilled((200, 300), radius=5), ((30, 0), (0, 0)))
    mask[:21, :21] = disc(10) & ~np.pad(disc(6), 4)
    assert trace(mask).areas.tolist() == [240_000, -disc(5).sum()]


def test_a_crop_touches_the_frame_only_where_its_image_ends():
    assert trace(disc(5)).touches_frame
    assert not trace(np.pad(disc(5), 1)).touches_frame
    origins = [(1, 1), (8, 18), (0, 5), (5, 0), (9, 5), (5, 19)]
    touching = [trace(disc(5), origin, (20, 30)).touches_frame for origin in origins]
    assert touching == [False, False, True, True, True, True]


def test_any_array_type_gives_the_same_chain_and_is_left_unchanged():
    mask = drawn("##. ### .#.")
    from_pillow = np.asarray(Image.fromarray(mask))
    for form in (mask * 0.5, mask * np.uint16(256), np.asfortranarray(mask), from_pillow):
        before = form.copy()
        assert code_of(form).tolist() == code_of(mask).tolist()
        assert np.array_equal(form, before)


@pytest.mark.parametrize(
    ("mask", "cause"),
    [
        (np.zeros((4, 4)), "blank"),
        (np.zeros((0, 4)), "blank"),
        (np.ones((4, 4, 3)), "2-D"),
        ([["a"]], "numbers"),
        ([[1, np.nan]], "NaN"),
    ],
)
def test_what_is_no_mask_is_refused_by_name(mask, cause):
    with pytest.raises(UnusableShapeError, match=cause):
        trace(mask)


@pytest.mark.parametrize("limit", ["MAX_RUNS", "MAX_CONTOUR_STEPS"])
def test_a_contour_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(contour, limit, 10)
    with pytest.raises(UnusableShapeError, match="too complex"):
        trace(disc(8))


def plain_evolution(points, vertices):
    def relevance(place):
        before, here, after = (points[kept[(place + k) % len(kept)]] for k in (-1, 0, 1))
        (a, b), (c, d) = (here - before).tolist(), (after - here).tolist()
        # NumPy's arctangent can differ in the last digit, which would break ties otherwise.
        turn = math.atan2(abs(a * d - b * c), a * c + b * d)
        first, second = np.sqrt(a * a + b * b), np.sqrt(c * c + d * d)
        return turn and turn * first * second / (first + second)

    kept = list(range(len(points)))
    while len(kept) > 2:
        least = min(range(len(kept)), key=relevance)
        if len(kept) <= vertices and relevance(least) > 0:
            break
        del kept[least]
    return kept


@given(masks(largest=14))
def test_curve_evolution_matches_the_plain_procedure(mask):
    points = trace(mask).points(0)
    assert evolve(points, 6).tolist() == plain_evolution(points, 6)


def test_the_inner_corner_of_an_l_is_concave():
    mask = np.ones((20, 20), bool)
    mask[:10, 10:] = False
    points = trace(mask).points(0)
    kept = evolve(points, 6)
    assert points[kept[convex(points, kept)]].tolist() == [
        [0, 0],
        [0, 9],
        [10, 19],
        [19, 19],
        [19, 0],
    ]


def test_grey_values_without_a_zero_are_no_mask():
    with pytest.raises(UnusableShapeError, match="threshold it first"):
        trace([[0.01, 0.99], [0.01, 0.01]])
