import numpy as np
import pytest
from numpy.testing import assert_allclose

from gdstudio.errors import InputError
from gdstudio.problems.generated import PATTERNS, Curve, Pattern


@pytest.mark.parametrize(("kind", "arguments"), [("uniform", (-2, 2)), ("normal", (0, 2))])
def test_a_curve_is_its_function_plus_seeded_noise(kind, arguments):
    data = Curve("x² - 1", 0, 3, count=7, noise=2, noise_kind=kind, seed=9).dataset()
    x, noise = np.arange(7) / 2, getattr(np.random.default_rng(9), kind)(*arguments, 7)
    assert_allclose(data.rows.array, np.column_stack([x, x**2 - 1 + noise]))


def test_a_constant_function_fills_every_row():
    assert Curve("4", count=3, noise=0).dataset().y.tolist() == [4, 4, 4]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"function": "ln(x)"}, "no value at x = -10"),
        ({"function": "a x"}, "only x"),
        ({"low": 10}, "low to high"),
        ({"count": 0}, "count"),
        ({"noise": -1}, "noise"),
    ],
)
def test_a_curve_that_cannot_be_made_says_why(options, words):
    with pytest.raises(InputError, match=words):
        Curve(**options).dataset()


@pytest.mark.parametrize("shape", PATTERNS)
def test_a_pattern_has_two_equal_classes_that_lie_apart_but_no_line_separates(shape):
    data = Pattern(shape, count=400, noise=0).dataset()
    zeros, ones = data.x[data.y == 0], data.x[data.y == 1]
    assert len(zeros) == len(ones) == 200
    assert np.linalg.norm(zeros[:, None] - ones, axis=-1).min() > 0.2
    angles = np.radians(np.arange(360))
    normals = np.array([np.cos(angles), np.sin(angles)])
    assert ((zeros @ normals).max(axis=0) > (ones @ normals).min(axis=0)).all()


def test_a_pattern_depends_on_its_seed_alone():
    assert Pattern(seed=3).dataset() == Pattern(seed=3).dataset() != Pattern(seed=4).dataset()
