"""Labels from class folders, wherever they lie among train/, test/ and images/."""

import re
from collections import Counter, defaultdict
from functools import cache

from shapeyard.datasets.files.archives import ARCHIVE_SUFFIX
from shapeyard.datasets.files.file import composed
from shapeyard.datasets.labels.spellings import alike
from shapeyard.datasets.layout import words


def telling_folders(folders: set[str], *, literal: bool) -> dict[str, tuple[str, ...]]:
    """Return, for each folder that holds shapes, the steps of its path that could name a class.

    With ``literal``, the user says that folders are classes, so a single level always is.
    """
    children: dict[tuple[str, ...], set[str]] = defaultdict(set)
    paths = {folder: tuple(folder.split("/")) if folder else () for folder in folders}
    for path in paths.values():
        for depth, step in enumerate(path):
            children[path[:depth]].add(step)
    root = _common_depth([path for path in paths.values() if path])
    if literal and all(len(path) <= root + 1 for path in paths.values()):
        return {folder: tuple(map(_name, path[root:])) for folder, path in paths.items()}

    def telling(path: tuple[str, ...]) -> tuple[str, ...]:
        steps: list[str] = []
        for depth in range(root, len(path)):
            step, siblings = _name(path[depth]), children[path[:depth]]
            if words.UNLABELLED_FOLDER.fullmatch(step) and not steps:
                return ()
            # Keras wants a folder within test/, which people call "unknown".
            lone = len(siblings) == 1 and step.lower() == "unknown"
            if not lone and path[depth] not in organising(path[:depth]):
                steps.append(step)
        return tuple(steps)

    @cache
    def organising(parent: tuple[str, ...]) -> set[str]:
        """Return the folders that are no classes. Beside bus/ and car/, a lone train/ is one."""
        names = children[parent]
        if len(names) > 1 and all(words.NUMBERED_CLASS.fullmatch(_name(name)) for name in names):
            return set()
        known = {name for name in names if words.ORGANISING.fullmatch(_name(name))}
        splits = {name for name in names if words.SPLIT.fullmatch(_name(name))}
        if known == names:
            return known
        wrappers = {name for name in known if (*parent, name) in children}
        return (splits if len(splits) > 1 else set()) | (
            wrappers if len(splits) > 1 or 2 * len(known) > len(names) else set()
        )

    steps = {folder: telling(path) for folder, path in paths.items()}
    # The only folder in test/ may be that same train/.
    classes = {path[-1] for path in steps.values() if path}
    for folder, path in paths.items():
        if not steps[folder] and len(path) > root + 1 and path[-1] in classes:
            steps[folder] = path[-1:]
    # A wrapper may also stand within train/ and test/.
    shared = _common_depth([path for path in steps.values() if path])
    return _alike_across_splits({folder: path[shared:] for folder, path in steps.items()})


def _alike_across_splits(steps: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """Make one class of train/Oak and test/oak. Side by side, Oak and oak are two."""
    parents: dict[str, set[str]] = defaultdict(set)
    for folder, path in sorted(steps.items()):
        if path:
            parents[path[-1]].add(folder.rpartition("/")[0])
    usual = {
        other: first
        for first, *others in alike(Counter({name: len(each) for name, each in parents.items()}))
        for other in others
        if len(others) == 1 and parents[first].isdisjoint(parents[other])
    }
    return {
        folder: (*path[:-1], usual.get(path[-1], path[-1])) if path else ()
        for folder, path in steps.items()
    }


def last_folders(folders: set[str]) -> dict[str, str | None]:
    return {folder: _name(folder.rpartition("/")[2]) or None for folder in folders}


def _name(step: str) -> str:
    return composed(ARCHIVE_SUFFIX.sub("", step))


def _common_depth(paths: list[tuple[str, ...]]) -> int:
    depth = 0
    while paths and all(len(path) > depth and path[depth] == paths[0][depth] for path in paths):
        depth += 1
    return depth


def class_depth(steps: dict[str, tuple[str, ...]], named: dict[str, set[str]]) -> int | None:
    """Return which of several levels of folders names the class, or None where nothing tells.

    ``named`` has, for each folder, the labels that its files' names would give.
    """
    paths = {folder: path for folder, path in steps.items() if path}
    depths = Counter(len(path) for path in paths.values())
    shallow = {path[0] for path in paths.values() if len(path) == 1}
    if 2 * len(shallow) > len({path[0] for path in paths.values()}):
        return 0
    for depth in range(min(depths)):
        if all(named.get(folder) == {path[depth]} for folder, path in paths.items()):
            return depth
    # In apple/apple1/ and apple/apple2/, the lower folders only count specimens.
    if all(re.sub(r"[\W_]*\d+$", "", path[-1]) == path[0] for path in paths.values()):
        return 0
    return None
