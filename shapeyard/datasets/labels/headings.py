"""The headings by which a table's columns are known, without case and separators."""

import re

from shapeyard.datasets.files.rows import plain_heading

#: The most telling come first.
NAME_HEADINGS = (
    "(image|img|mask|photo|picture)?(file|filename|filepath|path|fname)s?|source",
    "(image|img|mask|photo|picture|file)(name|id)?s?",
    "name|id|fid|(shape|sample|specimen)(name|id)?",
)
LABEL_HEADINGS = (
    "(class|true)?label(name|id)?s?",
    "(class|category|target|species|taxon)(name|id|e?s)?|categories|scientificname|classification",
    "y|type|kind|digit|letter|char|character|genus|breed",
)
ITEM_HEADING = re.compile(
    "item|page|(instance|annotation|object|roi)(id)?|line|slice|frame|value|index|label"
)


def rank_of(heading: str, patterns: tuple[str, ...]) -> int:
    """Return 0 for the most telling heading, and ``len(patterns)`` for one that tells nothing."""
    plain = plain_heading(heading)
    return next((n for n, each in enumerate(patterns) if re.fullmatch(each, plain)), len(patterns))
