"""`shapeyard export`."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shapeyard.cli.progress import progress_bar
from shapeyard.errors import ShapeyardError

if TYPE_CHECKING:
    from shapeyard.learning.prototypes.classifier import PrototypeModel
    from shapeyard.ragged import Array


class Export(StrEnum):
    MEASURES = "measures"
    OUTLINES = "outlines"
    CHAIN_CODES = "chain-codes"
    PROTOTYPES = "prototypes"
    SKELETONS = "skeletons"


class CoordinateFormat(StrEnum):
    CSV = "csv"
    TPS = "tps"
    GEOJSON = "geojson"


_NAMES = {
    Export.MEASURES: "measures.csv",
    Export.CHAIN_CODES: "chain-codes.txt",
    Export.PROTOTYPES: "prototypes.txt",
    Export.SKELETONS: "skeletons",
}


def export(
    result: Annotated[
        Path, typer.Argument(help="A job's result folder, or its shapes.h5 or model.h5.")
    ],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    only: Annotated[
        list[Export] | None, typer.Option(help="Write only this; may be repeated.")
    ] = None,
    formats: Annotated[
        list[CoordinateFormat] | None,
        typer.Option("--format", help="Write coordinates only in this format; may be repeated."),
    ] = None,
    overwrite: Annotated[bool, typer.Option(help="Replace an earlier export.")] = False,
) -> None:
    """Write measures, outlines, chain codes, prototypes and skeletons for other programs.

    Example: shapeyard export result/ --out exported/ --only outlines --format tps
    """
    from shapeyard.storage.export.sources import result_files
    from shapeyard.storage.model import load_model

    shapes, model_path = result_files(result)
    model = load_model(model_path) if model_path and Export.PROTOTYPES in (only or Export) else None
    prototypes = model.classifiers.prototypes if model else None
    held = [each for each in Export if (prototypes if each is Export.PROTOTYPES else shapes)]
    wanted = {each: _paths(each, out, formats or CoordinateFormat) for each in only or held}
    if missing := [each for each in wanted or [Export.PROTOTYPES] if each not in held]:
        raise ShapeyardError(f"{result} holds no {missing[0]}; pass a result folder that does")
    paths = [path for each in wanted.values() for path in each.values()]
    for path in paths:
        if path.exists() and not overwrite:
            raise ShapeyardError(f"{path} exists; choose another --out, or pass --overwrite")
    try:
        out.mkdir(parents=True, exist_ok=True)
        if model and prototypes:
            _write_prototypes(prototypes, model.classes, wanted.pop(Export.PROTOTYPES))
        if shapes and wanted:
            _write_shapes(shapes, wanted)
    except OSError as error:
        raise ShapeyardError(
            f"cannot export {result} to {out}: {error.strerror or error}"
        ) from None
    print("Exported:", *paths, sep="\n  ")


def _paths(kind: Export, out: Path, formats: Iterable[str]) -> dict[str, Path]:
    """Return a kind's files of coordinates by format, and under "" any file of its own form."""
    own = {"": out / _NAMES[kind]} if kind in _NAMES else {}
    has_coordinates = kind in (Export.OUTLINES, Export.PROTOTYPES)
    return own | {name: out / f"{kind}.{name}" for name in formats if has_coordinates}


def _write_prototypes(model: PrototypeModel, classes: Array, paths: dict[str, Path]) -> None:
    from shapeyard.storage.export import coordinates, outlines, text

    text.write_prototypes(model, classes, paths.pop(""))
    list(coordinates.write_coordinates(outlines.prototype_outlines(model, classes), paths))


def _write_shapes(path: Path, wanted: dict[Export, dict[str, Path]]) -> None:
    from shapeyard.storage.export import coordinates, outlines, skeletons, text
    from shapeyard.storage.shapes import open_shapes

    with open_shapes(path) as shapes, progress_bar() as progress:
        for kind, paths in wanted.items():
            steps: Iterable[int] = ()
            if kind is Export.MEASURES:
                text.write_measures(shapes, paths[""])
            elif kind is Export.CHAIN_CODES:
                text.write_chain_codes(shapes, paths[""])
            elif kind is Export.OUTLINES:
                steps = coordinates.write_coordinates(outlines.shape_outlines(shapes), paths)
            else:
                steps = skeletons.write_skeletons(shapes, paths[""])
            for done in steps:
                progress(kind.value, done, len(shapes))
