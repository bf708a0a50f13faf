"""Dataclasses as HDF5 groups: arrays become datasets, scalars attributes, and settings JSON.

A field such as ``Annotated[Array, "float32[paths, samples]"]`` states its type and its axes. It is
written as that type, and refused when it is read with another type or number of axes.
"""

from collections.abc import Hashable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, cast, get_args, get_origin, get_type_hints

import h5py
import numpy as np
from pydantic import BaseModel

from shapeyard.ragged import Ragged

_CHUNK_BYTES = 1 << 16


class SchemaError(ValueError):
    """A file does not hold what its record declares."""


class _Field(NamedTuple):
    kind: Any
    optional: bool
    #: Such as "float32[paths, samples]", or None where any array will do.
    layout: str | None


def write_record(group: h5py.Group, record: Any, kind: type | None = None) -> None:
    """Write a record, or only the fields that it has as a ``kind``."""
    for name, field in _fields(kind or type(record)).items():
        value = getattr(record, name)
        if isinstance(value, Ragged):
            column = group.create_group(name)
            _write_array(column, "values", value.values, field.layout)
            column["offsets"] = value.offsets
        elif is_dataclass(value):
            write_record(group.create_group(name), value)
        elif isinstance(value, np.ndarray | h5py.Dataset):
            _write_array(group, name, value, field.layout)
        elif isinstance(value, BaseModel):
            group.attrs[name] = value.model_dump_json()
        elif value is not None:
            group.attrs[name] = str(value) if isinstance(value, str) else value


def read_record[Record](
    group: h5py.Group, kind: type[Record], *, lazy: bool = False, **given: Any
) -> Record:
    """Read a record, but for the fields that are ``given``.

    With ``lazy``, arrays stay in the file, and can be read only while it is open.
    """
    wanted = {
        name: each for name, each in _fields(cast(Hashable, kind)).items() if name not in given
    }
    return kind(**given, **{name: _read(group, name, each, lazy) for name, each in wanted.items()})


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


def schema(kind: Any) -> Iterator[str]:
    """Yield a line for each dataset and attribute that a record of this kind holds."""
    for name, field in _fields(kind).items():
        if field.kind is not Ragged and is_dataclass(field.kind):
            yield from (f"{name}/{line}" for line in schema(field.kind))
        elif field.layout:
            yield f"{name}: {'ragged ' * (field.kind is Ragged)}{field.layout}"
        else:
            yield f"{name}: {field.kind.__name__}"


@cache
def _fields(kind: Any) -> dict[str, _Field]:
    hints, found = get_type_hints(kind, include_extras=True), {}
    for field in fields(kind):
        hint, layout = hints[field.name], None
        if get_origin(hint) is Annotated:
            hint, layout = get_args(hint)
        if optional := isinstance(hint, UnionType):
            (hint,) = set(get_args(hint)) - {NoneType}
        found[field.name] = _Field(hint, optional, layout)
    return found


def _write_array(group: h5py.Group, name: str, array: Any, layout: str | None) -> None:
    if isinstance(array, h5py.Dataset):
        group.copy(array, name)
    elif layout is None or layout.startswith("text"):
        group[name] = _tagged(array)
    else:
        group[name] = array.astype(layout.partition("[")[0], casting="same_kind", copy=False)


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


def _read(group: h5py.Group, name: str, field: _Field, lazy: bool) -> Any:
    # Each look into a group costs about as much as reading a small array.
    if field.kind is Ragged or field.layout or is_dataclass(field.kind) or name not in group.attrs:
        if (item := group.get(name)) is None:
            if field.optional:
                return None
            raise SchemaError(f"it lacks {group.name.rstrip('/')}/{name}")
        return _read_item(item, field, lazy and name != "offsets")
    if issubclass(field.kind, BaseModel):
        return field.kind.model_validate_json(group.attrs[name])
    return field.kind(group.attrs[name])


def _read_item(item: Any, field: _Field, lazy: bool) -> Any:
    if field.kind is Ragged:
        values = _read(item, "values", _Field(np.ndarray, False, field.layout), lazy)
        return Ragged(values, _read(item, "offsets", _OFFSETS, lazy))
    if isinstance(field.kind, type) and is_dataclass(field.kind):
        return read_record(item, field.kind, lazy=lazy)
    array = item if lazy else item[()]
    if field.layout and not _has_layout(array, field.layout):
        raise SchemaError(f"its {item.name} is not {field.layout}")
    return array


_OFFSETS = _Field(np.ndarray, False, "int64[rows]")


def _has_layout(array: Any, layout: str) -> bool:
    kind = np.dtype(getattr(array, "dtype", object))
    found = "text" if kind.kind == "S" else kind.name
    return bool(layout.startswith(f"{found}[") and array.ndim == layout.count(",") + 1)
