import io
import struct
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image, ImageDraw
from scipy import ndimage

from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.decode import decode
from shapeyard.datasets.options import Decoding, Reading
from shapeyard.datasets.payload import Form, pack, pack_pixels
from shapeyard.datasets.pixels.raster import from_file, from_samples
from shapeyard.datasets.pixels.samples import Samples
from shapeyard.errors import DatasetError, UnusableShapeError
from tests.datasets.making import FLAG, PNG, drawn, encoded, only, outcomes, placed, write

GREY = FLAG.astype(np.uint8) * 255


def painted(shape, ground, mask=FLAG):
    return np.where(mask[..., None], shape, ground).astype(np.uint8)


def with_palette(colours, **info):
    image = Image.fromarray(FLAG.astype(np.uint8)).convert("P")
    image.putpalette(colours)
    image.info.update(info)
    return image


def tiff(pixels, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, pixels, **options)
    return buffer.getvalue()


def turned(kind, **options):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(np.rot90(GREY).copy(), kind, exif=exif, **options)


def sheet_in_a_margin():
    pixels = painted((0, 0, 0, 255), (255, 255, 255, 255))
    pixels[:2, :, 3] = pixels[:, :1, 3] = 0
    return pixels


FORMS = {
    "1-bit.png": encoded(FLAG),
    "inverted.png": encoded(~FLAG),
    "0-and-1.png": encoded(FLAG.astype(np.uint8)),
    "16-bit.png": encoded(FLAG.astype(np.uint16) * 65535),
    "16-bit-0-and-1.png": encoded(FLAG.astype(np.uint16)),
    "16-bit-faint.png": encoded(FLAG.astype(np.uint16) * 40 + 30000),
    "inverted-palette.png": encoded(with_palette([255] * 3 + [0] * 3)),
    "colour-palette.gif": encoded(with_palette([0, 90, 0, 200, 0, 0]), "GIF"),
    "transparent-ground.gif": encoded(with_palette([0] * 3 + [9] * 3, transparency=0), "GIF"),
    "transparent-shape.png": encoded(with_palette([0] * 3 + [255] * 3, transparency=1)),
    "black-on-transparent-black.png": encoded(painted((0, 0, 0, 255), (0, 0, 0, 0))),
    "grey-and-alpha.png": encoded(painted((255, 128), (255, 0))),
    "opaque-alpha.png": encoded(painted((0, 0, 0, 255), (255, 255, 255, 255))),
    "unused-alpha.png": encoded(painted((255, 255, 255, 0), (0, 0, 0, 0))),
    "sheet-in-a-transparent-margin.png": encoded(sheet_in_a_margin()),
    "yellow-on-white.png": encoded(painted((255, 255, 0), (255, 255, 255))),
    "red-on-equally-bright-green.png": encoded(painted((255, 0, 0), (0, 130, 0))),
    "plain.bmp": encoded(GREY, "BMP"),
    "1-bit.bmp": encoded(FLAG, "BMP"),
    "plain.pbm": encoded(FLAG, "PPM"),
    "plain.pgm": encoded(GREY, "PPM"),
    "16-bit.pgm": encoded(FLAG.astype(np.uint16) * 1000, "PPM"),
    "text.pgm": "P2 36 28 1\n" + " ".join(map(str, FLAG.ravel().astype(int))) + "\n",
    "lossless.webp": encoded(GREY, "WEBP", lossless=True),
    "lossy.webp": encoded(GREY, "WEBP", quality=80),
    "noisy.jpg": encoded(GREY, "JPEG", quality=60),
    "cmyk.jpg": encoded(Image.fromarray(GREY).convert("CMYK"), "JPEG", quality=95),
    "turned.jpg": turned("JPEG", quality=95),
    "turned.png": turned("PNG"),
    "turned.tif": turned("TIFF"),
    "fax.tif": encoded(FLAG, "TIFF", compression="group4"),
    "lzw.TIFF": encoded(GREY, "TIFF", compression="tiff_lzw"),
    "big-endian.tif": tiff(FLAG.astype(">u2") * 300),
    "bigtiff.tif": tiff(GREY, bigtiff=True),
    "planar.tif": tiff(np.stack([GREY, GREY, 0 * GREY]), photometric="rgb", planarconfig=2),
    "16-bit-colour.tif": tiff(painted((1, 0, 0), (0, 0, 0)).astype(np.uint16), photometric="rgb"),
    "infinity.tif": tiff(np.where(FLAG, np.inf, 0).astype(np.float32)),
    "largest-floats.tif": tiff(np.where(FLAG, 1, -1) * np.linspace(1e308, 1.7e308, 36)),
    "not-a-number.tif": tiff(np.where(FLAG, 0.7, np.nan).astype(np.float32)),
    **{f"{kind}.tif": tiff(FLAG.astype(kind)) for kind in ("bool", "i1", "i4", "u4", "i8")},
    **{f"{kind}.tif": tiff(FLAG.astype(kind) * 0.9) for kind in ("f2", "f4", "f8")},
    "a-png-named.jpg": PNG,
    "a-png-named.tif": PNG,
    "no-suffix": PNG,
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_an_image_gives_the_same_mask(tmp_path, name):
    write(tmp_path, {name: FORMS[name]})
    assert np.array_equal(placed(only(tmp_path / name), FLAG.shape), FLAG)


def mask_of(pixels, **decoding):
    return decode(pack_pixels(pixels), Decoding(**decoding)).mask


def test_a_smooth_edge_is_cut_at_half_cover_in_every_depth_and_polarity():
    large = Image.new("L", (640, 480))
    ImageDraw.Draw(large).ellipse((70, 90, 590, 333), fill=255)
    grey = np.asarray(large.reduce(8))
    mask = mask_of(grey)
    assert mask[grey > 140].all()
    assert not mask[grey < 115].any()
    alpha = np.dstack([np.zeros_like(grey), grey])
    for form in (255 - grey, grey * np.uint16(257), (grey / 255).astype(np.float32), alpha):
        assert np.array_equal(mask_of(form), mask)


@pytest.mark.parametrize("margin", [0, 400])
def test_a_shape_stands_out_from_a_noisy_ground_however_wide(margin):
    mask = np.pad(FLAG, margin)
    noisy = np.random.default_rng(0).normal(60 + 130 * mask, 12).astype(np.float32)
    assert np.array_equal(mask_of(noisy), mask)


def test_a_pale_part_of_a_shape_stays_with_it():
    pixels = np.where(FLAG, 0, 255).astype(np.uint8)
    pixels[16:][FLAG[16:]] = 200
    assert np.array_equal(mask_of(pixels), FLAG)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)).filter(np.any))
def test_any_mask_with_a_margin_reads_back_in_either_polarity(mask):
    mask = np.pad(mask, 1)
    for pixels in (mask, ~mask):
        assert np.array_equal(decode(pack(Form.IMAGE, encoded(pixels)), Decoding()).mask, mask)


THICK_ONE = drawn("..### .#### ##### ##### ##### ##### ##### #####", scale=2)
RING = drawn("..###.. .#...#. #.....# #.....# .#...#. ..###..", scale=3)


@pytest.mark.parametrize("inverted", [False, True])
def test_cropped_ink_that_is_ambiguous_alone_follows_its_set(tmp_path, inverted):
    files = {f"{n}.png": encoded(RING ^ inverted) for n in range(5)}
    write(tmp_path, files | {"9.png": encoded(THICK_ONE ^ inverted)})
    assert np.array_equal(outcomes(tmp_path, labelled=True)["9.png", ""].mask, THICK_ONE)


def test_a_model_settles_only_the_images_that_are_ambiguous(tmp_path):
    write(tmp_path, {"clear.png": encoded(FLAG), "thick.png": encoded(~THICK_ONE)})
    clear, thick = outcomes(tmp_path, trained_on=Decoding(usual_foreground="dark")).values()
    assert np.array_equal(clear.mask, FLAG)
    assert np.array_equal(thick.mask, THICK_ONE)


def test_a_forced_foreground_wins_and_a_model_keeps_it_where_it_had_to_be_forced(tmp_path):
    write(tmp_path, "1.png 2.png")
    assert np.array_equal(only(tmp_path / "1.png", foreground="dark").mask, ~FLAG)
    with open_dataset([tmp_path], Reading(foreground="dark")) as dataset:
        assert np.array_equal(only(tmp_path / "1.png", trained_on=dataset.decoding).mask, ~FLAG)
    write(tmp_path, {"new/3.png": encoded(~FLAG)})
    with open_dataset([tmp_path / "1.png"], Reading(foreground="light")) as dataset:
        assert np.array_equal(only(tmp_path / "new", trained_on=dataset.decoding).mask, FLAG)


def huge_png(side):
    header = b"IHDR" + struct.pack(">II", side, side) + PNG[24:29]
    return PNG[:12] + header + struct.pack(">I", zlib.crc32(header)) + PNG[33:]


NOISE = np.random.default_rng(0).normal(128, 5, (60, 60)).astype(np.uint8)
BAD = {
    "empty.png": (b"", "empty file"),
    "white.png": (encoded(np.ones((9, 9), bool)), "blank"),
    "blank-scan.png": (encoded(NOISE), "blank"),
    "text.png": ("<html>Not found</html>", "not a PNG"),
    "cut.png": (encoded(NOISE)[:900], "truncated"),
    "cut.jpg": (encoded(NOISE, "JPEG")[:-200], "truncated"),
    "cut.tif": (tiff(NOISE)[:900], "truncated"),
    "huge.png": (huge_png(13_000), "over the limit"),
    "vast.png": (huge_png(200_000), "over the limit"),
    "film.gif": (
        encoded(GREY, "GIF", save_all=True, append_images=[Image.fromarray(~GREY)]),
        "frames",
    ),
    "notes.pdf": (b"%PDF-1.4\n\0\1", "not an image"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_skipped_with_its_cause(tmp_path, name, capfd):
    content, cause = BAD[name]
    assert cause in only(write(tmp_path, {name: content}) / name)
    assert capfd.readouterr().err == ""


@given(st.sampled_from(sorted(set(FORMS) - {"text.pgm"})), st.data())
def test_a_damaged_image_gives_a_mask_or_a_named_error(tmp_path_factory, name, data):
    content = bytearray(FORMS[name])
    for _ in range(3):
        content[data.draw(st.integers(0, min(len(content), 200) - 1))] = data.draw(
            st.integers(0, 255)
        )
    folder = write(tmp_path_factory.mktemp("damaged"), {name: bytes(content)})
    found = outcomes(folder / name).values()
    assert found
    assert all("\n" not in each if isinstance(each, str) else each.mask.any() for each in found)


@given(
    arrays(
        st.sampled_from(["u1", "i2", "u8", "f2", "f8"]),
        array_shapes(min_dims=2, max_dims=3, max_side=4),
    )
)
def test_any_pixels_give_a_mask_or_are_blank(pixels):
    try:
        assert mask_of(pixels).any()
    except UnusableShapeError as error:
        assert str(error).startswith("blank")  # noqa: PT017


def test_decoding_in_threads_leaves_the_warning_filters_as_they_were():
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(mask_of, [NOISE > 128] * 400))
    assert warnings.filters == before


@pytest.mark.parametrize(("kind", "outlier"), [("u2", 65535), ("f4", -9999), ("f4", 1e9)])
@pytest.mark.parametrize("noise", [0, 10])
def test_a_hot_or_dead_pixel_is_not_the_shape(tmp_path, kind, outlier, noise):
    pixels = (FLAG * 1000 + np.random.default_rng(0).normal(100, noise, FLAG.shape)).astype(kind)
    pixels[1, 1] = outlier
    mask = only(write(tmp_path, {"a.tif": tiff(pixels)})).mask
    assert np.array_equal(mask[2:], FLAG[2:])


@pytest.mark.parametrize("degrees", [3, 10, 45, 70])
def test_a_turned_sheet_with_transparent_corners_gives_its_drawing(tmp_path, degrees):
    sheet = Image.fromarray(255 - GREY).resize((180, 140), Image.Resampling.NEAREST)
    turned = sheet.convert("RGBA").rotate(degrees, expand=True)
    mask = only(write(tmp_path, {"a.png": encoded(turned)})).mask
    assert mask.sum() == pytest.approx(25 * FLAG.sum(), rel=0.02)


@pytest.mark.parametrize("width", [1, 2])
def test_a_thin_opaque_line_in_several_tones_is_no_sheet(width):
    pixels = np.zeros((9, 9, 2), np.uint8)
    pixels[4 : 4 + width, 2:7] = 255
    pixels[4, 3, 0] = 0
    assert np.array_equal(mask_of(pixels), pixels[..., 1] > 0)


def test_a_band_of_255_round_a_numbered_region_is_ground(tmp_path):
    pixels = np.where(ndimage.binary_dilation(FLAG) & ~FLAG, 255, FLAG).astype(np.uint8)
    assert np.array_equal(only(write(tmp_path, {"a.png": encoded(pixels)})).mask, FLAG)


def test_a_white_shape_on_a_nearly_black_ground_is_no_band(tmp_path):
    for speck in (3, 0):
        pixels = np.maximum(GREY, 3)
        pixels[0, 0] = speck
        assert np.array_equal(only(write(tmp_path, {"a.png": encoded(pixels)})).mask, FLAG)


@pytest.mark.parametrize(
    ("kind", "void"),
    [("f4", -9999), ("f4", -3.4e38), ("f8", 1e20), ("i2", -32768), ("u2", 65535), ("u1", 255)],
)
def test_missing_data_beside_a_mask_is_ground(tmp_path, kind, void):
    mask = np.pad(FLAG, ((0, 0), (0, 30)))
    pixels = mask.astype(kind)
    pixels[:, -25:] = void
    assert np.array_equal(only(write(tmp_path, {"a.tif": tiff(pixels)})).mask, mask)


def test_white_of_16_bits_beside_a_faint_speck_is_no_missing_data():
    pixels = FLAG * np.uint16(65535)
    pixels[1, 1] = 1
    assert np.array_equal(mask_of(pixels), FLAG)


@pytest.mark.parametrize("highest", [1, 900])
@pytest.mark.parametrize("void", [-9999, np.nan])
def test_measurements_within_missing_data_are_the_shape(highest, void):
    heights = np.random.default_rng(0).uniform(0, highest, FLAG.shape)
    assert np.array_equal(mask_of(np.where(FLAG, heights, void)), FLAG)


@pytest.mark.parametrize("void", [-9999, np.nan])
def test_a_mask_within_missing_data_is_the_shape(void):
    pixels = np.pad(FLAG.astype(float), 5, constant_values=void)
    assert np.array_equal(mask_of(pixels), np.pad(FLAG, 5))


@pytest.mark.parametrize("field", ["square", "round"])
def test_a_noisy_picture_within_nan_gives_its_shape(field):
    mask = np.pad(FLAG, 20)
    pixels = np.random.default_rng(0).normal(mask, 0.1)
    rows, columns = np.indices(mask.shape) - np.array([34, 38])[:, None, None]
    reach = np.hypot(rows, columns) if field == "round" else np.maximum(abs(rows), abs(columns))
    assert np.array_equal(mask_of(np.where(reach < 32, pixels, np.nan)), mask)


PAGE = np.pad(np.kron(FLAG, np.ones((4, 4), bool)), 50)


def scanned(ink, sides="top bottom left right"):
    pixels = painted(ink, (245, 242, 235), PAGE)
    edges = {"top": np.s_[:3], "bottom": np.s_[-7:], "left": np.s_[:, :1], "right": np.s_[:, -9:]}
    for side in sides.split():
        pixels[edges[side]] = 12
    return pixels + np.random.default_rng(0).integers(0, 6, pixels.shape, np.uint8)


@pytest.mark.parametrize("sides", ["top bottom left right", "bottom right", "right"])
@pytest.mark.parametrize("ink", [(12, 12, 12), (70, 150, 60), (220, 200, 60)])
@pytest.mark.parametrize("suffix", ["png", "jpeg"])
def test_a_scanners_edge_is_no_part_of_the_shape(tmp_path, sides, ink, suffix):
    write(tmp_path, {f"a.{suffix}": encoded(scanned(ink, sides), suffix, quality=90)})
    for foreground in ("auto", "dark"):
        wrong = placed(only(tmp_path, foreground=foreground), PAGE.shape) != PAGE
        assert wrong.sum() <= (suffix == "jpeg") * 0.03 * PAGE.sum()


def test_a_plate_that_fills_its_image_follows_its_set_or_the_option(tmp_path):
    plate = np.pad(~PAGE, 2)
    write(tmp_path, {"plate.png": encoded(plate)})
    assert "a plate with holes (pass --foreground light)" in only(tmp_path)
    with pytest.raises(DatasetError, match="drawing in a box"):
        outcomes(tmp_path, labelled=True)
    assert np.array_equal(only(tmp_path, foreground="light").mask, plate)
    assert np.array_equal(placed(only(tmp_path, foreground="dark"), plate.shape), np.pad(PAGE, 2))
    assert np.array_equal(mask_of(plate.astype(np.uint8)), plate)
    write(tmp_path, "1.png 2.png 3.png")
    assert np.array_equal(outcomes(tmp_path, labelled=True)["plate.png", ""].mask, plate)


@pytest.mark.parametrize("pinholes", [0, 5])
def test_a_rectangle_that_fills_its_image_is_no_sheet(pinholes):
    mask = np.pad(np.ones((100, 150), bool), 2)
    mask[50, 20 : 20 + 9 * pinholes : 9] = False
    assert np.array_equal(mask_of(mask), mask)


@pytest.mark.parametrize(
    ("greys", "lighter"), [((0, 255), FLAG), ((255, 0), ~FLAG), ((9, 9), None)]
)
def test_a_palette_says_which_of_two_values_is_the_lighter(greys, lighter):
    raster = from_file(encoded(with_palette(np.repeat(greys, 3).tolist())))
    assert np.array_equal(raster.higher_of_two, FLAG)
    assert np.array_equal(raster.lighter_of_two(), lighter)


@given(arrays(np.uint8, (256, 3)), st.lists(st.integers(0, 254), min_size=2, max_size=2))
def test_a_picture_of_two_indices_shows_their_colours(palette, two):
    palette[255] = 0
    indices = np.array([two, two[::-1]], np.uint8)
    planes = from_samples(Samples(indices, palette)).planes
    assert (np.dstack(planes) == palette[indices]).all()
