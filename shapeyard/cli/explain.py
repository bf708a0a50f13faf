"""`shapeyard explain`."""

from shapeyard.cli.classify import ModelPath
from shapeyard.cli.options import Method, with_settings
from shapeyard.cli.show import Image, Item, Out, picture_path
from shapeyard.datasets.options import Reading


@with_settings
def explain(
    model: ModelPath,
    image: Image,
    reading: Reading,
    method: Method = None,
    item: Item = None,
    out: Out = None,
) -> None:
    """Draw why a shape got its label.

    Example: shapeyard explain result/model.h5 bird07.png --out why.png
    """
    path = picture_path(out, image, item, "explain")

    from shapeyard.report.explanation import explanation
    from shapeyard.report.figures.explanation import explanation_picture

    explanation_picture(explanation(model, image, item, reading, method)).save(path)
    print(path)
