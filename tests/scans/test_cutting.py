import numpy as np
import pytest
from hypothesis import given
from PIL import Image, ImageDraw
from scipy import ndimage

from shapeyard import describe, find_objects
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.components import components_of
from tests.geometry import known
from tests.scans.sheets import INK, SEED, SEEDS, found_mask, grid, laid, overlap, photographed
from tests.shapes import masks

ROWS, COLUMNS = np.indices(SEEDS.shape) / np.array(SEEDS.shape)[:, None, None] * 2 - 1
BLOB = laid((200, 240), (known.star(5, 45), 80, 120, 10))


@given(masks())
def test_components_are_those_of_scipy(mask):
    for diagonal, structure in ((True, np.ones((3, 3))), (False, None)):
        labels, count = ndimage.label(mask, structure)
        found = components_of(mask, diagonal=diagonal)
        assert len(found) == count
        assert np.array_equal(found.at(np.flatnonzero(mask)) + 1, labels[mask])
        for number, box in enumerate(ndimage.find_objects(labels)):
            crop, origin = found.cut_out(number)
            assert origin == (box[0].start, box[1].start)
            assert np.array_equal(crop, labels[box] == number + 1)
            edges = sum(np.diff(np.pad(crop, 1), axis=axis).sum() for axis in (0, 1))
            assert (found.areas[number], found.edges[number]) == (crop.sum(), edges)


@pytest.mark.parametrize(
    "picture",
    [
        SEEDS,
        np.where(SEEDS, 0, 255).astype(np.uint8),
        photographed(SEEDS),
        photographed(SEEDS).astype(np.uint16) * 16,
        photographed(SEEDS, 180, 20) / 255,
        photographed(SEEDS, 130, 100, noise=6),
        photographed(SEEDS, (220, 190, 90), (120, 190, 230)),
        photographed(SEEDS, (230, 220, 120), (235, 235, 235)),
        photographed(SEEDS, light=1 - 0.4 * (ROWS**2 + COLUMNS**2)),
        photographed(SEEDS, 150, light=0.65 + 0.35 * COLUMNS),
        photographed(SEEDS, (60, 120, 40), (200, 200, 210), np.exp(-((ROWS - 0.4) ** 2) / 2)),
    ],
)
def test_each_object_is_found_in_reading_order_on_any_plain_ground(picture):
    found = find_objects(picture)
    places = [(round(each.measures.row / 70), round(each.measures.column / 70)) for each in found]
    assert places == [(row, column) for row in (1, 2, 3) for column in (1, 2, 3, 4)]
    assert [each.item for each in found] == list(range(1, 13))
    assert overlap(found_mask(picture), SEEDS) > 0.93


def test_a_translucent_rim_and_a_pale_object_stay_while_a_shadow_does_not():
    cover = np.where(ndimage.binary_erosion(SEEDS, iterations=7), 1, 0.3) * SEEDS
    cover[:, :105] = 0.3 * SEEDS[:, :105]
    assert overlap(found_mask(photographed(cover)), SEEDS) > 0.95
    shadow = ndimage.gaussian_filter(np.roll(SEEDS, (6, 6), (0, 1)) * 0.35, 4)
    assert overlap(found_mask(photographed(np.maximum(SEEDS, shadow))), SEEDS) > 0.94


@pytest.mark.parametrize("light", ["vignette", "round field"])
@pytest.mark.parametrize("size", [1, 2])
def test_dark_corners_do_not_make_the_field_the_shape(light, size):
    mask = laid(SEEDS.shape, (known.ellipse(70, 45) * size, 140, 175, 20))
    reach = np.hypot(ROWS * 140, COLUMNS * 175) / 170
    lit = np.exp(-1.1 * reach**2) if light == "vignette" else np.where(reach < 1, 1, 0.05)
    assert overlap(found_mask(photographed(mask, light=lit), objects="one"), mask) > 0.97


def test_small_like_objects_beside_a_large_one_are_no_dust():
    seeds = [(known.ellipse(26, 16), 40 + 35 * (n // 4), 330 + 40 * (n % 4), n) for n in range(24)]
    assert len(find_objects(laid((300, 500), (known.ellipse(260, 200), 150, 150, 0), *seeds))) == 25


def test_objects_may_lie_on_both_sides_of_a_grey_ground():
    assert len(find_objects(photographed(SEEDS * np.sign(COLUMNS - 0.05), 40, 128))) == 12


def test_dust_is_no_object_unless_the_least_area_says_so():
    dusty = SEEDS.copy()
    dusty[20:24, 20:300:25] = dusty[20:24, 21:300:25] = dusty[20:24, 22:300:25] = True
    assert len(find_objects(dusty)) == 12
    assert len(find_objects(dusty, min_area=5)) == 24
    with pytest.raises(UnusableShapeError, match="nothing reaches --min-area"):
        find_objects(dusty, min_area=5000)


def with_marks(*marks):
    picture = Image.fromarray(BLOB)
    pen = ImageDraw.Draw(picture)
    drawings = {
        "strip": lambda: pen.polygon([(0, 0), (190, 0), (0, 4)], 1),
        "corner": lambda: pen.line([(238, 0), (238, 198), (0, 198)], 1, 4),
        "bar": lambda: pen.rectangle((20, 180, 200, 183), 1),
        "ticks": lambda: [pen.rectangle((x, 176, x + 1, 187), 1) for x in (20, 199)],
        "caption": lambda: pen.text((90, 160), "200 um", 1, font_size=14),
        "card": lambda: pen.rectangle((15, 125, 105, 180), 1),
        "ruler card": lambda: pen.rectangle((10, 150, 230, 180), 1),
        "turned card": lambda: pen.regular_polygon((185, 150, 32), 4, 17, 1),
    }
    for mark in marks:
        drawings[mark]()
    return np.array(picture.convert("L")) > 0


@pytest.mark.parametrize("as_mask", [False, True])
@pytest.mark.parametrize(
    "marks",
    ["strip", "corner", "bar", "bar,ticks,caption", "card", "ruler card", "turned card,strip"],
)
def test_a_strip_a_bar_or_a_card_neither_joins_a_shape_nor_replaces_it(marks, as_mask):
    mask = with_marks(*marks.split(","))
    picture = mask if as_mask else photographed(mask)
    for objects in ("one", "largest"):
        assert overlap(found_mask(picture, objects=objects), BLOB) > 0.96
    assert len(find_objects(picture)) == 1 + ("card" in marks)


def test_an_object_that_the_frame_or_a_strip_cuts_is_marked():
    mask = laid((200, 300), (SEED, 100, 60, 0), (SEED, 100, 295, 0), (SEED, 20, 150, 90))
    mask[:4] = True
    found = find_objects(photographed(mask))
    assert [each.measures.touches_frame for each in found] == [True, False, True]
    assert found[0].measures.length < 45


def test_straight_specimens_are_no_scale_bars():
    needles = grid(known.rectangle(60, 4))
    assert len(find_objects(needles)) == len(find_objects(photographed(needles))) == 12


def test_touching_objects_are_parted_only_on_request_and_single_ones_never():
    disc = known.ellipse(40, 40)
    chain = [(disc, 60 + 20 * (number % 2), 40 + 31 * number, 0) for number in range(5)]
    singles = [(known.rod(90, 24), 160, 70, 25), (known.ellipse(80, 30), 160, 180, 100)]
    mask = laid((220, 260), *chain, *singles)
    for picture in (mask, photographed(mask)):
        assert len(find_objects(picture)) == 3
        areas = [each.measures.area for each in find_objects(picture, separate=True)]
        assert len(areas) == 7
        np.testing.assert_allclose(areas[:5], np.pi * 20**2, rtol=0.06)


def test_a_hatched_drawing_with_a_gap_in_its_line_can_be_filled():
    hatched = SEEDS & ~ndimage.binary_erosion(SEEDS, iterations=2)
    hatched |= (
        ndimage.binary_erosion(SEEDS, iterations=5) & (np.arange(len(SEEDS)) % 5 == 0)[:, None]
    )
    hatched[:, 70] = False
    assert len(find_objects(hatched, fill_holes=True)) == 12
    assert overlap(found_mask(hatched, fill_holes=True), SEEDS) > 0.97


def test_a_threshold_is_taken_literally_in_the_images_own_range():
    picture = photographed(SEEDS * np.where(COLUMNS < 0, 1, 0.4)).astype(np.uint16) * 200
    assert len(find_objects(picture)) == 12
    assert np.array_equal(found_mask(picture, threshold=200 * 110), picture <= 200 * 110)
    with pytest.raises(UnusableShapeError, match="blank at --threshold 110"):
        find_objects(picture, threshold=110)


@pytest.mark.parametrize("kind", ["mottled", "patchwork"])
def test_a_cluttered_ground_is_refused(kind):
    random = np.random.default_rng(0)
    ground = np.kron(random.uniform(0, 255, (14, 14, 3)), np.ones((20, 25, 1)))
    if kind == "mottled":
        ground = 128 + ndimage.gaussian_filter(random.normal(0, 700, ground.shape), (4, 4, 0))
    with pytest.raises(UnusableShapeError, match="ground is not plain"):
        find_objects(np.where(SEEDS[..., None], INK, ground).clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize(("size", "unit"), [("0.5mm", "mm"), ("0.5 µm", "um"), ("50.8dpi", "mm")])
def test_measures_are_in_the_unit_of_the_pixel_size(size, unit):
    seed = find_objects(photographed(SEEDS), pixel_size=size)[5]
    assert seed.unit == unit
    assert seed.measures.area == pytest.approx(np.pi * 11 * 6, rel=0.03)
    assert (seed.measures.length, seed.measures.width) == pytest.approx((22, 12), abs=0.5)
    assert describe(seed).measures.area == 4 * seed.measures.area


@pytest.mark.parametrize("size", ["0.085", "mm", "0mm", "-1mm", "3 furlongs"])
def test_a_pixel_size_needs_a_number_and_a_unit(size):
    with pytest.raises(ValueError, match=r"such as 0\.085mm"):
        find_objects(SEEDS, pixel_size=size)
