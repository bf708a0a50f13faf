import csv
import shutil

import pytest
from PIL import Image

from shapeyard.datasets.synthetic import figure_mask
from tests.commands import shapeyard
from tests.report.sample import LABELS


@pytest.fixture(scope="session")
def result(tmp_path_factory):
    """A job on three classes of eight, with a wrong label, a duplicate, and files that lack a
    label or a shape.
    """
    folder = tmp_path_factory.mktemp("report") / "<i>shapes"
    folder.mkdir()
    shapes = [(kind, seed, label) for kind, label in LABELS.items() for seed in range(8)]
    shapes += [("starfish", 50, LABELS["lizard"]), ("person", 60, "")]
    rows = [(f"{kind}{seed}.png", label) for kind, seed, label in shapes]
    for (kind, seed, _), (name, _) in zip(shapes, rows, strict=True):
        Image.fromarray(figure_mask(kind, seed)).save(folder / name)
    shutil.copy(folder / "person0.png", folder / "z<u>copy.png")
    (folder / "<b>broken.png").write_bytes((folder / "person0.png").read_bytes()[:80])
    rows += [("z<u>copy.png", LABELS["person"]), ("<b>broken.png", LABELS["person"])]
    with (folder / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("file", "label"), *rows])
    shapeyard("run", folder, "--out", folder.parent / "result", "--seed", 3)
    return folder.parent / "result"


@pytest.fixture
def visit(browser):
    """Opens a folder's report, which must neither fetch anything nor make the browser complain."""
    context, complaints = browser.new_context(offline=True), []

    def opened(folder, width=1280):
        page, address = context.new_page(), (folder / "report.html").as_uri()
        page.on("request", lambda sent: sent.url == address or complaints.append(sent.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, complaints.append)
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(address)
        return page

    yield opened
    context.close()
    assert not complaints
