"""The job's parameters, as the command line names them."""

from dataclasses import dataclass
from pathlib import Path

from shapeyard.report.results import Results
from shapeyard.report.text import shown


@dataclass(frozen=True)
class Setting:
    option: str
    value: str
    changed: bool
    meaning: str | None


def settings(results: Results) -> list[Setting]:
    """All that shape the result, and those ways of reading the dataset that were asked for."""
    return [
        Setting("--" + name.replace("_", "-"), _words(value), changed, field.description)
        for group in (results.reading, results.summary.extraction, results.summary.learning)
        for name, field in type(group).model_fields.items()
        if (changed := (value := getattr(group, name)) != field.default)
        or group is not results.reading
    ]


def _words(value: object) -> str:
    if isinstance(value, Path):
        return shown(value.name)  # A report is passed on, and the user's folders are private.
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "not set" if value is None else shown(str(value))
