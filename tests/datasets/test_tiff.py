import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from shapeyard.datasets.pixels import tiff
from shapeyard.datasets.pixels.samples import upright
from tests.datasets.making import FLAG, only, outcomes, write

GREY = FLAG * np.uint8(255)
NOISY = np.random.default_rng(0).normal(500 + 3000 * FLAG, 60)
RGB = np.where(FLAG[..., None], (60000, 9000, 9000), (8000, 8000, 62000)).astype("u2")
PALETTE = np.zeros((3, 2**16), "u2")
PALETTE[0, 1] = 65535
INK = np.dstack([0 * FLAG, 0 * FLAG, 0 * FLAG, FLAG])
TIFFS = {
    **{
        f"{kind} {codec}": (FLAG.astype(kind), {"compression": codec})
        for kind in ("u1", "u4", "f8")
        for codec in ("lzw", "zstd", "packbits", "lzma")
    },
    **{
        f"big-endian {kind}": (NOISY.astype(kind), {"compression": "zlib", "byteorder": ">"})
        for kind in ("i2", "i4", "f4")
    },
    "predictor": (NOISY.astype("f4"), {"compression": "lzw", "predictor": True}),
    "big-endian bigtiff": (GREY, {"bigtiff": True, "byteorder": ">"}),
    "tiles": (GREY, {"tile": (16, 16), "compression": "lzw"}),
    "14 bits": (FLAG * np.uint16(10000), {"bitspersample": 14}),
    "4 bits": (FLAG * np.uint8(15), {"bitspersample": 4}),
    "48-bit colour": (RGB, {"photometric": "rgb", "compression": "lzw"}),
    "float colour": (RGB.astype("f4") / 65535, {"photometric": "rgb"}),
    "jpeg": (np.dstack([GREY] * 3), {"compression": "jpeg", "photometric": "rgb"}),
    "16-bit palette": (FLAG.astype("u2"), {"colormap": PALETTE}),
    "8-bit cmyk": ((INK * 255).astype("u1"), {"photometric": "separated"}),
    "16-bit cmyk": ((INK * 65535).astype("u2"), {"photometric": "separated"}),
    "alpha": (np.dstack([0 * GREY, GREY]), {"photometric": "minisblack", "extrasamples": [2]}),
    "white is zero": (FLAG.astype("u2") * 900, {"photometric": "miniswhite"}),
}


@pytest.mark.parametrize("name", TIFFS)
def test_every_tiff_gives_the_same_mask_alone_and_as_a_page(tmp_path, name):
    pixels, options = TIFFS[name]
    tifffile.imwrite(tmp_path / "one.tif", pixels, **options)
    for _ in range(2):
        tifffile.imwrite(tmp_path / "two.tif", pixels, append=True, **options)
    found = outcomes(tmp_path).values()
    assert [np.array_equal(each.mask, FLAG) for each in found] == [True] * 3


def test_light_and_dark_are_as_the_tiff_shows_them(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", GREY, photometric="miniswhite")
    assert np.array_equal(only(tmp_path, foreground="dark").mask, FLAG)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_image_is_turned_as_pillow_turns_it(tmp_path, orientation):
    image = Image.fromarray(GREY)
    image.getexif()[274] = orientation
    expected = np.asarray(ImageOps.exif_transpose(image))
    assert np.array_equal(upright(GREY, orientation), expected)
    tifffile.imwrite(tmp_path / "a.tif", GREY / 2, extratags=[(274, "H", 1, orientation)])
    assert np.array_equal(only(tmp_path).mask, expected > 0)


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "truncate": True},
        {"imagej": True, "truncate": True, "byteorder": ">"},
        {"truncate": True},
        {"volumetric": True, "tile": (16, 16, 16)},
    ],
)
def test_a_stack_with_one_directory_gives_every_plane(tmp_path, options):
    stack = np.stack([np.roll(FLAG, shift, 1) for shift in range(-2, 3)])
    tifffile.imwrite(tmp_path / "a.tif", stack * np.uint16(700), **options)
    assert np.array_equal([each.mask for each in outcomes(tmp_path).values()], stack)


@pytest.mark.parametrize(
    ("shape", "ground"),
    [((255, 255, 255), (0, 0, 0)), ((9, 0, 0), (0, 0, 9)), ((1, 65535), (0, 65535))],
)
def test_a_png_of_16_bits_keeps_its_low_bytes(tmp_path, shape, ground):
    pixels = np.where(FLAG[..., None], shape, ground).astype("u2")
    write(tmp_path, {"a.png": imagecodecs.png_encode(pixels)})
    assert np.array_equal(only(tmp_path).mask, FLAG)


def test_a_declared_no_data_value_is_ground(tmp_path):
    pixels = np.pad(FLAG.astype("u1"), 6, constant_values=200)
    tifffile.imwrite(tmp_path / "a.tif", pixels, extratags=[(42113, "s", 0, "200")])
    assert np.array_equal(only(tmp_path).mask, np.pad(FLAG, 6))


@pytest.mark.parametrize("mode", ["1", "LA", "P", "RGBA", "CMYK", "YCbCr", "LAB", "I", "F"])
def test_what_pillow_saves_gives_the_same_mask(tmp_path, mode):
    colours = Image.fromarray(np.where(FLAG[..., None], (250, 240, 90), (9, 9, 30)).astype("u1"))
    colours.convert(mode, dither=Image.Dither.NONE).save(tmp_path / "a.tif", compression="tiff_lzw")
    assert np.array_equal(only(tmp_path).mask, FLAG)


def test_pages_that_expand_too_far_are_refused(tmp_path, monkeypatch):
    tifffile.imwrite(
        tmp_path / "a.tif", np.zeros((5, 2000, 2000), "u1"), compression="zstd", rowsperstrip=2000
    )
    monkeypatch.setattr(tiff, "MAX_EXPANDED_BYTES", 2**20)
    assert "pages expand past the limit" in only(tmp_path)
