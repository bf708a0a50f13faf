import csv
import io

import h5py
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from shapeyard import texts
from shapeyard.formulas import unescaped
from shapeyard.ragged import Ragged
from shapeyard.storage.long_tables import write_columns
from shapeyard.storage.records import read_record, write_record
from shapeyard.storage.tables import write_rows, write_table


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


@given(st.lists(st.text("'=-1 \ta", max_size=4), min_size=2))
def test_text_that_looks_like_a_formula_or_like_an_escaped_one_is_restored(cells):
    assert [unescaped(cell) for cell in read_back(cells)[0]] == cells


_ROW = st.tuples(
    st.text('a1=+-@ \t\r\n,"é\u2003', max_size=4),
    st.none() | st.floats(0, 1),
    st.none() | st.booleans(),
    st.none() | st.integers(0, 10**9),
)


@given(rows=st.lists(_ROW, min_size=1))
def test_columns_are_written_as_their_rows_would_be(tmp_path_factory, rows):
    text, shares, flags, counts = zip(*rows, strict=True)
    columns = {"=text": texts.encode(text), "share": np.array(shares, float)}
    for name, cells, kind in (("flag", flags, bool), ("count", counts, np.int32)):
        values = np.array([cell or 0 for cell in cells], kind)
        columns[name] = np.ma.masked_where([cell is None for cell in cells], values)
    by_rows, by_columns = (tmp_path_factory.getbasetemp() / name for name in ("r.csv", "c.csv"))
    write_table(by_rows, list(columns), rows * 2)
    write_columns(by_columns, [columns, columns])
    assert by_columns.read_bytes() == by_rows.read_bytes()


@given(st.lists(st.lists(st.integers(0, 255)), min_size=1), st.data())
def test_rows_taken_lazily_from_a_file_are_the_rows_that_were_written(rows, data):
    wanted = data.draw(st.lists(st.integers(0, len(rows) - 1)))
    with h5py.File(io.BytesIO(), "w") as file:
        write_record(file, Ragged.from_rows(rows, np.uint8))
        taken = read_record(file, Ragged, lazy=True).take(wanted)
    assert [row.tolist() for row in taken] == [rows[row] for row in wanted]
