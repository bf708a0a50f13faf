import pytest

from benchmarks.scans import COUNTS, nuclei_f1, ragged_otoliths
from shapeyard import find_objects


@pytest.mark.parametrize("name", COUNTS)
def test_a_real_scan_gives_its_count(data, name):
    count, options = COUNTS[name]
    assert len(find_objects(data / "scans" / name, **options)) == count


def test_touching_nuclei_are_parted(data):
    assert nuclei_f1(data) > 0.83


def test_otoliths_keep_their_translucent_rims(data):
    assert ragged_otoliths(data, "IC/411") == 0
