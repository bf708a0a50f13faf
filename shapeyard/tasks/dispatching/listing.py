"""The TOML file that lists the datasets of a batch.

[defaults]
methods = ["combined"]

[datasets.leaves]
path = "leaves/"
seed = 3
"""

import hashlib
import os
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from shapeyard.errors import ShapeyardError
from shapeyard.s3 import is_bucket_url
from shapeyard.tasks.plan import Request
from shapeyard.tasks.submission import PathLike, request_from

COMPARISON_FILE, JOBS_FILE = "comparison.csv", "jobs.json"
#: A name becomes a folder, on any system.
_NAME = re.compile(r"\w([\w .+-]{0,78}[\w+-])?")
_RESERVED = re.compile(
    rf"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|{COMPARISON_FILE}|{JOBS_FILE}", re.IGNORECASE
)


@dataclass(frozen=True)
class ListedDataset:
    """One dataset of a batch. Its options are checked only by `request`, so that it fails alone."""

    name: str
    options: Mapping[str, Any]
    #: The folder from which relative paths start.
    base: Path

    def request(self) -> Request:
        """Return the job that is asked for."""
        request = self._as_written()
        paths = [each if is_bucket_url(each) else str(self.base / each) for each in request.dataset]
        rebased: Request = _rebased(request, self.base)
        return rebased.model_copy(update={"dataset": tuple(paths)})

    def digest(self) -> str:
        """Return what changes when the paths or the options do, wherever the batch is run from."""
        stated = self._as_written().model_dump_json(exclude_defaults=True)
        return hashlib.sha256(stated.encode()).hexdigest()

    def _as_written(self) -> Request:
        options = dict(self.options)
        path = options.pop("path", None)
        paths = path if isinstance(path, list | tuple) else [path]
        if "dataset" in options or not all(isinstance(each, str | os.PathLike) for each in paths):
            raise ShapeyardError('say where the dataset is with path = "FOLDER"')
        return request_from(paths, **options)


def read_listing(source: PathLike | Mapping[str, Mapping[str, Any]]) -> list[ListedDataset]:
    """Return the datasets of a TOML file, or of a mapping from their names to their options."""
    if isinstance(source, Mapping):
        datasets = [ListedDataset(name, options, Path()) for name, options in source.items()]
    else:
        datasets = _read_file(Path(source))
    folders = set()
    for name in (each.name for each in datasets):
        composed = unicodedata.normalize("NFC", name)
        if not _NAME.fullmatch(composed) or _RESERVED.fullmatch(name):
            raise ShapeyardError(
                f"{name!r} cannot name a dataset's folder; use letters, digits, - and _"
            )
        if composed.casefold() in folders:
            raise ShapeyardError(f"the name {name!r} differs too little from another; rename it")
        folders.add(composed.casefold())
    return datasets


def _read_file(path: Path) -> list[ListedDataset]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ShapeyardError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise ShapeyardError(f"{path} is not UTF-8, as TOML must be; save it so") from None
    except tomllib.TOMLDecodeError as error:
        raise ShapeyardError(f"{path} is not valid TOML: {error}") from None
    defaults, datasets = document.pop("defaults", {}), document.pop("datasets", None)
    tables = [defaults, *datasets.values()] if isinstance(datasets, dict) else []
    if document or len(tables) < 2 or not all(isinstance(table, dict) for table in tables):
        raise ShapeyardError(
            f"{path} must hold a [datasets.NAME] table for each dataset, "
            "and nothing else but a [defaults] table"
        )
    return [
        ListedDataset(name, _underscored(defaults) | _underscored(options), path.parent)
        for name, options in datasets.items()
    ]


def _underscored(options: dict[str, Any]) -> dict[str, Any]:
    return {name.replace("-", "_"): value for name, value in options.items()}


def _rebased(value: Any, base: Path) -> Any:
    """Return settings whose paths, at any depth, start from `base`."""
    if isinstance(value, Path):
        return base / value
    if isinstance(value, tuple):
        return tuple(_rebased(each, base) for each in value)
    if isinstance(value, BaseModel):
        stated = value.model_fields_set
        return value.model_copy(update={n: _rebased(getattr(value, n), base) for n in stated})
    return value
