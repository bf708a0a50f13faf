"""Images that lie among a set's shapes without being any."""

from collections import Counter
from functools import lru_cache
from statistics import median

from shapeyard.datasets.files.file import split_name
from shapeyard.datasets.labels import words


def figures(labels: dict[str, str | None]) -> set[str]:
    """Files in a small class or a folder such as "figures", or unlabelled and like "plot1"."""
    sizes = Counter(label for label in labels.values() if label)
    usual = median(sizes.values()) if sizes else 0
    small = {name for name, size in sizes.items() if size < usual and words.FIGURE.fullmatch(name)}
    # "fig" and "sheet" are things too, and then have about as many shapes as the other classes.
    small = {name for name in small if sizes[name] <= max(usual / 2, 1)}

    def is_figure(source: str, label: str | None) -> bool:
        folder, stem, _ = split_name(source)
        last = folder.rpartition("/")[2]
        return (last != label and names_figures(last)) or (label is None and names_figures(stem))

    names_figures = lru_cache(1024)(lambda name: bool(words.FIGURE.fullmatch(name)))
    loose = {source for source, label in labels.items() if is_figure(source, label)}
    if len(loose) > len(labels) / 3:
        loose = set()
    return loose | {source for source, label in labels.items() if label in small}
