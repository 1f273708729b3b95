"""Losses, models and curvature are held to their formulas, written out in NumPy."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from gdstudio.data.dataset import Dataset, Values
from gdstudio.errors import InputError
from gdstudio.problems.curvature import curvature_at, newton_step
from gdstudio.problems.generated import Curve
from gdstudio.problems.losses import LOSSES
from gdstudio.problems.models import ACTIVATIONS, model_of
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Fit, Interval, Split, Surface

X = np.random.default_rng(0).normal([3, -20], [2, 5], (12, 2))
Y = np.arange(12.0) % 2

DEFINITIONS = {
    "mse": lambda p, y: np.mean((p - y) ** 2),
    "half-mse": lambda p, y: np.mean((p - y) ** 2) / 2,
    "sse": lambda p, y: np.sum((p - y) ** 2),
    "half-sse": lambda p, y: np.sum((p - y) ** 2) / 2,
    "mae": lambda p, y: np.mean(abs(p - y)),
    "huber": lambda p, y: np.mean([e * e / 2 if e < 1 else e - 0.5 for e in abs(p - y)]),
    "log-loss": lambda p, y: -np.mean(np.log(np.where(y, 1, np.exp(-p)) / (1 + np.exp(-p)))),
}


def table(x, y=Y, inputs=None):
    rows = np.column_stack([x, y])
    return Dataset("rows", inputs or tuple("uvst"[: rows.shape[1] - 1]), "y", Values(rows))


def fitted(x, y=Y, **options):
    return objective_of(Fit(table(x, y), **options))


def somewhere(objective):
    return np.random.default_rng(1).normal(0, 0.1, len(objective.names))


@pytest.mark.parametrize("name", LOSSES)
def test_each_loss_and_its_gradient_follow_the_definition(name):
    def expected(point):
        return DEFINITIONS[name](X @ point[:2] + point[2], Y)

    point = np.array([0.4, 0.1, 0.7])
    loss, gradient = fitted(X, loss=name).slope(point)
    assert loss == pytest.approx(expected(point), rel=1e-12)
    differences = [(expected(point + h) - expected(point - h)) / 2e-6 for h in 1e-6 * np.eye(3)]
    assert_allclose(gradient, differences, rtol=1e-6)


def test_log_loss_stays_finite_when_sure_and_wrong():
    loss, gradient = fitted([1, -1], [0, 1], loss="log-loss").slope(np.array([1e4, 0]))
    assert (loss, gradient.tolist()) == (1e4, [1, 0])


@pytest.mark.parametrize("name", [name for name, loss in LOSSES.items() if loss.squared])
@given(
    rows=st.integers(1, 40) | st.sampled_from([4097, 9000]),
    inputs=st.integers(1, 4),
    offset=st.sampled_from([0, 2000]),
    twin=st.booleans(),
)
def test_a_few_rows_give_the_loss_gradient_and_hessian_of_all(name, rows, inputs, offset, twin):
    rng = np.random.default_rng(rows)
    x, y, point = rng.normal(offset, 3, (rows, inputs)), rng.normal(size=rows), rng.normal(size=5)
    x[:, -1] = x[:, 0] if twin else x[:, -1]
    objective, point = fitted(x, y, loss=name), point[: inputs + 1]
    design = np.column_stack([x, np.ones(rows)])
    error, weight = design @ point - y, DEFINITIONS[name](np.ones(rows), 0) / rows

    assert len(objective.whole[0]) <= 2 * (inputs + 1)
    loss, gradient = objective.slope(point)
    assert_allclose(loss, weight * error @ error, rtol=1e-9)
    assert_allclose(gradient, 2 * weight * design.T @ error, rtol=1e-9)
    assert_allclose(objective.hessian(point), 2 * weight * design.T @ design, rtol=1e-9)


def test_a_polynomial_has_rising_powers_and_then_the_intercept():
    objective = fitted(X[:, 0], model="poly:3")
    assert objective.names == ("w1", "w2", "w3", "b")
    assert objective.predict(np.array([1.0, 2, 3, 4]), np.array([[10.0]])) == [3214]


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_network_computes_what_its_parameters_names_say(activation):
    bend = {"tanh": np.tanh, "relu": lambda z: np.maximum(z, 0)}[activation]
    objective = fitted(X, model="net:3", activation=activation)
    point = somewhere(objective)
    p = dict(zip(objective.names, point, strict=True))
    expected = p["b2_1"] + sum(
        p[f"w2_{j}_1"] * bend(X @ [p[f"w1_1_{j}"], p[f"w1_2_{j}"]] + p[f"b1_{j}"]) for j in "123"
    )
    assert_allclose(objective.predict(point, X), expected)


def test_a_formula_takes_inputs_by_name_or_number_and_is_never_standardized():
    data = table(X, inputs=("floor area", "age"))
    objective = objective_of(Fit(data, "price = b10 floor area + b2 x2²", standardize=True))
    assert (objective.names, objective.scaling) == (("b2", "b10"), None)
    point = np.array([2.0, 3.0])
    residuals, jacobian = objective.jacobian(point, objective.whole)
    assert_allclose(jacobian, np.column_stack([X[:, 1] ** 2, X[:, 0]]))
    assert_allclose(residuals, jacobian @ point - Y)


@pytest.mark.parametrize(
    ("text", "inputs", "words"),
    [
        ("a*kx+b", ("km",), "uses no input"),
        ("2x", ("km",), "no parameter"),
        ("a x", ("km", "stops"), "any input"),
        ("a x^2 + bx + c", ("km",), r"b\*x"),
        ("a x1 + b x2", ("km",), "has 1 input"),
        ("a km + b Stops", ("km", "stops"), "called stops"),
        ("(y - a x)²", ("km",), "only the prediction"),
        ("a x[0]", ("x",), "no index"),
        ("poly:21", ("km",), "1 to 20"),
        ("poly:2", ("km", "stops"), "one input"),
        ("net:8,0", ("km",), "widths"),
        ("net:40,40", ("km",), "1,761 parameters"),
        ("linear:2", ("km",), "no size"),
    ],
)
def test_a_model_that_cannot_be_what_was_meant_is_refused(text, inputs, words):
    with pytest.raises(InputError, match=words):
        model_of(text, inputs)


@pytest.mark.parametrize(
    ("x", "options"),
    [
        (X[:, 0], {}),
        (X, {}),
        (X[:, 0], {"model": "poly:4"}),
        (X, {"model": "logistic", "loss": "log-loss"}),
        (X, {"model": "net:3,2"}),
    ],
)
@pytest.mark.parametrize("constant", [False, True])
def test_standardized_parameters_convert_to_ones_that_predict_alike(x, options, constant):
    x = x.reshape(12, -1).copy()
    x[:, 0] = 0.1 if constant else x[:, 0]
    raw, scaled = (fitted(x, standardize=on, **options) for on in (False, True))
    point, unseen = somewhere(raw), x + 1
    own = scaled.to_own(point)
    assert_allclose(scaled.predict(point, unseen), raw.predict(own, unseen), rtol=1e-9)
    assert_allclose(scaled.loss(point), raw.loss(own), rtol=1e-9)
    assert_allclose(scaled.to_trained(own), point, rtol=1e-9)


@pytest.mark.parametrize("holdout", [Split(0.3, 4), Interval(10, 20, 7), table([50, 90], [1, 2])])
def test_held_out_rows_are_scaled_by_the_training_rows_alone_and_carry_no_penalty(holdout):
    objective = objective_of(Fit(Curve(count=20), standardize=True, holdout=holdout, l2=5))
    seen, held = objective.data.x[:, 0], objective.held_out
    z = (held.x[:, 0] - seen.mean()) / seen.std()
    expected = np.mean((3 * z + 40 - held.y) ** 2)
    assert objective.held_out_loss(np.array([3.0, 40.0])) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("share", "count"), [(0.25, 3), (0.001, 1), (0.999, 11)])
def test_a_split_puts_each_row_on_one_side_and_leaves_neither_empty(share, count):
    objective = fitted(X, np.arange(12), holdout=Split(share))
    assert len(objective.held_out.y) == count
    assert sorted([*objective.data.y, *objective.held_out.y]) == list(range(12))


@pytest.mark.parametrize("model", ["linear", "net:3", "w1 u + w2 v^2"])
def test_penalties_act_on_weights_and_spare_biases(model):
    plain, penalized = fitted(X, model=model), fitted(X, model=model, l1=0.3, l2=2)
    point = somewhere(plain)
    w = point * [name.startswith("w") for name in plain.names]
    loss, gradient = plain.slope(point)
    assert_allclose(penalized.loss(point), loss + 0.3 * abs(w).sum() + 2 * w @ w)
    assert_allclose(penalized.slope(point)[1], gradient + 0.3 * np.sign(w) + 4 * w)


@pytest.mark.parametrize("x", [[2, 5, 8, 12], range(2000, 2021), range(10**6, 10**6 + 9)])
def test_the_curvature_of_a_line_follows_from_the_moments_of_x(x):
    # The Hessian is 2·[[mean x², mean x], [mean x, 1]], here in exact fractions.
    mean, square = (Fraction(sum(value**power for value in x), len(x)) for power in (1, 2))
    half_trace, determinant = square + 1, 4 * (square - mean**2)
    high = half_trace + math.sqrt(half_trace**2 - determinant)
    curvature = curvature_at(fitted(x, np.ones(len(x))), np.zeros(2))
    assert_allclose(curvature.eigenvalues, [determinant / high, high], rtol=1e-8)
    assert curvature.condition_number == pytest.approx(high**2 / determinant)
    assert curvature.max_stable_rate == pytest.approx(2 / high)


def test_twin_columns_leave_a_direction_exactly_flat():
    curvature = curvature_at(fitted(X[:, [0, 0]]), np.zeros(3))
    assert (curvature.eigenvalues[0], curvature.condition_number) == (0, np.inf)
    assert_allclose(abs(curvature.directions[:, 0]), [0.5**0.5, 0.5**0.5, 0], atol=1e-12)


def test_the_curvature_of_log_loss_weighs_rows_by_their_doubt():
    objective = fitted(X, model="logistic", loss="log-loss")
    point, design = somewhere(objective), np.column_stack([X, np.ones(12)])
    p = 1 / (1 + np.exp(-design @ point))
    expected = np.linalg.eigvalsh(design.T * (p * (1 - p)) @ design / 12)
    assert_allclose(curvature_at(objective, point).eigenvalues, expected, rtol=1e-9)


def test_a_cusp_has_no_curvature():
    assert curvature_at(objective_of(Surface("√|x|")), np.zeros(1)) is None


def test_newtons_step_reaches_the_bottom_of_a_bowl_and_finds_none_on_a_saddle():
    step, drop = newton_step(np.diag([2e-20, 8e20]), np.array([2e-10, 8e10]))
    assert_allclose([*step, drop], [-1e10, -1e-10, 5])
    assert_array_equal(newton_step(np.diag([2.0, -2.0]), np.ones(2))[1], np.inf)


@pytest.mark.parametrize(
    "name",
    [
        "mu",
        "tau",
        "Vmax",
        "Km",
        "x0",
        "x1",
        "x2",
        "y0",
        "ab",
        "kd",
        "ke",
        "ka",
        "kt",
        "dx",
        "lambda",
        "w0",
        "E",
        "Ea",
        "X",
        "cost",
        "xmax",
    ],
)
@pytest.mark.parametrize("column", ["x", "t", "km"])
def test_a_name_that_could_be_split_into_others_is_still_a_parameter(name, column):
    model = model_of(f"a + b + k + m + u + d*exp(-{column}/{name})", (column,))
    assert set(model.names) == {*"abkmud", name}


def test_e_is_a_parameter_after_c_and_d_unless_it_is_an_exponential():
    assert model_of("d + (a - d)/(1 + (x/c)^b)^e", ("x",)).names == tuple("abcde")
    assert model_of("a e^(b x) + c x + d", ("x",)).names == tuple("abcd")
