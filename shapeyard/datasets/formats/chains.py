"""Text files with a chain code on each line, most often as ``LABEL DIGITS``."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from typing import IO

from shapeyard.datasets.entry import Content
from shapeyard.datasets.files.file import File
from shapeyard.datasets.formats.chain_lines import (
    MAX_LINE,
    MAY_HOLD_A_CHAIN,
    TELLING_LENGTH,
    ChainHeader,
    ChainLine,
    is_spaced,
    says_something,
    split,
)
from shapeyard.datasets.formats.source import ListedShape
from shapeyard.datasets.payload import Form, pack

_LINES_TO_TELL = 50
#: No date, id or row of counts is as long.
_SURE_LENGTH = 20
_DATE = re.compile("20[0-2][0-7][01][0-7][0-3][0-7]")


def holds_chains(file: File) -> bool:
    with file.text() as text:
        start = io.StringIO(text.read(2**16))
    if not MAY_HOLD_A_CHAIN.search(start.getvalue()):
        return False
    records = [record for _, record in islice(_records(start, False), _LINES_TO_TELL)]
    chains = [each for each in records if each.is_chain and len(each.digits) >= TELLING_LENGTH]
    chains = [each for each in chains if not _DATE.fullmatch(each.digits)]
    # A table's dates and ids are all alike in length, and its one-hot rows never turn round.
    lengths = {len(each.digits) for each in chains}
    if len(lengths) == 1 and len(chains) > 1 and any(each.crowded for each in chains):
        return False
    if len(lengths) == 1 and max(lengths) < _SURE_LENGTH and file.suffix in (".csv", ".tsv"):
        return False
    turning = any(max(each.digits) >= "4" for each in chains)
    return turning and 2 * len(chains) >= sum(bool(each.digits) for each in records)


class ChainFile:
    """A file of chains. It is streamed, since a million are hundreds of megabytes."""

    format = "chain codes"

    def __init__(self, file: File, stack: ExitStack) -> None:
        self._text = stack.enter_context(file.text())
        # In "3 0 0 1 ...", the 3 is a label only if other lines have labels in its place.
        spaced = filter(is_spaced, _lines(self._text))
        self._labelled = any(split(line).label or line.lstrip()[0] in "89" for line in spaced)
        self._reader = _records(self._text, self._labelled)
        self._next = 0

    def shapes(self) -> Iterator[ListedShape]:
        for number, record in _records(self._text, self._labelled):
            label = sys.intern(record.label) or None
            yield ListedShape(str(number), label, None, record.fault, Content.CHAIN)

    def payload(self, position: int) -> bytes:
        if position < self._next:
            self._reader, self._next = _records(self._text, self._labelled), 0
        _, record = next(islice(self._reader, position - self._next, None))
        self._next = position + 1
        return pack(Form.CHAIN, record.digits.encode())


def _records(text: IO[str], labelled: bool) -> Iterator[tuple[int, ChainLine]]:
    """Yield records with their line numbers, from the first chain on."""
    text.seek(0)
    started, header = False, None
    for number, line in enumerate(_lines(text), 1):
        if len(line) > MAX_LINE:
            record = ChainLine("", line)
        elif not says_something(line):
            continue
        elif not started and (columns := ChainHeader.of(line)):
            header = columns
            continue
        else:
            record = header.split(line) if header else split(line)
        if labelled and not header and not record.label and is_spaced(line):
            record = ChainLine(record.digits[0], record.digits[1:])
        if started := started or not record.is_title:
            yield number, record


def _lines(text: IO[str]) -> Iterator[str]:
    """Yield lines. One that is too long is cut, so that it takes bounded memory."""
    while line := text.readline(MAX_LINE + 2):
        rest = line
        while len(rest) > MAX_LINE and not rest.endswith("\n"):
            rest = text.readline(MAX_LINE + 2)
        yield line.removesuffix("\n")
