"""Errors that a user can act on. Each message is one line that names the cause."""


class ShapeyardError(Exception):
    """The root of every error that Shapeyard raises on purpose."""


class UnusableShapeError(ShapeyardError, ValueError):
    """One shape cannot be read or described. A job skips it and goes on."""


class DatasetError(ShapeyardError, ValueError):
    """A dataset as a whole cannot be used as asked."""


class StoredFileError(ShapeyardError):
    """A model or result file is damaged, foreign, or from a newer release."""
