"""What a record holds, in a form that tests can compare."""

from dataclasses import fields, is_dataclass


def arrays_of(record):
    """A dataclass as nested dictionaries of arrays and scalars."""
    if not is_dataclass(record):
        return record
    return {field.name: arrays_of(getattr(record, field.name)) for field in fields(record)}
