"""The loop is held to the lessons' published numbers, and to loops written out in NumPy."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gdstudio.data.dataset import Dataset, Values
from gdstudio.problems.generated import Curve
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Fit, Interval, Surface
from gdstudio.training.batches import Batches
from gdstudio.training.descent import Descent
from gdstudio.training.settings import Training
from gdstudio.work import complete

RIDES = np.array([[2, 11], [5, 21], [8, 28], [12, 42]])
BEST_LINE, BEST_LOSS = np.array([222, 363]) / 73, 48.5 / 73  # from the normal equations
YEAR, TEN_POINTS = (
    np.loadtxt(Path(__file__).with_name(name), delimiter=",", skiprows=1)
    for name in ("year-of-rides.csv", "ten-points.csv")
)


def table(rows):
    return Dataset("rows", ("x",), "y", Values(rows))


def descent(problem, rate, start=(0, 0), **options):
    start = np.array(start, dtype=float)
    rates = np.full(start.shape, rate, dtype=float)
    return Descent(objective_of(problem), Training(**options), start, rates)


def run(problem, rate, start=(0, 0), **options):
    return complete(descent(problem, rate, start, **options).run())


def shuffled(rows, size, seed, epochs):
    rng = np.random.default_rng(seed)
    orders = [rng.permutation(rows) for _ in range(epochs)]
    return [order[at : at + size] for order in orders for at in range(0, rows, size)]


def first_within_one_percent(trajectory):
    return next(iter(np.flatnonzero(trajectory.loss < 1.01 * BEST_LOSS)), None)


@pytest.mark.parametrize(
    ("rate", "line", "loss", "first"),
    [
        (0.001, [3.250749132323598, 3.1393960827460656], 1.4407740552472128, None),
        (0.01, [3.041151762117785, 4.972114197865398], 0.6643836167830951, 721),
        (0.016, [3.0410961174607882, 4.972600754403715], 0.6643835616447469, 450),
        (0.017, [-1.74513465609766e35, -1.9958095658877624e34], 1.851874006016266e72, None),
    ],
)
def test_four_rates_on_the_raw_rides(rate, line, loss, first):
    found = run(Fit(table(RIDES)), rate, steps=2000, tolerance=0)
    assert (found.steps, found.ending, first_within_one_percent(found)) == (2000, "limit", first)
    assert_allclose([*found.params[-1], found.loss[-1]], [*line, loss], rtol=1e-9)


@pytest.mark.parametrize(("rate", "first"), [(0.1, 27), (0.5, 1), (0.9, 27)])
def test_standardized_rides_shrink_their_error_by_one_minus_twice_the_rate(rate, first):
    found = run(Fit(table(RIDES), standardize=True), rate, steps=30, tolerance=0)
    assert_allclose(found.own_params, np.outer(1 - (1 - 2 * rate) ** np.arange(31), BEST_LINE))
    assert first_within_one_percent(found) == first


@pytest.mark.parametrize(
    ("batch", "steps", "loss"),
    [(240, 10, 124.33416118009032), (16, 150, 1.9963487366729915), (1, 2400, 2.51607331367449)],
)
def test_ten_epochs_on_a_year_of_rides(batch, steps, loss):
    found = run(Fit(table(YEAR), standardize=True), 0.05, batch=batch, steps=steps, tolerance=0)
    assert found.loss[-1] == pytest.approx(loss, rel=1e-9)
    assert found.positions("epoch")[-1] == 10


@pytest.mark.parametrize(
    ("start", "steps", "line", "worst"),
    [
        ((-7, 10), 38, [1.8339054340862357, 50.10419940240085], 3.2176919158744397),
        ((8, 95), 37, [1.8339054786439686, 50.104200668999546], 3.2176897581210824),
        ((2.1, 48), 31, [1.833905478560242, 50.10419949831962], 3.217690930475527),
    ],
)
def test_two_rates_with_resting_parameters(start, steps, line, worst):
    fit = Fit(table(TEN_POINTS), loss="half-sse")
    found = run(fit, [0.001, 0.05], start, tolerance=1e-5, freeze=True, steps=1000)
    assert (found.steps, found.ending) == (steps, "tolerance")
    assert_allclose(found.params[-1], line, rtol=1e-11)
    assert 90 - found.params[-1] @ [20, 1] == pytest.approx(worst)


def test_the_default_curve_is_the_ten_points_of_the_lesson():
    assert_allclose(Curve().dataset().rows.array, TEN_POINTS, rtol=0, atol=0.0005)


def test_the_held_out_loss_is_recorded_at_every_step():
    found = run(Fit(Curve(), holdout=Interval(10, 20, 5)), 0.01, steps=300)
    x, (w, b) = np.linspace(10, 20, 5), found.params.T[..., None]
    assert_allclose(found.held_out_loss, ((w * x + b - (2 * x + 50)) ** 2).mean(axis=1))


@pytest.mark.parametrize(("loss", "total"), [("mse", np.mean), ("sse", np.sum)])
@pytest.mark.parametrize("size", [7, 100, 239, 1000])
def test_mini_batches_equal_a_plain_loop(size, loss, total):
    (x, y), w, b, expected = YEAR.T, 0.0, 0.0, []
    batches = shuffled(240, size, seed=5, epochs=75)  # more epochs than one block holds
    for rows in [*batches, slice(None)]:
        expected.append([w, b, total((w * x + b - y) ** 2)])
        error = w * x[rows] + b - y[rows]
        w, b = w - 1e-5 * total(2 * error * x[rows]), b - 1e-5 * total(2 * error)
    fit = Fit(table(YEAR), loss=loss)
    found = run(fit, 1e-5, batch=size, seed=5, steps=len(batches), tolerance=0)
    assert_allclose(np.column_stack([found.params, found.loss]), expected, rtol=1e-9)


@pytest.mark.parametrize(("rows", "size", "epochs"), [(240, 100, 220), (20_000, 7000, 4)])
def test_the_rows_of_any_step_can_be_asked_for_out_of_order(rows, size, epochs):
    objective = objective_of(Fit(Curve(count=rows)))
    batches, expected = Batches(objective, size, seed=3), shuffled(rows, size, 3, epochs)
    assert len(expected) > 3 * batches.per_block
    for step in np.random.default_rng(0).permutation(len(expected)):
        assert_array_equal(batches.rows_at(step), expected[step])
        assert_array_equal(batches.at(step)[1], objective.data.y[expected[step]])


def test_a_full_batch_holds_every_row_and_a_surface_none():
    assert Batches(objective_of(Fit(table(RIDES))), None, 0).rows_at(9).tolist() == [0, 1, 2, 3]
    assert Batches(objective_of(Surface("bowl", noise=1)), 5, 0).rows_at(9).tolist() == []


def test_the_plateau_schedule_counts_its_patience_in_epochs():
    # The absolute error's gradient is 1 here, and at this distance it never gains 1 part in 10,000.
    fit = Fit(table([[0, 1e9]] * 6), loss="mae")
    options = {"schedule": "plateau", "settings": {"patience": 1, "factor": 0.5}}
    found = run(fit, 1, batch=2, steps=15, tolerance=0, **options)
    assert_allclose(np.diff(found.params[:, 1]), [1] * 8 + [0.5] * 6 + [0.25])


@pytest.mark.parametrize(
    ("rate", "options", "steps", "ending"),
    [
        (0.25, {"steps": 0}, 0, "limit"),
        (0.25, {"steps": 5}, 5, "limit"),
        (0.25, {"tolerance": 3}, 0, "tolerance"),
        (0.25, {"tolerance": 2**-9}, 11, "tolerance"),  # the gradient is 2 × 0.5^step
        (0.25, {"tolerance": 2**-9, "steps": 11}, 11, "tolerance"),
        (0.5, {"tolerance": 0, "steps": 9000}, 9000, "limit"),
        (0.5, {}, 1, "tolerance"),
        (1.5, {}, 512, "overflow"),  # the loss is 4^step, and floats end below 2^1024
    ],
)
def test_each_way_of_ending_on_a_parabola(rate, options, steps, ending):
    found = run(Surface("x²"), rate, [1], **options)
    assert (found.steps, found.ending) == (steps, ending)
    assert_allclose(found.gradient_size, 2 * abs(1 - 2 * rate) ** np.arange(steps + 1))


def test_a_run_ends_where_it_leaves_the_domain():
    found = run(Surface("ln(x)"), 2, [1])
    assert (found.params.tolist(), found.ending) == ([[1], [-1]], "overflow")


@pytest.mark.parametrize("x_unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("y_unit", [1e-9, 1e-3, 1e3, 1e9])
def test_the_default_rule_stops_at_the_same_step_in_any_units(x_unit, y_unit):
    plain = run(Fit(table(RIDES)), 0.01)
    units = np.array([y_unit / x_unit, y_unit])
    found = run(Fit(table(RIDES * [x_unit, y_unit])), [0.01 / x_unit**2, 0.01])
    assert (found.steps, found.ending) == (plain.steps, "tolerance")
    assert_allclose(found.params[-1] / units, BEST_LINE, rtol=1e-6)


def test_the_default_rule_is_not_fooled_by_the_flat_loss_of_years():
    years = np.arange(2000, 2021)
    found = run(Fit(table(np.column_stack([years, 2 * (years - 2008)]))), 1e-7)
    assert found.loss[-1] == pytest.approx(found.loss[-2], rel=1e-9)
    assert found.params[-1, 0] < 0.01  # the answer is 2
    assert found.ending == "limit"


def test_the_default_rule_does_not_take_a_saddle_for_a_minimum():
    found = run(Surface("saddle"), 0.1, [1, 1e-30])
    assert_allclose(found.params[-1], [0, 2**0.5], atol=1e-6)


def test_a_snapshot_never_changes_as_the_run_goes_on():
    going, seen = descent(Fit(table(YEAR)), 1e-4, batch=16, steps=3000), []
    while not going.ending:
        going.advance()
        now = going.trajectory
        seen.append((now, now.params.copy(), now.loss.copy()))
    assert [snapshot.ending for snapshot, *_ in seen] == [""] * (len(seen) - 1) + ["limit"]
    assert len(seen) > 2
    for snapshot, params, loss in seen:
        assert_array_equal(snapshot.params, params)
        assert_array_equal(snapshot.loss, loss)


@pytest.mark.parametrize("seed", [0, 7])
def test_gradient_noise_comes_from_the_seed_and_stays_out_of_the_loss(seed):
    steps = 9000  # more than one block holds
    found = run(Surface("x² + y²", noise=0.3), 0.5, seed=seed, steps=steps, tolerance=0)
    noise = np.random.default_rng(seed).normal(0, 0.3, (steps, 2))
    assert_allclose(found.params[1:], -noise / 2, atol=1e-14)  # this rate forgets the last point
    assert_allclose(found.loss, (found.params**2).sum(axis=1))
