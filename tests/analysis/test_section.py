"""A grid of losses is held to the formula written out in NumPy."""

import numpy as np
import pytest

from gdstudio.analysis.plane import pair_plane
from gdstudio.analysis.section import Section
from gdstudio.data.dataset import Dataset, Values
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Fit
from gdstudio.work import complete

X = np.linspace(0, 4, 41)
Y = 3 * np.exp(-0.5 * X)
MODELS = {
    "a*exp(-b*x)": lambda a, b: a * np.exp(-b * X),
    "b*exp(-a*x)": lambda a, b: b * np.exp(-a * X),
    "a*sqrt(b*x)": lambda a, b: a * np.sqrt(b * X),  # no value for b < 0, and no slope in b at 0
    "a*b*x": lambda a, b: a * b * X,  # level along a where b is 0
    "exp(a - b*x)": lambda a, b: np.exp(a - b * X),
    "a*exp(-a*x) + b^2": lambda a, b: a * np.exp(-a * X) + b**2,
}


def heights(model, a, b, **options):
    data = Dataset("rows", ("x",), "y", Values(np.column_stack([X, Y])))
    objective = objective_of(Fit(data, model, **options))
    plane = pair_plane(objective, (0, 1), np.zeros(2))
    return complete(Section(objective, plane, objective.whole).over(a, b))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("loss", "l1"), [("mse", 0), ("mse", 0.1), ("mae", 0)])
def test_a_grid_holds_the_loss_at_each_point(model, loss, l1):
    a, b = np.linspace(-2, 5, 8), np.linspace(-1, 2, 7)[:, None]
    with np.errstate(invalid="ignore"):
        errors = np.abs(MODELS[model](a[..., None], b[..., None]) - Y)
    expected = (errors ** (1 + (loss == "mse"))).mean(axis=-1) + l1 * (abs(a) + abs(b))
    np.testing.assert_allclose(heights(model, a, b[:, 0], loss=loss, l1=l1), expected, 1e-12, 1e-28)


def test_a_wide_view_keeps_the_digits_of_a_perfect_fit():
    a = np.array([-1e6, 3 - 1e-6, 3 + 2e-6, 1e6])
    (found,) = heights("a*exp(-b*x)", a, np.array([0.5]))
    np.testing.assert_allclose(found, (a - 3) ** 2 * np.exp(-X).mean(), 1e-7)


def test_a_vast_view_of_a_ratio_keeps_its_bend():
    shares = np.linspace(-2, 2, 5)
    (found,) = heights("a*x/(b + x)", 1e200 * shares, np.array([1e200]))
    np.testing.assert_allclose(found, ((shares[:, None] * X - Y) ** 2).mean(axis=1))
