import h5py
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapeyard.storage import unit_files


def write(path, value):
    with unit_files.writing(path) as file:
        file["value"] = value
        file["text"] = "of variable length"


def read(path):
    with h5py.File(path) as file:
        return file["value"][()]


@given(st.data())
def test_any_flipped_bit_or_cut_is_noticed(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("unit")
    write(folder / "whole.h5", 1)
    content = bytearray((folder / "whole.h5").read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    (folder / "cut.h5").write_bytes(content[:place])
    content[place] ^= 1 << data.draw(st.integers(0, 7))
    (folder / "flipped.h5").write_bytes(content)
    assert [path.name for path in folder.iterdir() if unit_files.is_intact(path)] == ["whole.h5"]


def test_the_first_complete_file_wins_unless_it_is_damaged(tmp_path):
    path = tmp_path / "0.h5"
    write(path, 1)
    write(path, 2)
    assert read(path) == 1
    path.write_bytes(path.read_bytes()[:-1])
    write(path, 3)
    assert read(path) == 3
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(TypeError):
        write(tmp_path / "0.h5", object())
    assert not list(tmp_path.iterdir())


def test_a_write_that_fails_only_for_a_moment_is_not_passed_over(tmp_path):
    resource = pytest.importorskip("resource", reason="Windows has no limit on a file's size")

    def write_through_a_shortage():
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        with unit_files.writing(tmp_path / "0.h5") as file:
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
            # Small enough for HDF5 to buffer, and write only as it closes the dataset.
            file["value"] = list(range(2000))
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    with pytest.raises(OSError, match="File too large"):
        write_through_a_shortage()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", [{}, {"locking": False}, {"locking": True}])
def test_a_file_opens_while_h5py_has_it_open_and_the_reverse(tmp_path, options):
    write(path := tmp_path / "0.h5", 1)
    with h5py.File(path, **options) as theirs:
        with unit_files.open_hdf5(path) as ours:
            assert ours["value"][()] == 1
        assert theirs["value"][()] == 1
    with unit_files.open_hdf5(path) as ours:
        with h5py.File(path, **options) as theirs:
            assert theirs["value"][()] == 1
        assert ours["value"][()] == 1
