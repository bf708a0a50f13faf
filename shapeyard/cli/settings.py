"""Options made from settings models, so that each default, limit and help text stands once."""

import inspect
from collections.abc import Callable
from copy import copy
from functools import wraps
from typing import Annotated, Any, get_args

import typer
from pydantic import ValidationError

from shapeyard.errors import ShapeyardError
from shapeyard.parameters import Settings

#: The groups of `--help`, the most needed first, each with its options in their order. A command's
#: other options go before these.
_PANELS = {
    None: "labels objects pixel_size corrections overwrite processes as_json",
    "Labels": "labels_from label_column name_column label_pattern groups columns split",
    "Cutting images": "separate fill_holes threshold min_area foreground",
    "Learning": "methods morphotypes orientation use_size compression split_copies seed",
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
    options = own + [option for model in models.values() for option in _options(model)]
    by_name = {option.name: option for option in options}
    flat = [option for option in options if option.name not in _PANEL_OF]
    flat += (_in_panel(by_name[name], _PANEL_OF[name]) for name in _PANEL_OF if name in by_name)
    expanded.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    expanded.__annotations__ = {p.name: p.annotation for p in flat}
    return expanded


def _in_panel(option: inspect.Parameter, panel: str | None) -> inspect.Parameter:
    kind, info = get_args(option.annotation)
    info = copy(info)
    info.rich_help_panel = panel
    return option.replace(annotation=Annotated[kind, info])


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
                typer.Option(_flag(name), help=field.description),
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
