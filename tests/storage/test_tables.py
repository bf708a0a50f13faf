import csv
import io

import h5py
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from shapeyard.ragged import Ragged
from shapeyard.storage.records import read_record, write_record
from shapeyard.storage.tables import write_rows


def read_back(cells):
    stream = io.StringIO(newline="")
    write_rows(stream, ["header"], [cells])
    return list(csv.reader(io.StringIO(stream.getvalue(), newline="")))[1:]


def test_a_formula_becomes_text_and_a_number_stays():
    cells = ["=1+1", "@a", " +b", "-2+3", "-1", "+1.5", -0.5, None, True]
    assert read_back(cells) == [["'=1+1", "'@a", "' +b", "'-2+3", "-1", "+1.5", "-0.5", "", "true"]]


@given(st.lists(st.text('a,;"\r\n é').map("x{}".format), min_size=1))
def test_any_other_text_comes_back_as_it_was(cells):
    assert read_back(cells) == [cells]


@given(st.lists(st.lists(st.integers(0, 255)), min_size=1), st.data())
def test_rows_taken_lazily_from_a_file_are_the_rows_that_were_written(rows, data):
    wanted = data.draw(st.lists(st.integers(0, len(rows) - 1)))
    with h5py.File(io.BytesIO(), "w") as file:
        write_record(file, Ragged.from_rows(rows, np.uint8))
        taken = read_record(file, Ragged, lazy=True).take(wanted)
    assert [row.tolist() for row in taken] == [rows[row] for row in wanted]
