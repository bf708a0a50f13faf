"""Text files with a chain code on each line, most often as ``LABEL DIGITS``."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from typing import IO

from shapeyard.datasets.forms.holder import Part
from shapeyard.datasets.limits import MAX_CHAIN_LENGTH
from shapeyard.datasets.payload import Form, pack
from shapeyard.datasets.sources.file import File
from shapeyard.errors import UnusableShapeError

#: Room for a separator and a space after every digit, and for a label.
_MAX_LINE = 4 * MAX_CHAIN_LENGTH
_GAP = " \t,;|:\u00a0"
_WRAPPING = _GAP + "\"'[]()"
_WITHOUT_GAPS = str.maketrans("", "", _GAP)
_SPACED = re.compile(f"[0-9](?:[{_GAP}]+[0-9](?![^{re.escape(_WRAPPING)}]))*+")
_DIGITS = re.compile("[0-9]*")
_DIRECTIONS = re.compile("[0-7]+")
#: Shorter runs of digits are more likely the numbers of a table.
_TELLING_LENGTH = 8
_LINES_TO_TELL = 50


def holds_chains(file: File) -> bool:
    with file.text() as text:
        first = [line for line in islice(_lines(text), _LINES_TO_TELL) if _says_something(line)]
    records = [(line, *_split(line)) for line in first]
    chains = [
        digits
        for line, label, digits in records
        if len(digits) >= _TELLING_LENGTH and _is_chain(digits) and not _has_more(line, label)
    ]
    # A table's dates and ids are all alike in length, and its one-hot rows never turn round.
    like_ids = len(chains) > 1 and len({*map(len, chains)}) == 1 and len(chains[0]) <= 14
    if not any(max(chain) >= "4" for chain in chains) or (
        like_ids and file.suffix in (".csv", ".tsv")
    ):
        return False
    return 2 * len(chains) >= sum(bool(digits) for _, _, digits in records)


class ChainFile:
    """Streamed, since a million chains are hundreds of megabytes. Part ``i`` is its i-th record."""

    def __init__(self, file: File, stack: ExitStack) -> None:
        self._text = stack.enter_context(file.text())
        # In "3 0 0 1 ...", the 3 is a label only if other lines have labels in its place.
        spaced = (line for line in _lines(self._text) if _is_spaced(line))
        self._labelled = any(_split(line)[0] or line[0] in "89" for line in spaced)
        self._reader = self._records()
        self._next = 0

    def parts(self) -> Iterator[Part]:
        return (part for part, _ in self._records())

    def payload(self, part: int) -> bytes:
        if part < self._next:
            self._reader, self._next = self._records(), 0
        _, digits = next(islice(self._reader, part - self._next, None))
        self._next = part + 1
        return pack(Form.CHAIN, digits.encode())

    def _records(self) -> Iterator[tuple[Part, str]]:
        self._text.seek(0)
        started = False
        for number, line in enumerate(_lines(self._text), 1):
            if not _says_something(line):
                continue
            label, digits = _split(line)
            if self._labelled and not label and _is_spaced(line):
                label, digits = digits[0], digits[1:]
            # Titles and headers come before the first chain, and may end in a number.
            if (
                not started
                and len(digits) < _TELLING_LENGTH
                and not _is_short_record(label, digits)
            ):
                continue
            started = True
            yield Part(str(number), label or None, fault=_fault(line, label, digits)), digits


def _lines(text: IO[str]) -> Iterator[str]:
    """Stripped lines. One that is too long is cut, so that it takes bounded memory."""
    while line := text.readline(_MAX_LINE + 1):
        rest = line
        while len(rest) > _MAX_LINE and not rest.endswith("\n"):
            if "\0" in rest:
                raise UnusableShapeError("not a text file")
            rest = text.readline(_MAX_LINE + 1)
        yield line.strip() if len(line) <= _MAX_LINE else line


def _says_something(line: str) -> bool:
    """Not empty and no comment, though "#" may itself be a label."""
    if line.startswith("#"):
        return len(_split(line)[1]) >= _TELLING_LENGTH and len(line.split()) == 2
    return bool(line.strip(_WRAPPING))


def _is_spaced(line: str) -> bool:
    end = line.rstrip(_WRAPPING)[-2:]
    return len(end) == 2 and end[0] in _GAP and end[1].isdigit() and _says_something(line)


def _split(line: str) -> tuple[str, str]:
    """The label and the digits; either may be empty."""
    backwards = line.rstrip(_WRAPPING)[::-1]
    run = _SPACED.match(backwards) if backwards[1:2] in _GAP else _DIGITS.match(backwards)
    tail = run[0][::-1] if run else ""
    label = line[: len(backwards) - len(tail)]
    # A first gap unlike the others, as in "3,0 0 1", sets a label apart.
    if not label and len(gaps := re.split("[0-9]", tail, maxsplit=3)) == 4 and gaps[1] != gaps[2]:
        label, tail = tail[0] + " ", tail[1:]
    if label and label[-1] not in _WRAPPING:
        tail = ""
    digits = tail.translate(_WITHOUT_GAPS)
    if len(digits) < _TELLING_LENGTH:
        first = re.match(f"([0-9]{{{_TELLING_LENGTH},}})[{_GAP}]+(.+)", line)
        if first:
            return _bare(first[2]), first[1]
    return _bare(label), digits


def _bare(label: str) -> str:
    """Without the separator and quotes around it. A mark such as ":" may be a label itself."""
    if re.fullmatch(r"\S[ \t]+", label):
        return label[0]
    bare = re.sub("[\"'\\[(]$", "", label).strip(_GAP)
    if len(bare) > 1 and bare[0] == bare[-1] and bare[0] in "\"'":
        return bare[1:-1].replace('""', '"').strip()
    return bare.removeprefix('"')


def _has_more(line: str, label: str) -> bool:
    quoted = line.startswith('"' + label.replace('"', '""') + '"')
    return not quoted and bool(re.search(r".[\t,;|].| [0-9]+ [0-9]+$|[0-9]{8}", label))


def _is_chain(digits: str) -> bool:
    return bool(_DIRECTIONS.fullmatch(digits))


def _is_short_record(label: str, digits: str) -> bool:
    is_year = len(digits) == 4 and digits.startswith("20")
    return _is_chain(digits) and len(digits) >= 4 and len(label.split()) <= 1 and not is_year


def _fault(line: str, label: str, digits: str) -> str | None:
    if len(line) > _MAX_LINE or len(digits) > MAX_CHAIN_LENGTH:
        return f"the chain is over the limit of {MAX_CHAIN_LENGTH:,} steps"
    if not _is_chain(digits):
        return "the line does not end in a chain of the digits 0 to 7"
    if "\ufffd" in label:
        return "the label is not UTF-8; save the file as UTF-8"
    if _has_more(line, label):
        return "the line has more than a label and one chain"
    return None
