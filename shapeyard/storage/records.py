"""Dataclasses as HDF5 groups: arrays become datasets, scalars attributes, and settings JSON."""

from collections.abc import Hashable
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_type_hints

import h5py
import numpy as np
from pydantic import BaseModel

from shapeyard.ragged import Ragged

Record = TypeVar("Record")

_CHUNK_BYTES = 1 << 16


def write_record(group: h5py.Group, record: Any) -> None:
    for field in fields(record):
        value = getattr(record, field.name)
        if is_dataclass(value):
            write_record(group.create_group(field.name), value)
        elif isinstance(value, np.ndarray):
            group[field.name] = _tagged(value)
        elif isinstance(value, h5py.Dataset):
            group.copy(value, field.name)
        elif isinstance(value, BaseModel):
            group.attrs[field.name] = value.model_dump_json()
        elif value is not None:
            group.attrs[field.name] = str(value) if isinstance(value, str) else value


def read_record(group: h5py.Group, kind: type[Record], *, lazy: bool = False) -> Record:
    """With ``lazy``, arrays stay in the file, and can be read only while it is open."""
    hints = _hints(cast(Hashable, kind))
    return kind(**{name: _read(group, name, hint, lazy) for name, hint in hints.items()})


def append_table(group: h5py.Group, table: Any) -> None:
    """Add a table's rows to those in the group, in checksummed chunks."""
    for field in fields(table):
        value = getattr(table, field.name)
        if isinstance(value, Ragged):
            column = group.require_group(field.name)
            start = len(column["values"]) if "values" in column else None
            _append(
                column, "offsets", value.offsets if start is None else value.offsets[1:] + start
            )
            _append(column, "values", value.values)
        elif is_dataclass(value):
            append_table(group.require_group(field.name), value)
        else:
            _append(group, field.name, value)


def _append(group: h5py.Group, name: str, rows: Any) -> None:
    if name not in group:
        tail = tuple(max(size, 1) for size in rows.shape[1:])
        chunk = max(1, _CHUNK_BYTES // (rows.itemsize * int(np.prod(tail))))
        group.create_dataset(
            name,
            (0, *rows.shape[1:]),
            _tagged(rows).dtype,
            maxshape=(None, *tail),
            chunks=(chunk, *tail),
            fletcher32=True,
            compression="gzip" if rows.dtype.kind == "S" else None,
        )
    dataset = group[name]
    start = len(dataset)
    dataset.resize(start + len(rows), axis=0)
    if rows.size:
        dataset[start:] = _tagged(rows)


def _tagged(array: Any) -> Any:
    """Tell HDF5 that text is UTF-8."""
    if array.dtype.kind == "S":
        return array.view(h5py.string_dtype("utf-8", array.itemsize))
    return array


@cache
def _hints(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


def _read(group: h5py.Group, name: str, hint: Any, lazy: bool) -> Any:
    if isinstance(hint, UnionType):
        if name not in group and name not in group.attrs:
            return None
        (hint,) = set(get_args(hint)) - {NoneType}
    if isinstance(hint, type) and is_dataclass(hint):
        return read_record(group[name], hint, lazy=lazy)
    if name in group:
        return group[name] if lazy and name != "offsets" else group[name][()]
    if issubclass(hint, BaseModel):
        return hint.model_validate_json(group.attrs[name])
    return hint(group.attrs[name])
