"""Options made from settings models, so that each default, limit and help text stands once."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from shapeyard.errors import ShapeyardError
from shapeyard.parameters import Settings

#: The groups of `--help`, the most needed first, each with its options in their order.
_PANELS = {
    "Labels": "labels labels_from label_column name_column label_pattern groups columns",
    "Cutting images": "objects separate pixel_size fill_holes threshold min_area foreground",
    "Learning": "orientation use_size compression split_copies seed",
    "Ambiguous files": "instances shapes_from y_axis coordinates chain_numbering",
    "The papers' settings": "vertices samples alpha length_weight merge tolerance persistence "
    "unknown_cost",
}
_PANEL_OF = {name: panel for panel, names in _PANELS.items() for name in names.split()}


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command one option for each field of each `Settings` parameter that it takes."""
    parameters = inspect.signature(command).parameters.values()
    models = {p.name: p.annotation for p in parameters if _is_settings(p.annotation)}

    @wraps(command)
    def expanded(**given: Any) -> None:
        for name, model in models.items():
            given[name] = _validated(model, {key: given.pop(key) for key in model.model_fields})
        command(**given)

    own = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters if p.name not in models]
    options = [option for model in models.values() for option in _options(model)]
    flat = own + sorted(options, key=lambda option: list(_PANEL_OF).index(option.name))
    expanded.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    expanded.__annotations__ = {p.name: p.annotation for p in flat}
    return expanded


def _is_settings(annotation: object) -> bool:
    return inspect.isclass(annotation) and issubclass(annotation, Settings)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _options(model: type[Settings]) -> list[inspect.Parameter]:
    return [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default="" if field.default == () else field.default,
            annotation=Annotated[
                # Several names are typed as one word, with commas between them.
                str if field.default == () else field.annotation,
                typer.Option(_flag(name), help=field.description, rich_help_panel=_PANEL_OF[name]),
            ],
        )
        for name, field in model.model_fields.items()
    ]


def _validated(model: type[Settings], values: dict[str, Any]) -> Settings:
    try:
        return model(**values)
    except ValidationError as error:
        first = error.errors()[0]
        flags = "".join(f"{_flag(str(name))}: " for name in first["loc"][:1])
        raise ShapeyardError(flags + first["msg"].removeprefix("Value error, ")) from None
