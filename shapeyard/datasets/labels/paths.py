"""Labels from where files lie and what they are called, and which of the two to believe."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from shapeyard.datasets.entry import Entry
from shapeyard.datasets.files.file import composed, split_name
from shapeyard.datasets.labels.folders import class_depth, last_folders, telling_folders
from shapeyard.datasets.labels.names import NameLabels, labels_in_names
from shapeyard.datasets.labels.strays import illustrations, oddly_named
from shapeyard.datasets.layout import words
from shapeyard.datasets.options import LabelSource
from shapeyard.errors import DatasetError

_WAYS_OUT = "pass --labels TABLE, --label-pattern REGEX, or --labels-from names or none"
Labeller = Callable[[Entry], str | None]


class _SeveralLevelsError(DatasetError):
    """More than one level of folders could name the classes."""


@dataclass(frozen=True)
class PathLabels:
    source: LabelSource
    #: By file.
    labels: dict[str, str | None]
    rule: str
    #: The files that are no shapes of this set.
    strays: set[str] = field(default_factory=set)


def by_pattern(entries: list[Entry], pattern: str) -> Labeller:
    """Try a pattern on each file's name, then on its path, then on the shape's own name."""
    expression = re.compile(pattern)
    group = "label" if "label" in expression.groupindex else min(1, expression.groups)

    def label(entry: Entry) -> str | None:
        source = composed(entry.source)
        _, stem, suffix = split_name(source)
        for text in filter(None, (stem + suffix, stem, source, _own_name(entry))):
            if match := expression.search(text):
                return sys.intern(match[group]) if match[group] else None
        return None

    if not any(map(label, entries)):
        raise DatasetError(
            f"--label-pattern finds a label in no file's name, such as {entries[0].source}"
        )
    return label


def by_item_names(entries: list[Entry]) -> Labeller | None:
    """Treat the named shapes of a set's only file like the files of a folder."""
    if any(entry.source != entries[0].source or not _own_name(entry) for entry in entries):
        return None
    several = {_own_name(entry): "/" in entry.item and not entry.alias for entry in entries}
    paths = _by_path(several, LabelSource.AUTO, stems=list(several))
    if paths.source is LabelSource.NONE:
        return None
    return lambda entry: paths.labels[_own_name(entry)]


def _own_name(entry: Entry) -> str:
    """Return the name of a shape's photograph or region, or of its array in a .npz file."""
    if entry.alias:
        name = entry.alias.replace("\\", "/").rpartition("/")[2]
        return re.sub(r"\.[A-Za-z]{3,4}$", "", name)
    return entry.item.partition("/")[0] if entry.source.lower().endswith(".npz") else ""


def path_source(entries: list[Entry]) -> LabelSource:
    """Return what would give the labels if nothing else did."""
    try:
        return by_path(entries, LabelSource.AUTO).source
    except DatasetError:
        return LabelSource.NONE


def by_path(entries: list[Entry], asked: LabelSource, roots: Sequence[str] = ()) -> PathLabels:
    """Label the files of a set, for which the user named the folders ``roots``."""
    several = {entry.source: bool(entry.item) for entry in entries}
    try:
        return _by_path(several, asked, stems=[split_name(source)[1] for source in several])
    except _SeveralLevelsError:
        if len(roots) < 2:
            raise
    # Each folder that was named holds class folders, so its own name is no class.
    prefix = re.compile("|".join(f"^{re.escape(root.rstrip('/'))}/" for root in roots))
    inner = {source: prefix.sub("", source) for source in several}
    within = {inner[source]: holds_several for source, holds_several in several.items()}
    found = _by_path(within, asked, stems=[split_name(name)[1] for name in within])
    labels = {source: found.labels[name] for source, name in inner.items()}
    strays = {source for source, name in inner.items() if name in found.strays}
    return PathLabels(found.source, labels, f"{found.rule} within each folder given", strays)


def _by_path(several: dict[str, bool], asked: LabelSource, stems: list[str]) -> PathLabels:
    """Label files by name. ``several`` tells for each whether it holds several shapes."""
    figures = set() if asked is LabelSource.FOLDERS else illustrations(list(several))
    sources = [source for source in several if source not in figures]
    stems = [composed(s) for s, name in zip(stems, several, strict=True) if name not in figures]
    folders = [sys.intern(split_name(source)[0]) for source in sources]
    names = labels_in_names(stems, [several[source] for source in sources])
    in_folders = None if asked is LabelSource.NAMES else _by_folder(folders, names, asked)
    if in_folders:
        labels, source, rule = in_folders, LabelSource.FOLDERS, "the names of the folders"
    elif names and asked is not LabelSource.FOLDERS:
        if names.doubt and asked is LabelSource.AUTO:
            raise DatasetError(
                f"the file names are ambiguous as labels: {names.doubt}; {_WAYS_OUT}"
            )
        labels, source, rule = names.labels, LabelSource.NAMES, "file names less their numbers"
    elif asked is LabelSource.AUTO:
        return PathLabels(LabelSource.NONE, dict.fromkeys(several), "", figures)
    else:
        raise DatasetError(f"the {asked} give fewer than two classes; try --label-pattern")
    found = dict.fromkeys(figures) | dict(zip(sources, labels, strict=True))
    if asked is not LabelSource.FOLDERS:
        figures |= oddly_named(found, by_folder=bool(in_folders))
    return PathLabels(source, found, rule, figures)


def _by_folder(
    folders: list[str], names: NameLabels, asked: LabelSource
) -> list[str | None] | None:
    literal = asked is LabelSource.FOLDERS
    steps = telling_folders(set(folders), literal=literal)
    if len({path[0] for path in steps.values() if path}) < 2:
        # Words such as "original" and "new" are classes after all, if nothing else is.
        last = last_folders(set(folders))
        classes = set(last.values()) - {None}
        are_versions = not names and all(words.VERSION.fullmatch(str(each)) for each in classes)
        is_usable = len(classes) > 1 and (literal or are_versions)
        return [last[folder] for folder in folders] if is_usable else None
    named: dict[str, set[str]] = defaultdict(set)
    for folder, label in zip(folders, names.labels, strict=True):
        if label:
            named[folder].add(label)
    depth = class_depth(steps, named)
    if depth is None:
        folder = min(folder for folder, path in steps.items() if len(path) > 1)
        raise _SeveralLevelsError(
            f"in {folder}/, the class could be {' or '.join(map(repr, steps[folder]))}; pass "
            "--label-pattern '^([^/]+)/' for the top folder, or '([^/]+)/[^/]+$' for the last"
        )
    labels = [steps[folder][depth] if steps[folder] else None for folder in folders]
    if not literal and names and not names.doubt:
        if labels.count(None) > len(labels) / 2 and names.labels.count(None) < len(labels) / 2:
            pairs = zip(labels, names.labels, strict=True)
            if len({name for label, name in pairs if name and not label}) > 1:
                return None  # The classes are in the names, beside a few folders.
        _check_agreement(labels, names.labels)
    return labels


def _check_agreement(in_folders: list[str | None], in_names: list[str | None]) -> None:
    """Stop where words in the names cut across the folders, as bird1 and cat1 in batch1/ do."""
    pairs = Counter(
        (folder, name)
        for folder, name in zip(in_folders, in_names, strict=True)
        if folder and name and not re.search(r"\d", name) and not words.GENERIC_NAME.fullmatch(name)
    )
    names_in, folders_of = Counter(pair[0] for pair in pairs), Counter(pair[1] for pair in pairs)
    crossing = [pair for pair in pairs if names_in[pair[0]] > 1 and folders_of[pair[1]] > 1]
    misfiled = sum(pairs[pair] for pair in crossing if pair[0].casefold() == pair[1].casefold())
    if sum(map(pairs.__getitem__, crossing)) - misfiled > 0.5 * len(in_folders):
        folder, name = crossing[0]
        raise DatasetError(
            f"the labels are ambiguous: folders give classes such as {folder!r}, and file names "
            f"others such as {name!r}; pass --labels-from folders or --labels-from names"
        )
