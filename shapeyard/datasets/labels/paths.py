"""Labels from where files lie and what they are called, and which of the two to believe."""

import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from shapeyard.datasets.files.file import composed, split_name
from shapeyard.datasets.labels import words
from shapeyard.datasets.labels.folders import class_depth, telling_folders
from shapeyard.datasets.labels.names import NameLabels, is_odd, labels_in_names
from shapeyard.datasets.options import LabelSource
from shapeyard.errors import DatasetError

_WAYS_OUT = "pass --labels TABLE, --label-pattern REGEX, or --labels-from names or none"


@dataclass(frozen=True)
class PathLabels:
    source: LabelSource
    #: One for each file.
    labels: list[str | None]
    rule: str
    #: The files that are no shapes of this set.
    strays: set[str] = field(default_factory=set)


def by_pattern(sources: list[str], pattern: str) -> PathLabels:
    expression = re.compile(pattern)
    group = "label" if "label" in expression.groupindex else min(1, expression.groups)

    def label(source: str) -> str | None:
        folder, stem, suffix = split_name(composed(source))
        for text in (stem + suffix, stem, f"{folder}/{stem}{suffix}".lstrip("/")):
            if match := expression.search(text):
                return match[group] or None
        return None

    labels = list(map(label, sources))
    if not any(labels):
        raise DatasetError(f"--label-pattern finds a label in no file's name, such as {sources[0]}")
    return PathLabels(LabelSource.NAMES, labels, f"the pattern {pattern}")


def by_path(sources: list[str], several: list[bool], asked: LabelSource) -> PathLabels:
    """``several`` marks the files that hold several shapes."""
    folders, stems = [], []
    for folder, stem, _ in map(split_name, sources):
        folders.append(sys.intern(folder))
        stems.append(composed(stem))
    names = labels_in_names(stems, several)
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
        return PathLabels(LabelSource.NONE, [None] * len(sources), "")
    else:
        raise DatasetError(f"the {asked} give fewer than two classes; try --label-pattern")
    # A few files outside every class and named unlike shapes are figures. More are unlabelled.
    odd = {
        name
        for name, label, folder, stem in zip(sources, labels, folders, stems, strict=True)
        if is_odd(label, stem)
        and not (in_folders and re.search(r"\d", stem))
        and not words.UNLABELLED_FOLDER.fullmatch(last := folder.rpartition("/")[2])
        and not (in_folders and words.SPLIT.fullmatch(last))
    }
    return PathLabels(source, labels, rule, odd if len(odd) <= max(3, len(sources) / 10) else set())


def _by_folder(
    folders: list[str], names: NameLabels, asked: LabelSource
) -> list[str | None] | None:
    steps = telling_folders(set(folders))
    if len({path[0] for path in steps.values() if path}) < 2:
        return None
    named: dict[str, set[str]] = defaultdict(set)
    for folder, label in zip(folders, names.labels, strict=True):
        if label:
            named[folder].add(label)
    depth = class_depth(steps, named)
    if depth is None:
        folder = min(folder for folder, path in steps.items() if len(path) > 1)
        raise DatasetError(
            f"in {folder}/, the class could be {' or '.join(map(repr, steps[folder]))}; pass "
            "--label-pattern '^([^/]+)/' for the top folder, or '([^/]+)/[^/]+$' for the last"
        )
    labels = [steps[folder][depth] if steps[folder] else None for folder in folders]
    if asked is LabelSource.AUTO and names and not names.doubt:
        if labels.count(None) > len(labels) / 2 and names.labels.count(None) < len(labels) / 2:
            pairs = zip(labels, names.labels, strict=True)
            if len({name for label, name in pairs if name and not label}) > 1:
                return None  # classes by name, beside a few folders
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
