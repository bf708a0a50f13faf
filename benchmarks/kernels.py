"""The two distances and `describe` beside their peers, on one core."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np
import parasail
import skan
from scipy import ndimage
from skimage.morphology import skeletonize
from sklearn.metrics.pairwise import additive_chi2_kernel
from threadpoolctl import threadpool_limits

from benchmarks import ceilings, sets
from benchmarks.measuring import duration, heading, race, row
from shapeyard import describe, edit_distances, path_distances
from shapeyard.ragged import Array

_PARASAIL_KERNELS = ("nw_striped_profile_16", "nw_scan_profile_16", "nw_striped_profile_sat")
_FEW_STEPS = 10**7


def main(folder: Path) -> None:
    heading("Kernels, one core", "work", "input", "Shapeyard", "peer", "ratio", "rate")
    with threadpool_limits(1):
        for name, a, b in _chain_codes():
            cells = sum(map(len, a)) * sum(map(len, b))
            peers = [partial(_parasail, kernel, _text(a), _text(b)) for kernel in _PARASAIL_KERNELS]
            _report("edit_distances", name, cells, partial(edit_distances, a, b), *peers)
        for name, a, b in _paths():
            ours, peer = partial(path_distances, a, b), partial(additive_chi2_kernel, a, b)
            _report("path_distances", name, a.size * len(b), ours, peer)
        for name, masks in _masks():
            ours, peer = partial(_describe, masks), partial(_skan, masks)
            _report("describe", name, sum(mask.size for mask in masks), ours, peer, rounds=2)
    cells, terms = ceilings.edit_cells_a_second(), ceilings.path_terms_a_second()
    print(f"\nThe core's limits: {cells / 1e9:.0f} G cells/s and {terms / 1e9:.0f} G terms/s.")


def _report(work: str, name: str, steps: int, *contenders: partial, rounds: int = 3) -> None:
    # One call of under a millisecond would mostly time the caches that the last contender emptied.
    calls = 20 if work != "describe" and steps < _FEW_STEPS else 1
    repeated = (partial(timeit, each, number=calls) for each in contenders)
    ours, *peers = (seconds / calls for seconds in race(*repeated, rounds=rounds))
    unit = {"edit_distances": "cells", "path_distances": "terms", "describe": "pixels"}[work]
    times = duration(ours), duration(min(peers)), f"{min(peers) / ours:.1f}"
    row(f"`{work}`", name, *times, f"{steps / ours / 1e9:.2g} G {unit}/s")


def _chain_codes() -> Iterator[tuple[str, list[Array], list[Array]]]:
    random = np.random.default_rng(0)
    letters = [shape.chain_code for shape in sets.silhouettes(sets.LETTERS)[0]]
    letters = [letters[at] for at in random.permutation(len(letters))]
    long = [describe(mask).chain_code for mask in sets.masks(sets.MPEG7)[0][::7]]
    uneven = [letters[at] for at in range(400)] + long[:40]
    yield "200 × 2,000 letter chains", letters[:200], letters[200:2200]
    yield "10 × 10 letter chains", letters[:10], letters[10:20]
    yield "200 × 2,000 of 16 symbols", *np.split(np.array([c[:16] for c in letters[:2200]]), [200])
    yield "20 × 180 MPEG-7 contours", long[:20], long[20:]
    yield "44 × 440 of very uneven length", uneven[::10], uneven


def _text(codes: list[Array]) -> list[str]:
    return [(code + ord("0")).astype(np.uint8).tobytes().decode() for code in codes]


def _parasail(kernel: str, a: list[str], b: list[str]) -> None:
    costs = parasail.matrix_create("01234567", 0, 0)
    for x, y in np.ndindex(8, 8):
        costs[x, y] = -min(abs(x - y), 8 - abs(x - y))
    align = getattr(parasail, kernel)
    profile_of = getattr(parasail, f"profile_create_{kernel.rpartition('_')[2]}")
    for query in a:
        profile = profile_of(query, costs)
        for target in b:
            align(profile, target, 2, 2)


def _paths() -> Iterator[tuple[str, Array, Array]]:
    shapes = sets.masks(sets.KIMIA)[0] + sets.masks(sets.MPEG7)[0][::7]
    for samples, sizes in ((50, [(1000, 9000), (40, 40), (1, 9000)]), (200, [(1000, 2000)])):
        paths = np.unique(np.vstack([describe(m, samples=samples).paths for m in shapes]), axis=0)
        paths = np.random.default_rng(0).permutation(paths)
        for n, m in sizes:
            yield f"{n:,} × {m:,} paths, M = {samples}", paths[:n], paths[n : n + m]


def _masks() -> Iterator[tuple[str, list[Array]]]:
    yield "Kimia-216", sets.masks(sets.KIMIA)[0]
    yield "MPEG-7, every 5th", sets.masks(sets.MPEG7)[0][::5]
    yield "digits, every 10th", sets.masks(sets.DIGITS)[0][::10]
    yield "leaves, every 33rd", sets.masks(sets.LEAVES)[0][::33]


def _describe(masks: list[Array]) -> None:
    for mask in masks:
        description = describe(mask)
        _ = description.paths, description.chain_code


def _skan(masks: list[Array]) -> None:
    for mask in masks:
        radii = skeletonize(mask) * ndimage.distance_transform_edt(mask)
        if np.count_nonzero(radii) > 1:  # skan refuses a dot.
            skan.summarize(skan.Skeleton(radii), separator="_")
