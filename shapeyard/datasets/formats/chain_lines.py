"""One line of a chain-code file: its label and its digits."""

import csv
import re
from dataclasses import dataclass
from typing import NamedTuple, Self

from shapeyard.datasets.limits import MAX_CHAIN_LENGTH

#: Room for a separator and a space after every digit, and for a label.
MAX_LINE = 4 * MAX_CHAIN_LENGTH
#: Shorter runs of digits are more likely the numbers of a table.
TELLING_LENGTH = 8
_GAP = " \t,;|:\u00a0"
_WRAPPING = _GAP + "\"'[]()"
_WITHOUT_GAPS = str.maketrans("", "", _GAP)
_SPACED = re.compile(f"[0-9](?:[{_GAP}]+[0-9](?![^{re.escape(_WRAPPING)}]))*+")
#: A quick first test, which most tables of numbers fail. Decimals are no chains.
MAY_HOLD_A_CHAIN = re.compile(f"(?<![.0-9])[0-7](?:[{_GAP}]*[0-7]){{{TELLING_LENGTH - 1}}}")
_DIGITS = re.compile("[0-9]*")
_DIRECTIONS = re.compile("[0-7]+")
_CHAIN_HEADING = re.compile(r"(freeman)?[ _-]?(chain[ _-]?(code)?|code|contour)s?", re.IGNORECASE)
_LABEL_HEADING = re.compile("label|class|category|species|letter|digit", re.IGNORECASE)


class ChainLine(NamedTuple):
    """A label and a chain, either of which may be empty."""

    label: str
    digits: str
    #: Whether further fields stand in the label.
    crowded: bool = False

    @property
    def is_chain(self) -> bool:
        return bool(_DIRECTIONS.fullmatch(self.digits))

    @property
    def is_title(self) -> bool:
        """Whether a line above the first chain is a title, which may end in a number."""
        if len(self.digits) >= TELLING_LENGTH:
            return False
        is_year = len(self.digits) == 4 and self.digits.startswith("20")
        return is_year or len(self.digits) < 4 or " " in self.label or not self.is_chain

    @property
    def fault(self) -> str | None:
        if len(self.digits) > MAX_CHAIN_LENGTH:
            return f"the chain is over the limit of {MAX_CHAIN_LENGTH:,} steps"
        if not self.is_chain:
            return "the line holds no chain of the digits 0 to 7"
        if "\ufffd" in self.label:
            return "the label is not UTF-8; save the file as UTF-8"
        if self.crowded:
            return "the line has more than a label and one chain; head the two 'label' and 'chain'"
        return None


@dataclass(frozen=True)
class ChainHeader:
    """The columns of a table that has more than labels and chains."""

    delimiter: str
    label: int | None
    chain: int

    @classmethod
    def of(cls, line: str) -> Self | None:
        for delimiter in ",;\t ":
            cells = _cells(line[:1000], delimiter)
            chains = [n for n, cell in enumerate(cells) if _CHAIN_HEADING.fullmatch(cell)]
            labels = [n for n, cell in enumerate(cells) if _LABEL_HEADING.fullmatch(cell)]
            if chains and len(cells) > 2 and (labels or delimiter != " "):
                return cls(delimiter, labels[0] if labels else None, chains[-1])
        return None

    def split(self, line: str) -> ChainLine:
        if len(line) > csv.field_size_limit():
            return split(line)
        cells = dict(enumerate(_cells(line, self.delimiter)))
        digits = cells.get(self.chain, "").strip(_WRAPPING)
        label = "" if self.label is None else cells.get(self.label, "")
        return ChainLine(label, digits.translate(_WITHOUT_GAPS))


def _cells(line: str, delimiter: str) -> list[str]:
    row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in row]


def says_something(line: str) -> bool:
    """Tell whether a line is neither empty nor a comment, though "#" may itself be a label."""
    if line.lstrip().startswith("#"):
        return len(split(line).digits) >= TELLING_LENGTH and len(line.split()) == 2
    return bool(line.strip(_WRAPPING))


def is_spaced(line: str) -> bool:
    """Tell whether its digits stand apart, as in "0 0 7 6"."""
    end = line.rstrip(_WRAPPING)[-2:]
    return len(end) == 2 and end[0] in _GAP and end[1].isdigit() and says_something(line)


def split(line: str) -> ChainLine:
    label, digits = _label_and_digits(line.strip())
    return ChainLine(label, digits, _has_more(line.lstrip(), label))


def _label_and_digits(line: str) -> tuple[str, str]:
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
    if len(digits) < TELLING_LENGTH:
        first = re.match(f"([0-9]{{{TELLING_LENGTH},}})[{_GAP}]+(.+)", line)
        if first:
            return _bare(first[2]), first[1]
    return _bare(label), digits


def _bare(label: str) -> str:
    """Strip the separator and quotes from a label. A mark such as ":" may be a label itself."""
    if re.fullmatch(r"\S[ \t]+", label):
        return label[0]
    bare = re.sub("[\"'\\[(]$", "", label).strip(_GAP)
    if len(bare) > 1 and bare[0] == bare[-1] and bare[0] in "\"'":
        return bare[1:-1].replace('""', '"').strip()
    return bare.removeprefix('"')


def _has_more(line: str, label: str) -> bool:
    quoted = line.startswith('"' + label.replace('"', '""') + '"')
    return not quoted and bool(re.search(r".[\t,;|].| [0-9]+ [0-9]+$|[0-9]{8}", label))
