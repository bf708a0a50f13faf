"""A few readable prototypes for each morphotype, merged from a sample of its members."""

import numpy as np

from shapeyard.learning.prototypes import aligned
from shapeyard.learning.prototypes.records import Prototypes
from shapeyard.learning.sampling import plain_sample
from shapeyard.parameters import Orientation
from shapeyard.ragged import Array, Ragged

_MOST_MERGED = 36
_MOST_PROTOTYPES = 3
_LEAST_MEMBERS = 6


def prototypes_of(
    chain_codes: Ragged, members: Array, orientation: Orientation, seed: int
) -> Prototypes:
    """Merge the contours of the rows ``members``. The prototype with the most members is first."""
    rows = plain_sample(members, _MOST_MERGED, seed)
    count = min(max(len(rows) // _LEAST_MEMBERS, 1), _MOST_PROTOTYPES)
    merged = aligned.merge(aligned.singles(chain_codes.take(rows), rows), count, orientation)
    return merged.take(np.argsort(-merged.members.lengths, kind="stable"))
