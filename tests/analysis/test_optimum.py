import gc
import weakref
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdstudio.analysis.optimum import default_start, find_optimum
from gdstudio.data.dataset import Dataset, Values
from gdstudio.problems.fitting import fit_objective
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Fit, Surface
from gdstudio.problems.surfaces import GALLERY
from gdstudio.problems.terrain import surface_objective
from gdstudio.training.descent import Descent
from gdstudio.training.settings import Training
from gdstudio.work import complete

seeds = st.integers(0, 2**32)
either_space = pytest.mark.parametrize("standardize", [False, True])


def finish(work):
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value


def table(x, y):
    rows = np.column_stack([x, y])
    return Dataset("test", tuple(f"x{i}" for i in range(1, rows.shape[1])), "y", Values(rows))


def optimum(problem, start=None):
    objective = objective_of(problem)
    start = finish(default_start(objective, 0)) if start is None else np.array(start, dtype=float)
    return finish(find_optimum(objective, start))


def with_ones(x):
    return np.column_stack([x, np.ones(len(x))])


def unexplained(jacobian, size):
    """Noise at right angles to the Jacobian, so that the true parameters are still the best."""
    noise, basis = np.random.default_rng(0).normal(0, size, len(jacobian)), np.linalg.qr(jacobian).Q
    return noise - basis @ (basis.T @ noise)


@given(seeds, st.booleans(), st.sampled_from([6, 50, 9000]))
def test_least_squares_and_its_errors_follow_the_normal_equations(seed, standardize, rows):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(3, 2, (rows, 2)), rng.normal(size=rows)
    inverse = np.linalg.inv(with_ones(x).T @ with_ones(x))
    best = inverse @ with_ones(x).T @ y
    squares = ((with_ones(x) @ best - y) ** 2).sum()
    found = optimum(Fit(table(x, y), standardize=standardize))
    assert (found.exact, found.unique) == (True, True)
    assert found.own == pytest.approx(best)
    assert found.loss == pytest.approx(squares / rows)
    assert found.errors == pytest.approx(np.sqrt(inverse.diagonal() * squares / (rows - 3)))


@either_space
@pytest.mark.parametrize("model", ["poly:8", "+".join(f"b{k}*x^{k}" for k in range(1, 9)) + "+c"])
def test_a_badly_conditioned_polynomial_keeps_six_digits(model, standardize):
    x = np.arange(-12.0, 21.0)  # whole numbers, so the data is exact
    found = optimum(Fit(table(x, sum(x**k for k in range(9))), model, standardize=standardize))
    assert found.exact
    assert found.own == pytest.approx(np.ones(9), rel=1e-6)


@either_space
@pytest.mark.parametrize(("loss", "weight"), [("mse", 1 / 30), ("half-sse", 1 / 2)])
def test_ridge_penalizes_the_weights_as_trained(loss, weight, standardize):
    rng = np.random.default_rng(1)
    x, y = rng.normal(5, [1, 30], (30, 2)), rng.normal(size=30)
    design = with_ones((x - x.mean(axis=0)) / x.std(axis=0) if standardize else x)
    matrix = weight * design.T @ design + np.diag([0.4, 0.4, 0])
    found = optimum(Fit(table(x, y), loss=loss, standardize=standardize, l2=0.4))
    assert found.point == pytest.approx(np.linalg.solve(matrix, weight * design.T @ y))
    assert found.errors is None


@either_space
@pytest.mark.parametrize(
    ("x", "y"), [([2], [3]), ([0.1] * 3, [1, 2, 4]), ([[1, 100], [2, 200], [4, 400]], [3, 5, 8])]
)
def test_without_a_unique_line_it_gives_the_one_that_descent_reaches(x, y, standardize):
    fit = Fit(table(x, y), standardize=standardize)
    found = optimum(fit)
    assert (found.unique, found.errors) == (False, None)
    assert found.point == pytest.approx(np.linalg.pinv(with_ones(objective_of(fit).x)) @ y)


@settings(max_examples=10)
@given(seeds, st.integers(-6, 6))
def test_absolute_error_matches_the_best_line_through_two_rows(seed, power):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(10, 3, 12), rng.standard_t(2, 12) * 10.0**power
    lines = [np.polyfit(x[[*pair]], y[[*pair]], 1) for pair in combinations(range(12), 2)]
    best = min(np.abs(np.polyval(line, x) - y).mean() for line in lines)
    assert optimum(Fit(table(x, y), loss="mae")).loss == pytest.approx(best, rel=1e-7, abs=0)


def test_l1_shrinks_uncorrelated_weights_and_zeroes_the_small_ones():
    x = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    found = optimum(Fit(table(x, x @ [3, 0.2] + 5), l1=1.0))
    assert found.own == pytest.approx([3 - 1 / 2, 0, 5], abs=1e-7)
    assert found.own[1] == 0


@pytest.mark.parametrize("size", [0.1, 3, 1e5])
def test_huber_balances_the_clipped_residuals(size):
    x, y = np.arange(15.0), size * np.random.default_rng(2).standard_t(2, 15)
    found = optimum(Fit(table(x, y), loss="huber"))
    pulls = np.clip(with_ones(x) @ found.own - y, -1, 1)
    assert pulls @ with_ones(x) == pytest.approx([0, 0], abs=1e-6)


@either_space
def test_logistic_regression_gives_each_groups_log_odds(standardize):
    data = table([0, 0, 0, 1, 1, 1, 1], [0, 0, 1, 0, 1, 1, 1])
    found = optimum(Fit(data, "logistic", "log-loss", standardize))
    assert found.own == pytest.approx([np.log(3) - np.log(1 / 2), np.log(1 / 2)], rel=1e-10)


@either_space
@pytest.mark.parametrize(
    ("x", "y"), [([-2, -1, 1, 2], [0, 0, 1, 1]), ([1, 2, 2, 3], [0, 0, 1, 1]), ([1, 2], [1, 1])]
)
def test_separable_classes_have_no_optimum(x, y, standardize):
    assert optimum(Fit(table(x, y), "logistic", "log-loss", standardize)) is None


def test_a_penalty_gives_separable_classes_an_optimum():
    # The loss is log(1 + exp(-w)) + 0.1|w|, whose slope is zero where 1 / (1 + exp(w)) = 0.1.
    found = optimum(Fit(table([-1, 1], [0, 1]), "logistic", "log-loss", l1=0.1))
    assert found.own == pytest.approx([np.log(9), 0], abs=1e-6)


def test_collinear_classes_have_an_optimum_that_is_not_unique():
    data = table([[1, 2], [2, 4], [3, 6], [4, 8]], [0, 1, 0, 1])
    assert not optimum(Fit(data, "logistic", "log-loss", standardize=True)).unique


def test_a_network_has_no_reference():
    assert optimum(Fit(table([1, 2, 3], [1, 4, 9]), "net:4")) is None


def test_a_formula_is_fitted_to_nine_digits_from_a_start_on_a_plateau():
    x = np.linspace(100, 800, 15)
    jacobian = np.column_stack([1 - np.exp(-0.005 * x), 10 * x * np.exp(-0.005 * x)])
    noise = unexplained(jacobian, 0.2)
    found = optimum(Fit(table(x, 10 * jacobian[:, 0] + noise), "a*(1 - exp(-k*x))"), [1, 1])
    variances = np.linalg.inv(jacobian.T @ jacobian).diagonal() * (noise @ noise) / 13
    assert (found.exact, found.unique) == (False, True)
    assert found.own == pytest.approx([10, 0.005], rel=1e-9)
    assert found.errors == pytest.approx(np.sqrt(variances))


def test_among_tied_fits_the_start_decides():
    x = np.linspace(0, 4, 25)
    fit = Fit(table(x, np.exp(-x) + 2 * np.exp(-4 * x)), "a*exp(-j*x) + b*exp(-k*x)")
    objective = objective_of(fit)
    for start, best in [([1, 1, 0.5, 6], [1, 2, 1, 4]), ([1, 1, 6, 0.5], [2, 1, 4, 1])]:
        assert finish(find_optimum(objective, np.array(start))).own == pytest.approx(best)


def test_absolute_error_lets_a_formula_ignore_an_outlier():
    x = np.linspace(0, 5, 20)
    y = 3 * np.exp(-x / 1.5) + 5 * (x == x[7])
    assert optimum(Fit(table(x, y), "A*exp(-x/tau)", "mae")).own == pytest.approx([3, 1.5])


def test_a_redundant_parameter_makes_the_fit_not_unique():
    found = optimum(Fit(table([1, 2, 3], [2, 5, 6]), "a*b*x"))
    assert (found.unique, found.errors) == (False, None)
    assert found.own.prod() == pytest.approx(30 / 14)


@pytest.mark.parametrize("model", ["V*x/(K + x)", "a*log(-x)", "sqrt(-1 - a^2*x)"])
def test_a_formula_that_never_reaches_its_best_has_no_optimum(model):
    assert optimum(Fit(table([1, 2, 3, 4], [2, 4, 6, 8]), model)) is None


@pytest.mark.parametrize(("wide", "high"), [(1e-4, 1e5), (3600, 1e-3)])
@pytest.mark.parametrize(
    ("model", "curve"),
    [
        ("A*exp(-x/tau) + c", lambda u: 65 * np.exp(-4 * u) + 21),
        ("K/(1 + exp(-r*(x - m)))", lambda u: 1 / (1 + np.exp(-12 * (u - 0.6)))),
        ("a*exp(-(x - m)^2/(2*s^2))", lambda u: np.exp(-((u - 0.3) ** 2) / 0.005)),
        ("V*x/(K + x)", lambda u: u / (0.1 + u)),
        ("a*x^k", lambda u: u**1.7),
        ("A*exp(-x/tau)*sin(w*x + p)", lambda u: np.exp(-2 * u) * np.sin(40 * u + 1)),
    ],
)
def test_everyday_models_are_fitted_from_the_default_start_in_any_units(model, curve, wide, high):
    u = np.linspace(0.01, 1, 80)
    objective = objective_of(Fit(table(wide * u, high * curve(u)), model))
    start = finish(default_start(objective, 0))
    path = complete(
        Descent(objective, Training("levenberg-marquardt"), start, np.ones_like(start)).run()
    )
    assert path.loss[-1] < 1e-12 * np.var(high * curve(u))


def test_many_rows_are_all_used_and_the_start_is_rounded():
    t = np.linspace(0, 3600, 50_000)
    decay = np.exp(-t / 912.3)
    y = 65.43 * decay + 21.09 + unexplained(with_ones(np.column_stack([decay, t * decay])), 0.5)
    objective = objective_of(Fit(table(t, y), "A*exp(-x/tau) + c"))
    start = finish(default_start(objective, 0))
    assert start.tolist() == [65, 21, 910]
    assert finish(find_optimum(objective, start)).own == pytest.approx([65.43, 21.09, 912.3])


@pytest.mark.parametrize("name", GALLERY)
def test_a_gallery_surface_gives_the_known_minimum_near_the_start(name):
    for minimum in GALLERY[name].minima:
        found = optimum(Surface(name), np.add(minimum, 0.3))
        assert (found.exact, tuple(found.point)) == (True, minimum)
        assert len(found.twins) == len(GALLERY[name].minima) - 1


@pytest.mark.parametrize(
    ("formula", "best"),
    [
        ("(x - 1)^2 + 1e-20(y - 3)^2", [1, 3]),
        ("x^4", [0]),
        ("(x - 1)^4 + y^2 + 1", [1, 0]),
        ("abs(x - y) + 0.3abs(x + y - 2)", [1, 1]),
        ("x log(x) + y^2", [1 / np.e, 0]),
        ("x^2 exp(-x)", [0]),
        ("x^4/4 - 1.625x^2 + 1.5x", [-2]),  # the start leads to the shallow minimum at 1.5
        ("20 + x^2 - 10cos(2pi x) + y^2 - 10cos(2pi y)", [0, 0]),
    ],
)
def test_a_typed_surface_gives_its_lowest_minimum(formula, best):
    found = optimum(Surface(formula))
    assert (found.unique, found.twins) == (True, ())
    assert found.point == pytest.approx(best, abs=1e-7)


def test_a_typed_surface_lists_its_twins_after_the_one_reached():
    objective = objective_of(Surface("(x^2 - 2)^2 + y^2"))
    for side in (1, -1):
        found = finish(find_optimum(objective, np.array([0.5 * side, 1])))
        both = np.array([[side * 2**0.5, 0], [-side * 2**0.5, 0]])
        assert np.array([found.point, *found.twins]) == pytest.approx(both)


@pytest.mark.parametrize(
    "formula", ["(x + y - 1)^2", "(x^2 + y^2 - 1)^2", "(x y - 1)^2", "relu(x) + y^2"]
)
def test_a_level_valley_floor_is_a_minimum_that_is_not_unique(formula):
    found = optimum(Surface(formula))
    assert not found.unique
    assert found.loss == pytest.approx(0, abs=1e-20)


@pytest.mark.parametrize(
    "formula",
    [
        *["x^2 - y^2", "x^2 + y", "x^3", "x^3 - 3x", "x sin(x)", "log(x - 1)", "tan(x)"],
        *["1 + exp(x) + y^2", "exp(-x^2)", "1/(1 + x^2)", "tanh(x)", "x^2 + (x y - 1)^2"],
    ],
)
def test_a_surface_that_falls_for_ever_or_only_levels_off_has_no_optimum(formula):
    assert optimum(Surface(formula)) is None


def test_a_second_start_reuses_the_search_without_keeping_the_objective_alive():
    objective = fit_objective(Fit(table([1, 2, 3, 4], [3, 5, 9, 20]), "a*exp(k*x)"))
    first, second = (len(list(find_optimum(objective, np.ones(2)))) for _ in range(2))
    assert second < first / 5
    alive = weakref.ref(objective)
    del objective
    gc.collect()
    assert alive() is None


def test_pausing_leaves_numpys_warnings_on_and_cancelling_changes_nothing():
    before, objective = np.geterr(), surface_objective(Surface("sin(3x) + x^2/9"))
    cancelled = find_optimum(objective, np.ones(1))
    for _ in range(20):
        next(cancelled)
        assert np.geterr() == before
    cancelled.close()
    resumed = finish(find_optimum(objective, np.ones(1)))
    assert resumed.point == optimum(Surface("sin(3x) + x^2/9"), [1]).point
