"""Formulas are held to the same maths written in Python."""

import math
import time
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdstudio.errors import InputError
from gdstudio.problems.formula import ARITY, FUNCTIONS
from gdstudio.problems.parser import DEEPEST, LONGEST, FormulaError, in_natural_order, parse

x, y, a = 0.7, -1.3, 2.5
VALUES = {"x": x, "y": y, "a": a, "x1": 4.0}

MEANINGS = {
    "2x^2": 2 * x**2,
    "x² + y³ + x⁻¹ + x¹⁰": x**2 + y**3 + 1 / x + x**10,
    "x**2": x**2,
    "x^2y": x**2 * y,
    "-x^2": -(x**2),
    "2^3^2": 512,
    "2^-x": 2**-x,
    "10^3 x": 1000 * x,
    "x - y - a": (x - y) - a,
    "x / y / a": (x / y) / a,
    "x / y * a": (x / y) * a,
    "x + y * a": x + (y * a),
    "x - -y": x + y,
    "x -1": x - 1,
    "x + 1 > y": 1,
    "1/2 x²": x**2 / 2,
    "-1/2x": -x / 2,
    "½x²": x**2 / 2,
    "e^x": math.exp(x),
    "2e^-x^2": 2 * math.exp(-(x**2)),
    "e^{2x}y": math.exp(2 * x) * y,
    "e^-x sin(y)": math.exp(-x) * math.sin(y),
    "2e-3x + 2e−3 + .5 + 1.": 0.002 * x + 1.502,
    "2e - 3": 2 * math.e - 3,
    "2πx + pi + Pi": 2 * math.pi * (x + 1),
    "|y|": abs(y),
    "2|x||y|": 2 * abs(x * y),
    "||y| - 2|": abs(abs(y) - 2),
    "|x (1 - 2|y|)|": abs(x * (1 - 2 * abs(y))),
    "(x + 1)(y - 1)": (x + 1) * (y - 1),
    "2[x + {y - 1}]": 2 * (x + y - 1),
    "a (x + 1)": a * (x + 1),
    "a·x × y ÷ 2 − 1": a * x * y / 2 - 1,
    "√x + √(x + 1)y": math.sqrt(x) + math.sqrt(x + 1) * y,
    "sin²(x) + cos^2(x)": 1,
    "Sin (x)^2": math.sin(x) ** 2,
    "exp[-x]": math.exp(-x),
    "x₁ + 𝑥 + log₂(8)": 4 + x + 3,
    "y = a x + 1": a * x + 1,
    "f(x, y) = x y": x * y,
}

# Each mistake has » and « around the place that must be pointed out, and a word of the message.
MISTAKES = {
    "»«": "value is needed",
    "x +»«": "value is needed",
    "x + »*« y": "value is needed",
    "2»(«x + 1": "never closed",
    "»|«x": "never closed",
    "(x + 1»]«": "not expected",
    "x + 1»)«": "not expected",
    "»sinn«(x) + y": "mean sin?",
    "»sinn« (x)": "mean sin?",
    "»xsin«(x)": "x*sin",
    "»a«(x + 1)": "a*(",
    "»sin« x": "brackets",
    "max(x»)«": "2 values",
    "log(x»,« 2)": "not expected",
    "»1e999«": "too large",
    "x »2«": "operator",
    "1.2».3«": "operator",
    "1»,«5x": "not expected",
    "1»_«000": "not expected",
    "x»!«": "not expected",
    "0 < x »<« 1": "not expected",
    "e»ˣ«": "not expected",
    "x² + y² »=« 1": "not expected",
    "2y »=« x": "not expected",
    "»ln«(y) = a x": "before '='",
    "a/2»x«": "two ways",
    "e^2»x«": "two ways",
    "e^-a »x«": "two ways",
    "2^3»x«": "two ways",
    "√2»x«": "two ways",
    "»sin«⁻¹(x)": "two ways",
    "»sin«^-1(x)": "two ways",
    "x^1»/«2": "x^(1/2)",
    "»w«[0] + w[1] x": "index",
    "x² + »xy« + y²": "x*y",
    "sin(2»pix«)": "pi*x",
    "»sinx« + y": "sin(x)",
    "»cos2x«": "cos(2 x)",
    "»Ae«^(-k x)": "A*e",
    "a x² + »bx« + c": "b*x",
}

REFERENCES = {
    "ln": math.log,
    "abs": abs,
    "arcsin": math.asin,
    "arccos": math.acos,
    "arctan": math.atan,
    "sigmoid": lambda v: 1 / (1 + math.exp(-v)),
    "softplus": lambda v: math.log(1 + math.exp(v)),
    "relu": lambda v: max(v, 0),
    "sign": np.sign,
    "min": min,
    "max": max,
    "where": lambda test, yes, no: yes if test else no,
}


@pytest.mark.parametrize(("text", "meaning"), MEANINGS.items())
def test_maths_means_what_it_does_on_paper(text, meaning):
    assert parse(text)(VALUES).item() == pytest.approx(meaning, rel=1e-14)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_agrees_with_python(name):
    arguments = (x, y, a)[: ARITY[name]]
    reference = REFERENCES.get(name) or getattr(math, name)
    formula = parse(f"{name}({', '.join(map(str, arguments))})")
    assert formula({}).item() == pytest.approx(reference(*arguments), rel=1e-14)


@pytest.mark.parametrize(("marked", "words"), MISTAKES.items())
def test_a_mistake_is_pointed_out_at_its_place(marked, words):
    start, end = marked.index("»"), marked.index("«") - 1
    with pytest.raises(FormulaError) as caught:
        parse(marked.replace("»", "").replace("«", ""))
    assert (caught.value.start, caught.value.end) == (start, end)
    assert f"formula, at character {start + 1}" in str(caught.value)
    assert words in str(caught.value)


@pytest.mark.parametrize("name", ["Vmax", "xmin", "x0", "b10", "slope", "logK", "θ", "E", "x_y"])
def test_ordinary_names_stay_parameters(name):
    assert parse(f"{name}*x + y").names == {name, "x", "y"}


@pytest.mark.parametrize("column", ["floor area", "area (m²)", "e", "exp", "2020 sales", "a-b"])
def test_a_column_is_called_by_its_name_whatever_that_holds(column):
    formula = parse(f"3*{column}^2 + exp(0) + area", [column, "area"])
    assert formula({column: 2.0, "area": 100.0}).item() == 113


@pytest.mark.parametrize(
    "code", ["open({!r}, 'w')", "__import__('pathlib').Path({!r}).touch()", "x; open({!r}, 'w')"]
)
def test_code_is_refused_and_never_run(code, tmp_path):
    with pytest.raises(FormulaError):
        parse(code.format(str(tmp_path / "made.txt")))
    assert not list(tmp_path.iterdir())


def test_length_and_depth_have_limits():
    assert parse("+".join("x" * (LONGEST // 2)))(VALUES).item() == pytest.approx(x * LONGEST / 2)
    assert parse("abs(" * (DEEPEST - 1) + "x" + ")" * (DEEPEST - 1))(VALUES).item() == x
    with pytest.raises(InputError, match="limit is 2,000"):
        parse("x" * (LONGEST + 1))
    for opener in ("(", "-", "x^", "|", "sin("):
        with pytest.raises(FormulaError, match="levels deep"):
            parse(opener * 400 + "x")


PIECES = [*"xye12.+-*/^()[]|,=<²⁻½√π_ ", "sin", "max(", "where(", "9e9", "my column"]
SCRAPS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(max_examples=600)
@given(st.text() | SCRAPS, st.sampled_from([1, 1, 1, 150]))
def test_any_text_quickly_gives_a_usable_formula_or_an_input_error(text, repeats):
    began = time.process_time()
    with suppress(InputError), np.errstate(all="ignore"):
        formula = parse(text * repeats, ["my column"])
        assert formula(dict.fromkeys(formula.names, 0.5)).shape == ()
        assert formula.degree(formula.names) >= 0
    assert time.process_time() - began < 1


@pytest.mark.parametrize(
    ("text", "degree"),
    [("sin(x)", 0), ("a sin(x) - b/x", 1), ("a b", 2), ("(a + b)³/2", 3)]
    + [(text, math.inf) for text in ("1/a", "a^-2", "a^0.5", "2^a", "a^x", "|a|")],
)
def test_the_degree_counts_only_the_given_names(text, degree):
    assert parse(text).degree({"a", "b"}) == degree


def test_names_sort_alphabetically_with_numbers_by_value():
    assert in_natural_order(["b10", "C", "b2", "a"]) == ("a", "b2", "b10", "C")
