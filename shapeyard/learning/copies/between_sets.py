"""The copies within a set, and its copies of another set of which only the outlines are known."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import batched
from typing import Self

import numpy as np

from shapeyard.geometry.contour import Outlines
from shapeyard.learning.copies import signature
from shapeyard.learning.copies.finding import originals_among
from shapeyard.learning.descriptors import digest_of
from shapeyard.ragged import Array

_BATCH = 4096


@dataclass(frozen=True, eq=False)
class Copies:
    #: The first row that holds the same shape as each row.
    originals: Array
    #: Whether each row is a copy of one of the known shapes.
    of_known: Array

    @classmethod
    def find(cls, digests: Array, signatures: Array, known: Iterable[Outlines]) -> Self:
        """One search serves both. The known shapes come last, so none is a row's original."""
        count, all_digests, all_signatures = len(digests), [digests], [signatures]
        if not count:
            return cls(np.empty(0, np.int64), np.empty(0, bool))
        for some in batched(known, _BATCH, strict=False):
            all_digests.append(np.array([digest_of(each) for each in some], np.uint64))
            all_signatures.append(signature.signatures(some).astype(np.float16))
        firsts = originals_among(np.concatenate(all_digests), np.concatenate(all_signatures))
        return cls(firsts[:count], np.isin(firsts[:count], firsts[count:]))
