"""Cutting scans: the counts, the touching nuclei, the otoliths' rims, speed and memory."""

import io
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageDraw
from skimage import filters, measure

from benchmarks import sets
from benchmarks.measuring import duration, heading, row, run, shapeyard
from shapeyard import find_objects

#: Each scan's model-counted objects, and the options that it needs.
COUNTS = {
    "flax_leaves.jpg": (15, {}),
    "la_leaves.jpg": (6, {}),
    "objects_300dpi.jpg": (4, {}),
    "A1-01.jpeg": (2, {}),
    "A2.jpeg": (4, {}),
    "t1.jpg": (17, {}),
    "t3.jpg": (17, {}),
    "soybean_touch.jpg": (30, {"separate": True}),
    "stone-tools.jpeg": (28, {"fill_holes": True}),
}
#: Those of scikit-image's measures that are ours too. It finds no skeleton.
_PROPERTIES = ("area", "perimeter", "feret_diameter_max", "solidity", "centroid", "euler_number")
#: An otolith whose rim is eaten has a perimeter of more than this many lengths.
_RAGGED = 3.2


def main(folder: Path) -> None:
    heading("Objects", "scan", "options", "counted", "found")
    for name, (count, options) in COUNTS.items():
        row(
            name, " ".join(options), count, len(find_objects(sets.DATA / "scans" / name, **options))
        )
    print(f"\nF1 of the nuclei at an overlap of 0.5: {nuclei_f1(sets.DATA):.3f}")
    print(f"Ragged Icelandic otoliths: {ragged_otoliths(sets.DATA, 'IC/')} of 65")
    speed()
    memory(folder)


def nuclei_f1(data: Path) -> float:
    truth = tifffile.imread(data / "annotations/nuclei-labels.tif")
    areas, matched = np.bincount(truth.ravel()), 0
    found = find_objects(data / "scans/nuclei.tif", separate=True)
    for each in found:
        rows, columns = (np.argwhere(each.mask) + each.origin).T
        shared = np.bincount(truth[rows, columns], minlength=len(areas))
        matched += (shared / (areas + len(rows) - shared))[1:].max() > 0.5
    return 2 * matched / (len(found) + np.count_nonzero(areas[1:]))


def ragged_otoliths(data: Path, prefix: str) -> int:
    ragged = 0
    with zipfile.ZipFile(data / "otoliths.zip") as archive:
        for name in archive.namelist():
            if prefix in name and name.endswith(".jpg"):
                pixels = np.asarray(Image.open(io.BytesIO(archive.read(name))))
                (otolith,) = find_objects(pixels, objects="one")
                ragged += otolith.measures.perimeter > _RAGGED * otolith.measures.length
    return ragged


def sheet(rows: int, columns: int, pitch: int) -> Image.Image:
    """Return a noisy colour scan of lobed objects in a grid."""
    random, turns = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 90)
    picture = Image.new("RGB", (columns * pitch, rows * pitch), (225, 225, 215))
    pen = ImageDraw.Draw(picture)
    for place in np.ndindex(columns, rows):
        lobes = np.cos(random.integers(2, 6) * turns + random.uniform(0, 6))
        points = pitch * random.uniform(0.22, 0.3) * (1 + 0.25 * lobes) * np.exp(1j * turns)
        corners = np.column_stack([points.real, points.imag]) + (np.array(place) + 0.5) * pitch
        pen.polygon(corners.ravel().tolist(), (70, 110, 50))
    pixels = np.array(picture)
    pixels += random.integers(0, 8, (*pixels.shape[:2], 1), np.uint8)
    return Image.fromarray(pixels)


def speed() -> None:
    def ours(pixels: np.ndarray) -> int:
        return len([each.measures for each in find_objects(pixels)])

    def theirs(pixels: np.ndarray) -> int:
        labels = measure.label(pixels <= filters.threshold_otsu(pixels))
        return len(measure.regionprops_table(labels, properties=_PROPERTIES)["area"])

    heading("From grey pixels to measures", "objects", "Shapeyard", "scikit-image", "times")
    for rows, columns, pitch in ((2, 2, 50), (4, 5, 1000), (125, 160, 40)):
        pixels, seconds = np.asarray(sheet(rows, columns, pitch).convert("L")), []
        for contender in (ours, theirs):
            start = time.process_time()
            assert contender(pixels) == rows * columns, contender
            seconds.append(time.process_time() - start)
        if rows > 2:  # The first sheet only loads the kernels.
            row(f"{rows * columns:,}", *map(duration, seconds), f"{seconds[1] / seconds[0]:.1f}")


def memory(folder: Path) -> None:
    path = folder / "sheet.jpg"
    sheet(125, 160, 71).save(path, quality=90)
    script = "import sys, shapeyard; print(len(shapeyard.find_objects(sys.argv[1])))"
    heading("100 megapixels, 20,000 objects", "", "time", "largest process")
    cut = run(sys.executable, "-c", script, path)
    assert int(cut.stdout) == 20_000
    row("`find_objects`", duration(cut.seconds), f"{cut.peak_mb:,.0f} MB")
    job = shapeyard("run", path, "--objects", "each", "--out", folder / "sheet", "--overwrite")
    row("`run --objects each`", duration(job.seconds), f"{job.peak_mb:,.0f} MB")
