"""Slips in typed labels."""

import re
import unicodedata
from collections import Counter, defaultdict

_PLACEHOLDER, _WORD = re.compile(r"\?+|[-\u2013\u2014]+"), re.compile(r"[^\W\d_]{2}")
_LONG_WORD = re.compile(r"[^\W\d_]{3,}")
_WIDE = re.compile("[\uff01-\uff9f]+")
#: A slip has at most this share of the shapes of the usual spelling, or is a single shape.
_RARE_SHARE = 0.2


def placeholders(labels: set[str]) -> set[str]:
    """Beside oak and ash, "?" and "-" say that nobody knows. Beside a and b, they are classes."""
    marks = set(filter(_PLACEHOLDER.fullmatch, labels))
    return marks if labels - marks and all(map(_WORD.search, labels - marks)) else set()


def alike(sizes: Counter[str]) -> list[list[str]]:
    """Return the sets of labels that differ only in case or form, each with its commonest first.

    The case of one or two letters always counts, as in A and a, or Aa and AA.
    """
    spellings: dict[str, list[str]] = defaultdict(list)
    for label, _ in sizes.most_common():
        plain = _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), label)
        plain = re.sub(r"(?<=\w{3})\.$", "", " ".join(plain.split()))
        spellings[_LONG_WORD.sub(lambda word: word[0].casefold(), plain)].append(label)
    return [each for each in spellings.values() if len(each) > 1]


def is_slip(label: str, usual: str, sizes: Counter[str]) -> bool:
    """Tell whether one spelling is so rare beside another that it is a mistake."""
    if label.split() == usual.split():
        return True
    if any(map(_has_inner_capitals, (label, usual))):
        return sizes[label] == 1 and sizes[usual] >= 1 / _RARE_SHARE
    return sizes[label] < sizes[usual] and sizes[label] <= max(1, _RARE_SHARE * sizes[usual])


def _has_inner_capitals(label: str) -> bool:
    """Case is meant in a genotype such as AaBb, whose classes may be small."""
    words = _LONG_WORD.findall(label)
    return any(word not in (word.lower(), word.upper(), word.capitalize()) for word in words)
