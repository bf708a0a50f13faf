"""Labels from class folders, wherever they lie among train/, test/ and images/."""

import re
from collections import Counter, defaultdict
from functools import cache

from shapeyard.datasets.files.archives import ARCHIVE_SUFFIX
from shapeyard.datasets.files.file import composed
from shapeyard.datasets.labels import words


def telling_folders(folders: set[str]) -> dict[str, tuple[str, ...]]:
    """For each folder that holds shapes, the steps of its path that could name a class."""
    children: dict[tuple[str, ...], set[str]] = defaultdict(set)
    paths = {folder: tuple(folder.split("/")) if folder else () for folder in folders}
    for path in paths.values():
        for depth, step in enumerate(path):
            children[path[:depth]].add(step)
    root = _common_depth([path for path in paths.values() if path])

    def telling(path: tuple[str, ...]) -> tuple[str, ...]:
        steps: list[str] = []
        for depth in range(root, len(path)):
            step, siblings = _name(path[depth]), children[path[:depth]]
            if words.UNLABELLED_FOLDER.fullmatch(step) and not steps:
                return ()
            # Keras wants a folder within test/, which people call "unknown".
            lone = len(siblings) == 1 and step.lower() == "unknown"
            if not lone and not (words.STRUCTURE.fullmatch(step) and organised(path[:depth])):
                steps.append(step)
        return tuple(steps)

    @cache
    def organised(parent: tuple[str, ...]) -> bool:
        """Beside bus/ and car/, a lone train/ is a class."""
        names = [_name(child) for child in children[parent]]
        if len(names) > 1 and all(map(words.NUMBERED_CLASS.fullmatch, names)):
            return False
        splits = sum(bool(words.SPLIT.fullmatch(name)) for name in names)
        return splits > 1 or 2 * sum(bool(words.STRUCTURE.fullmatch(n)) for n in names) > len(names)

    steps = {folder: telling(path) for folder, path in paths.items()}
    # The only folder in test/ may be that same train/.
    classes = {path[-1] for path in steps.values() if path}
    for folder, path in paths.items():
        if not steps[folder] and len(path) > root + 1 and path[-1] in classes:
            steps[folder] = path[-1:]
    # A wrapper may also stand within train/ and test/.
    shared = _common_depth([path for path in steps.values() if path])
    return {folder: path[shared:] for folder, path in steps.items()}


def _name(step: str) -> str:
    return composed(ARCHIVE_SUFFIX.sub("", step))


def _common_depth(paths: list[tuple[str, ...]]) -> int:
    depth = 0
    while paths and all(len(path) > depth and path[depth] == paths[0][depth] for path in paths):
        depth += 1
    return depth


def class_depth(steps: dict[str, tuple[str, ...]], named: dict[str, set[str]]) -> int | None:
    """Which of several levels of folders names the class, or None where nothing tells.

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
