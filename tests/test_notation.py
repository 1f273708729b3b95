import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdstudio.errors import InputError
from gdstudio.notation import counted, exact, number, read_number, read_whole

FINITE = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.66438, "0.6644"),
        (-1008.26, "-1,008"),
        (999.96, "1,000"),
        (123456, "123,500"),
        (999_999, "1e6"),
        (1.85187e72, "1.852e72"),
        (1e-5, "1e-5"),
        (1e100, "1e100"),
        (-0.0, "0"),
        (-math.inf, "-∞"),
        (math.nan, "NaN"),
    ],
)
def test_numbers_are_written_to_four_digits(value, text):
    assert number(value) == text


@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_a_rounded_number_reads_back_nearly(value):
    assert read_number(number(value), "rate") == pytest.approx(value, rel=5e-4, abs=0)


@given(FINITE)
def test_an_exact_number_reads_back_exactly(value):
    assert read_number(exact(value), "rate") == value


@pytest.mark.parametrize(
    ("text", "value"),
    [(" 0,01 ", 0.01), ("0,001", 0.001), ("1,5", 1.5), ("2,000", 2000), ("−1e−2", -0.01)],
)
def test_a_comma_is_decimal_unless_it_groups_thousands(text, value):
    assert read_number(text, "rate") == value


@pytest.mark.parametrize("text", ["", "fast", "nan", "inf", "1e999", "1,2,3", "1.000,5"])
def test_what_is_not_a_finite_number_is_refused_by_name(text):
    with pytest.raises(InputError, match="learning rate must be a number"):
        read_number(text, "learning rate")


def test_a_whole_number_may_have_an_exponent_but_no_fraction():
    assert read_whole("1e6", "steps") == 1_000_000
    with pytest.raises(InputError, match="steps must be a whole number"):
        read_whole("2.5", "steps")


def test_only_one_is_singular():
    assert [counted(n, "step") for n in (0, 1, 2000)] == ["0 steps", "1 step", "2,000 steps"]
