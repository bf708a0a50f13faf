import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from shapeyard.learning.half_floats import as_float32, round_into


@given(st.lists(st.floats(width=32), min_size=1))
@example([65504, 65519, 65520, 2**-25, 2**-24, 1 + 2**-11, 1 + 3 * 2**-11, -0.0])
def test_both_conversions_equal_those_of_numpy(numbers):
    values, halves = np.float32([numbers]), np.empty((1, len(numbers)), np.float16)
    round_into(values, halves)
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(halves, values.astype(np.float16))
    np.testing.assert_array_equal(as_float32(halves), halves.astype(np.float32))
