"""Drawing one shape: `shapeyard show` and `shapeyard explain`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from shapeyard.cli.options import Method, ModelPath
from shapeyard.cli.settings import with_settings
from shapeyard.datasets.options import Reading
from shapeyard.errors import ShapeyardError
from shapeyard.parameters import Extraction

Image = Annotated[str, typer.Argument(help="A file with one shape, or with --item several.")]
Item = Annotated[
    str | None, typer.Option(help="The shape's object number, page, line, pixel value or id.")
]
PictureFile = Annotated[
    Path | None,
    typer.Option(help="A .png or .svg file; by default a PNG here, named after the image."),
]


class SkeletonKind(StrEnum):
    SIGNIFICANT = "significant"
    PAPER = "paper"


Skeleton = Annotated[
    SkeletonKind,
    typer.Option(help="The skeleton that is measured, or the paper's, along which paths run."),
]


@with_settings
def show(
    image: Image,
    reading: Reading,
    extraction: Extraction,
    item: Item = None,
    out: PictureFile = None,
    skeleton: Skeleton = SkeletonKind.SIGNIFICANT,
) -> None:
    """Draw a shape's contour, polygon, skeleton and paths.

    Example: shapeyard show bird07.png --out bird.svg
    """
    path = _picture_path(out, image, item, "show")

    from shapeyard.geometry.description import describe_silhouette
    from shapeyard.report.figures.description import description_picture
    from shapeyard.report.one_shape import read_one
    from shapeyard.report.text import last_part

    shape = read_one(image, item, reading)
    description = describe_silhouette(shape.silhouette, extraction)
    picture = description_picture(description, paper_skeleton=skeleton is SkeletonKind.PAPER)
    picture.headline(last_part(shape.name))
    picture.save(path)
    print(path)


@with_settings
def explain(
    model: ModelPath,
    image: Image,
    reading: Reading,
    method: Method = None,
    item: Item = None,
    out: PictureFile = None,
) -> None:
    """Draw why a shape got its label.

    Example: shapeyard explain result/model.h5 bird07.png --out why.png
    """
    path = _picture_path(out, image, item, "explain")

    from shapeyard.report.explanation import explanation
    from shapeyard.report.figures.explanation import explanation_picture

    explanation_picture(explanation(model, image, item, reading, method)).save(path)
    print(path)


def _picture_path(out: Path | None, image: str, item: str | None, command: str) -> Path:
    if out is None:
        parts = (Path(image).stem, Path(item or "").stem, command)
        return Path("-".join(filter(None, parts)) + ".png")
    if out.suffix.lower() not in (".png", ".svg"):
        raise ShapeyardError(f"--out must name a .png or .svg file, not {out}")
    if out.resolve() == Path(image).resolve():
        raise ShapeyardError(f"--out would overwrite the image {image}; choose another name")
    return out
