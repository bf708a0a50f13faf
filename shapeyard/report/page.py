"""`report.html`: one file with no script, which fetches nothing."""

from functools import cache
from pathlib import Path

import jinja2

from shapeyard import __version__
from shapeyard.learning.methods import classifier_type
from shapeyard.learning.prototypes.pictures import IRREGULAR_ABOVE
from shapeyard.report import nearness, sketches, text
from shapeyard.report.results import Results
from shapeyard.report.sections.checks import checks
from shapeyard.report.sections.classes import class_rows, matrices
from shapeyard.report.sections.compression import curve
from shapeyard.report.sections.cuts import close_ups
from shapeyard.report.sections.gallery import shelves
from shapeyard.report.sections.labelled import labelled
from shapeyard.report.sections.mistakes import MAX_SEARCHED, mistakes
from shapeyard.report.sections.morphotypes import morphotypes, odd_shapes
from shapeyard.report.sections.prototypes import families
from shapeyard.report.sections.settings import settings
from shapeyard.report.sections.shape_map import MAX_DOTS, shape_map
from shapeyard.report.sketches import Sketchbook
from shapeyard.storage.predictions import DOUBT_ABOVE


def write_report(path: Path, results: Results) -> None:
    summary, examples = results.summary, results.examples
    example_book = Sketchbook(examples.names, examples.drawings)
    measured = bool(summary.scores) and summary.classes > 1
    page = (
        templates()
        .get_template("report.html")
        .render(
            results=results,
            summary=summary,
            findings=results.findings,
            book=results.book,
            example_book=example_book,
            matrices=matrices(results) if measured else None,
            class_rows=class_rows(results) if measured else None,
            mistakes=mistakes(results) if measured else None,
            labelled=labelled(results) if results.findings.labelled_by_model.any() else None,
            gallery=shelves(results),
            families=families(results, example_book),
            morphotypes=morphotypes(results),
            odd=odd_shapes(results),
            map=shape_map(results),
            curve=curve(results.sweeps) if measured else None,
            cuts=close_ups(results.doubtful_cuts) if results.doubtful_cuts else None,
            checks=checks(results),
            settings=settings(results),
        )
    )
    path.write_text(page, encoding="utf-8")


@cache
def templates() -> jinja2.Environment:
    """Return the pages' templates, which escape all text."""
    found = jinja2.Environment(
        loader=jinja2.PackageLoader("shapeyard.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.filters |= {
        "shown": text.shown,
        "stem": text.stem,
        "percent": text.percent,
        "counted": text.counted,
        "number": "{:,}".format,
    }
    found.globals |= {
        "version": __version__,
        "described": lambda method: classifier_type(method).description,
        "SIDE": sketches.SIDE,
        "DOUBT_ABOVE": DOUBT_ABOVE,
        "IRREGULAR_DEGREES": round(45 * IRREGULAR_ABOVE),
        "MAX_CONTOURS": nearness.MAX_CONTOURS,
        "MAX_DOTS": MAX_DOTS,
        "MAX_SEARCHED": MAX_SEARCHED,
    }
    return found
