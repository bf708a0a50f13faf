"""Names and numbers as a page or a picture shows them."""

import re

# Controls are not allowed in XML, and the direction overrides would reorder our own text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def shown(text: str | bytes, longest: int = 60) -> str:
    """Printable, and with the middle left out where it is too long.

    >>> shown("masks/2024/bird07.png", 11)
    'masks…7.png'
    """
    text = text.decode() if isinstance(text, bytes) else text
    if len(text) > longest:
        head = (longest - 1) // 2
        text = f"{text[:head]}…{text[head + 1 - longest :]}"
    return _UNPRINTABLE.sub("\ufffd", text)


def shape_name(source: str | bytes, item: str | bytes) -> str:
    return shown(source) + (f"#{shown(item, 20)}" if item else "")


def last_part(name: str) -> str:
    """A shape's name without its folders."""
    return name.rpartition("/")[2]


def stem(name: str) -> str:
    """A shape's name, short enough to stand under a thumbnail.

    >>> stem("masks/bird07.png"), stem("cells.v2.tiff#3")
    ('bird07', 'cells.v2#3')
    """
    return re.sub(r"\.[A-Za-z]{3,4}(?=#|$)", "", last_part(name))


def percent(share: float, decimals: int = 1) -> str:
    """Never rounded up to all, or down to none.

    >>> percent(0.9999), percent(1), percent(0.004, 0)
    ('>99.9%', '100%', '<1%')
    """
    least = 10.0 ** -(decimals + 2)
    if share in (0, 1):
        return f"{share:.0%}"
    if share < least / 2:
        return f"<{least:.{decimals}%}"
    return f">{1 - least:.{decimals}%}" if share >= 1 - least / 2 else f"{share:.{decimals}%}"


def counted(count: int, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "class"), counted(1400, "class")
    ('1 class', '1,400 classes')
    """
    plural = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{plural}"
