"""`shapeyard export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from shapeyard.cli.progress import progress_bar
from shapeyard.errors import ShapeyardError


class Export(StrEnum):
    MEASURES = "measures"
    CHAIN_CODES = "chain-codes"
    PROTOTYPES = "prototypes"
    SKELETONS = "skeletons"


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
    overwrite: Annotated[bool, typer.Option(help="Replace an earlier export.")] = False,
) -> None:
    """Write measures as CSV, chain codes and prototypes as text, and skeletons as GraphML.

    Example: shapeyard export result/ --out exported/ --only measures
    """
    from shapeyard.storage import export as writers
    from shapeyard.storage.model import load_model
    from shapeyard.storage.shapes import open_shapes

    shapes_path, model_path = writers.result_files(result)
    model = load_model(model_path) if model_path and Export.PROTOTYPES in (only or Export) else None
    prototypes = model.classifiers.prototypes if model else None
    held = [each for each in Export if (prototypes if each is Export.PROTOTYPES else shapes_path)]
    wanted = {each: out / _NAMES[each] for each in only or held}
    if missing := [each for each in wanted or [Export.PROTOTYPES] if each not in held]:
        raise ShapeyardError(f"{result} holds no {missing[0]}; pass a result folder that does")
    for path in wanted.values():
        if path.exists() and not overwrite:
            raise ShapeyardError(f"{path} exists; choose another --out, or pass --overwrite")
    try:
        out.mkdir(parents=True, exist_ok=True)
        if model and prototypes:
            writers.write_prototypes(prototypes, model.classes, wanted[Export.PROTOTYPES])
        if shapes_path:
            with open_shapes(shapes_path) as shapes, progress_bar() as progress:
                if Export.MEASURES in wanted:
                    writers.write_measures(shapes, wanted[Export.MEASURES])
                if Export.CHAIN_CODES in wanted:
                    writers.write_chain_codes(shapes, wanted[Export.CHAIN_CODES])
                if Export.SKELETONS in wanted:
                    for done in writers.write_skeletons(shapes, wanted[Export.SKELETONS]):
                        progress("skeletons", done, len(shapes))
    except OSError as error:
        raise ShapeyardError(
            f"cannot export {result} to {out}: {error.strerror or error}"
        ) from None
    print("Exported:", *wanted.values(), sep="\n  ")
