import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdstudio.data.dataset import Dataset, Values
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Fit, Surface
from gdstudio.training.descent import Descent
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.probe import Probe
from gdstudio.training.settings import Training
from gdstudio.work import complete

SEARCHES = [name for name, optimizer in OPTIMIZERS.items() if optimizer.search]
every_search = pytest.mark.parametrize("name", SEARCHES)

X = np.linspace(0, 3, 20)
Y = 2 * X + 1 + np.random.default_rng(0).normal(0, 0.3, 20)
LINE = Dataset("line", ("x",), "y", Values(np.column_stack([X, Y])))
DESIGN = np.column_stack([X, np.ones(20)])


def run(problem, name, start, **training):
    start = np.array(start, dtype=float)
    training = Training(optimizer=name, **training)
    return complete(Descent(objective_of(problem), training, start, np.ones_like(start)).run())


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("newton", 30),
        ("levenberg-marquardt", 40),
        ("bfgs", 60),
        ("barzilai-borwein", 300),
        ("line-search", 20_000),
    ],
)
def test_it_reaches_the_end_of_rosenbrocks_valley(name, steps):
    path = run(Surface("rosenbrock"), name, [-1.2, 1], steps=steps)
    assert path.ending == "tolerance"
    assert path.params[-1] == pytest.approx([1, 1], rel=1e-5)


@every_search
@pytest.mark.parametrize("factor", ["2^30*", "2^(-30)*"])
def test_its_path_does_not_depend_on_the_scale_of_the_loss(name, factor):
    valley = "((1 - x)^2 + 100(y - x^2)^2)"
    plain, scaled = (run(Surface(f), name, [-1.2, 1], steps=12) for f in (valley, factor + valley))
    assert scaled.params == pytest.approx(plain.params, rel=1e-9)


@every_search
def test_it_stays_inside_the_formulas_domain(name):
    path = run(Surface("x log(x) + y^2"), name, [30, 1])
    assert (path.params[:, 0] > 0).all()
    assert path.params[-1] == pytest.approx([1 / np.e, 0], abs=1e-5)


@every_search
def test_it_moves_away_from_a_nearby_saddle(name):
    assert run(Surface("saddle"), name, [-1, 0.01]).loss[-1] == pytest.approx(-1)


@every_search
def test_it_gives_up_quickly_where_nothing_is_better(name):
    objective, best = objective_of(Fit(LINE)), np.linalg.lstsq(DESIGN, Y)[0]
    probe = Probe(objective, objective.whole)
    with np.errstate(all="ignore"):
        theta, _ = OPTIMIZERS[name].search(probe, best, *probe.slope(best), None)
    assert (theta == best).all()
    assert probe.evaluations < 20


@every_search
def test_it_stays_finite_on_single_rows_which_leave_a_direction_flat(name):
    assert np.isfinite(run(Fit(LINE), name, [-20, 30], batch=1, steps=100).loss).all()


@every_search
def test_it_lowers_the_loss_on_mini_batches(name):
    path = run(Fit(LINE), name, [-20, 30], batch=7, steps=100)
    assert np.median(path.loss[50:]) < path.loss[0] / 50


@every_search
@pytest.mark.parametrize(
    "fit", [Fit(LINE, loss="mae"), Fit(LINE, loss="huber", l1=0.1), Fit(LINE, "net:3", l2=1e-3)]
)
def test_it_runs_on_kinks_and_networks(name, fit):
    path = run(fit, name, objective_of(fit).initial(0), steps=30)
    assert path.loss[-1] < path.loss[0] / 5


@settings(max_examples=25)
@given(
    st.sampled_from([name for name in SEARCHES if name != "barzilai-borwein"]),
    st.sampled_from(["himmelblau", "beale", "rastrigin", "ackley", "plateau"]),
    st.tuples(st.floats(-5, 5), st.floats(-5, 5)),
)
def test_the_monotone_searches_never_go_uphill(name, surface, start):
    assert (np.diff(run(Surface(surface), name, start, steps=15).loss) <= 0).all()


def test_newton_solves_a_bowl_in_one_step():
    path = run(Surface("bowl", stretch=1e4), "newton", [-4, 1.5], steps=1)
    assert path.params[1] == pytest.approx([0, 0], abs=1e-10)


def test_barzilai_borwein_takes_its_rate_from_the_last_move():
    hessian = np.diag([1.0, 3.0])
    first, second, third = run(Surface("(x^2 + 3y^2)/2"), "barzilai-borwein", [2, 1]).params[:3]
    move = second - first
    assert third == pytest.approx(second - move @ move / (move @ hessian @ move) * hessian @ second)


def test_bfgs_steps_along_the_textbook_direction():
    hessian = np.diag([1.0, 3.0])
    first, second, third = run(Surface("(x^2 + 3y^2)/2"), "bfgs", [2, 1]).params[:3]
    s = second - first
    y = hessian @ s
    v = np.eye(2) - np.outer(s, y) / (s @ y)  # Nocedal and Wright's form of the update
    inverse = v @ v.T * (s @ y) / (y @ y) + np.outer(s, s) / (s @ y)
    assert third == pytest.approx(second - inverse @ hessian @ second)


@pytest.mark.parametrize(("loss", "weight"), [("mse", 1 / 20), ("half-sse", 1 / 2)])
@pytest.mark.parametrize("l2", [0.0, 0.7])
def test_levenberg_marquardt_solves_the_damped_normal_equations(loss, weight, l2):
    matrix = weight * DESIGN.T @ DESIGN + np.diag([l2, 0])
    step = np.linalg.solve(matrix + 1e-3 * np.diag(matrix.diagonal()), weight * DESIGN.T @ Y)
    path = run(Fit(LINE, loss=loss, l2=l2), "levenberg-marquardt", [0, 0], steps=1)
    assert path.params[1] == pytest.approx(step, rel=1e-10)


def test_levenberg_marquardt_fits_parameters_of_very_different_sizes():
    x = np.linspace(80, 760, 14)
    data = Dataset("d", ("x",), "y", Values(np.column_stack([x, 240 * (1 - np.exp(-5.5e-4 * x))])))
    path = run(Fit(data, "a*(1 - exp(-k*x))"), "levenberg-marquardt", [500, 1e-4], steps=40)
    assert path.params[-1] == pytest.approx([240, 5.5e-4], rel=1e-6)
