"""The paper's merge: pairs of a class become one prototype each, the closest first, in rounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shapeyard.distance.edit import GAP_COST, Targets
from shapeyard.learning.prototypes.fusion import merge_pair, resample
from shapeyard.learning.prototypes.records import Prototypes
from shapeyard.ragged import Array, Ragged

LONGEST = 16_384  # An edit sequence takes a byte for each pair of symbols: here 270 MB.
SEARCH_CELLS = 4e9  # To compare one code with all training codes: about a tenth of a second.


@dataclass(frozen=True)
class MergeStep:
    """String ``kept`` becomes ``merged``, and string ``dropped`` goes."""

    kept: int
    dropped: int
    merged: Array
    loss: float


def singles(codes: Ragged, rows: Array, shortening: int = 1) -> Prototypes:
    """Return each code as a prototype of its own."""
    return _record(strings(codes, shortening), list(rows[:, None]))


def shortening(lengths: Array) -> int:
    """Return the least whole factor that brings a search among such codes within `SEARCH_CELLS`."""
    return max(1, int(np.ceil(lengths.mean() * np.sqrt(len(lengths) / SEARCH_CELLS))))


def strings(codes: Ragged, shortening: int) -> Ragged:
    """Return the codes at ``1 / shortening`` of their length, and none longer than `LONGEST`."""
    lengths = np.minimum(-(-codes.lengths // shortening), LONGEST)
    rows = [
        code if len(code) == length else resample(code, length)
        for code, length in zip(codes, lengths, strict=True)
    ]
    return Ragged.from_rows(rows, np.float32)


def merge(
    prototypes: Prototypes, size: int, tolerance: float, persistence: float = np.inf
) -> Prototypes:
    """Merge until ``size`` are left, or the closest pair would lose more than ``persistence``."""
    codes, members = dict(enumerate(prototypes.directions)), dict(enumerate(prototypes.members))
    for step in steps(prototypes, tolerance, len(prototypes) - size):
        if step.loss > persistence:
            break
        codes[step.kept] = step.merged
        members[step.kept] = np.union1d(members[step.kept], members.pop(step.dropped))
        del codes[step.dropped]
    return _record(Ragged.from_rows(list(codes.values()), np.float32), list(members.values()))


def steps(prototypes: Prototypes, tolerance: float, count: int) -> Iterator[MergeStep]:
    """Yield the first ``count`` merges of section 3.4.

    Each takes the closest pair among the strings with the fewest members, so that every string is
    merged once before any is merged again. Of equally close pairs, the first is taken.
    """
    codes, members = prototypes.directions, prototypes.members.lengths.astype(float)
    current = dict(enumerate(codes))
    distances = Targets(codes).distances(codes)
    np.fill_diagonal(distances, np.inf)
    for _ in range(count):
        due = np.flatnonzero(members <= np.partition(members, 1)[1])
        closest = int(distances[np.ix_(due, due)].argmin())
        kept, dropped = due[list(divmod(closest, len(due)))].tolist()
        members[kept], members[dropped] = members[kept] + members[dropped], np.inf
        a, b = current.pop(kept), current.pop(dropped)
        merged = merge_pair(a, b, tolerance).astype(np.float32)
        yield MergeStep(kept, dropped, merged, _loss(a, b, merged))
        others = Targets(Ragged.from_rows(list(current.values()), np.float32))
        row = others.distances(Ragged.from_rows([merged], np.float32))[0]
        distances[kept, list(current)] = distances[list(current), kept] = row
        distances[dropped] = distances[:, dropped] = np.inf
        current[kept] = merged


def _loss(a: Array, b: Array, merged: Array) -> float:
    """Return eq. 9 as the paper's prose has it: the share of symbols that newly become "?"."""
    lost = 2 * np.isnan(merged).sum() - np.isnan(a).sum() - np.isnan(b).sum()
    return float(lost / max(1, len(a) + len(b)))


def _record(directions: Ragged, members: Sequence[Array]) -> Prototypes:
    variation = np.isnan(directions.values) * np.float32(GAP_COST)
    return Prototypes(
        directions,
        Ragged.from_rows(members, np.int64),
        Ragged(variation, directions.offsets),
        np.empty((len(directions), 0, 0), np.float32),
    )
