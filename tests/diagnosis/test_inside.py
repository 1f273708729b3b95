"""The numbers inside a step, against the recorded run and against sums done by hand."""

import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from gdstudio.diagnosis.inside import graph, words
from gdstudio.diagnosis.inside.maths import numeral, plain, symbol, typeset, word
from gdstudio.diagnosis.inside.step import Phase, step_of
from gdstudio.experiment.edits import branching
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.experiment.lessons import lesson
from gdstudio.experiment.view import View
from gdstudio.figures.marks import Arrows, Line, Text
from gdstudio.figures.scene import Scene
from gdstudio.figures.step import step_marks
from gdstudio.problems.formula import Formula, Name
from gdstudio.problems.generated import Curve, Pattern
from gdstudio.problems.parser import parse
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Fit, Surface
from gdstudio.training.mistakes import MISTAKES
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.schedules import SCHEDULES
from gdstudio.training.settings import Training
from gdstudio.work import complete

RIDES = lesson("four-rates")[0].problem
POINTS = Curve("2x + 1", -1, 2, count=23, noise=0.5)
LINE, BOWL = Fit(POINTS), Surface("x^2 + x*y + 2y^2")
PROBLEMS = [
    LINE,
    Fit(POINTS, "poly:3", "half-sse", standardize=True, l1=0.1, l2=0.2),
    Fit(POINTS, "a*exp(b*x) + exp(c)", "huber", l2=0.1),
    Fit(POINTS, "a*x", "mae"),
    Fit(POINTS, "x + 0*floor(a)"),
    Fit(POINTS, "net:3,2", activation="relu", l2=0.1),
    Fit(Pattern(count=30), "logistic", "log-loss"),
    Fit(Pattern(count=30), "net:4", "log-loss", standardize=True),
    Fit(Pattern(count=30), "a*x1 + b*x2^2"),
    Surface("ackley", noise=0.1),
    Surface("curve", noise=0.1),
    Surface("x"),
    Surface("sign(x) + floor(y)"),
    Surface(" + ".join(f"(x{i} - {i})^2" for i in range(30))),
]


def experiment(problem=LINE, optimizer="gd", **settings):
    settings = {"rate": 0.01, "steps": 12, "tolerance": 0} | settings
    return Experiment(problem, (Run(Training(optimizer, **settings)),))


def run_of(made):
    return study_of(made).results[-1].trajectory


def by_name(step):
    return {node.role.name: node for node in step.nodes}


def check(run, numbers=(0, 1, 6, 11)):
    """The graph gives the batch's loss and gradient, and the rule lands on the next entry."""
    for number in (n for n in numbers if n < run.steps):
        for chosen in {0, run.params.shape[1] - 1}:
            step = complete(step_of(run, number, chosen))
            np.testing.assert_array_equal([step.before, step.after], run.params[number:][:2])
            assert step.nodes[-1].value.first[0] == pytest.approx(step.loss)
            if step.batch is None:
                assert step.loss == pytest.approx(run.loss[number])
                assert math.hypot(*step.gradient) == pytest.approx(run.gradient_size[number])
            for node in step.nodes:
                if (own := node.role.parameters) is not None:
                    wanted = step.gradient[own].ravel()[:4]
                    assert node.gradient.first == pytest.approx(wanted, abs=1e-9)
            for line, values, result in step.worked:
                assert line.formula(values).item() == pytest.approx(result, abs=1e-12)
            if moves := [w.result for w in step.worked if w.line.target == "theta"]:
                assert moves[-1] == pytest.approx(run.params[number + 1, chosen], rel=1e-12)
            name = symbol_of(step)
            last = [e for e in words.equations(step) if plain(e.target) == name][-1]
            shown = float(plain(last.result).replace("−", "-").replace(",", ""))
            assert shown == pytest.approx(run.params[number + 1, chosen], rel=1e-3)


def symbol_of(step):
    return step.objective.names[step.chosen].replace("_", ",")


@pytest.mark.parametrize("batch", [None, 5])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_every_optimizer_shows_the_recorded_run(optimizer, batch):
    check(run_of(experiment(LINE, optimizer, batch=batch)))


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_schedules_clipping_and_branches_show_the_recorded_run(schedule):
    made = branching(experiment(LINE, "momentum", batch=5, clip=2.0), 0, 6)
    changed = replace(made.runs[1].training, optimizer="adam", schedule=schedule, batch=7)
    run = run_of(made.with_run(1, training=changed))
    check(run, (0, 5, 6, 7, 11))
    before, after = (complete(step_of(run, number)) for number in (5, 6))
    assert (before.training.optimizer, len(before.rows)) == ("momentum", 5)
    assert (after.training.optimizer, len(after.rows)) == ("adam", 7)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistakes_show_the_recorded_run(mistake):
    check(run_of(experiment(LINE, "adam", mistake=mistake, batch=5)))


@pytest.mark.parametrize("problem", PROBLEMS)
def test_every_kind_of_problem_gives_a_short_graph_of_the_recorded_run(problem):
    study = study_of(experiment(problem, steps=2))
    check(run := study.results[0].trajectory)
    step = complete(step_of(run, 0))
    assert len(step.nodes) <= 22 and step.nodes[-1].role.name == "loss"
    assert all(source < i for i, node in enumerate(step.nodes) for source in node.role.inputs)
    assert not any(re.search("reshape|take", node.role.formula) for node in step.nodes)
    marks = complete(step_marks(Scene(study, View()), step))
    assert bool(marks[Phase.BACKWARD]) == step.gradient[:2].any()


def test_the_four_rides_are_worked_as_by_hand():
    step = complete(step_of(run_of(experiment(RIDES, start={"w": 1, "b": 2})), 0))
    nodes, x = by_name(step), np.array([2.0, 5, 8, 12])
    assert list(nodes) == ["w", "x", "w·x", "b", "prediction", "y", "error", "error²", "loss"]
    error = x + 2 - [11, 21, 28, 42]
    assert nodes["error"].value.first == pytest.approx(error)
    assert nodes["prediction"].gradient.first == pytest.approx(error / 2)
    assert nodes["loss"].role.formula == "mean(error²)"
    (equation,) = words.equations(step)
    assert [plain(part) for part in equation] == ["w", "w − η·g", "1 − 0.01·(−282)", "3.82"]


def test_a_batch_is_the_rows_of_its_epochs_permutation():
    step = complete(step_of(run_of(experiment(batch=4, seed=3)), 1))
    rows = np.random.default_rng(3).permutation(23)[4:8]
    assert by_name(step)["x"].value.first == pytest.approx(np.linspace(-1, 2, 23)[rows])


@pytest.mark.parametrize("problem", PROBLEMS[:9])
def test_rows_in_blocks_give_the_numbers_of_one_pass(problem, monkeypatch):
    objective = objective_of(replace(problem, data=replace(problem.data, count=201)))
    point, batch = objective.initial(0) + 0.1, objective.batch(np.arange(201))
    whole = complete(graph.graph_of(objective, point, batch))
    monkeypatch.setattr(graph, "_BLOCK", 1)
    for a, b in zip(whole, complete(graph.graph_of(objective, point, batch)), strict=True):
        assert (a.role[:4], a.shape) == (b.role[:4], b.shape)
        assert np.hstack([*a.value, *(a.gradient or ())]) == pytest.approx(
            np.hstack([*b.value, *(b.gradient or ())])
        )


def test_a_gradient_that_is_not_zeroed_stays_and_grows():
    hessian, start = np.array([[2.0, 1], [1, 4]]), {"x": 3.0, "y": -2.0}
    for mistake in ("", "not-zeroed"):
        run = run_of(experiment(BOWL, start=start, mistake=mistake))
        step, slopes = complete(step_of(run, 2)), run.params[:3] @ hessian
        stale = slopes[:2].sum(axis=0) if mistake else np.zeros(2)
        assert step.held(Phase.FORWARD) == pytest.approx(stale if mistake else slopes[1])
        assert step.held(Phase.ZERO) == pytest.approx(stale)
        assert step.held(Phase.BACKWARD) == pytest.approx(stale + slopes[2])


def test_a_line_search_is_written_with_the_rate_that_it_found():
    run = run_of(experiment(Surface("x^2 + y^2"), "line-search", start={"x": 3.0, "y": 4.0}))
    rate = (3 - run.params[1, 0]) / 6
    (equation,) = words.equations(complete(step_of(run, 0)))
    assert plain(equation.numbers) == f"3 − {rate:.4g}·6"


@pytest.mark.parametrize("settings", [{"rate": 1e30, "steps": 50}, {"steps": 0}])
@pytest.mark.parametrize("optimizer", ["momentum", "newton"])
def test_a_runs_last_entry_says_that_no_update_followed(optimizer, settings):
    study = study_of(experiment(LINE, optimizer, batch=5, **settings))
    run = study.results[0].trajectory
    step = complete(step_of(run, run.steps))
    complete(step_marks(Scene(study, View()), step))
    assert words.caption(step, Phase.UPDATE, False).startswith("The run ended here.")


def test_the_arrows_are_the_gradient_the_momentum_and_the_step():
    study = study_of(experiment(BOWL, "momentum", rate=0.2, start={"x": 3.0, "y": -2.0}))
    path = study.results[0].trajectory.params
    step = complete(step_of(study.results[0].trajectory, 1))
    marks = complete(step_marks(Scene(study, View(ranges={"landscape": ((-4, 4), (-4, 4))})), step))
    drawn = [mark for phase in Phase for mark in marks[phase]]
    uphill, move, momentum = (np.append(m.dx, m.dy) for m in drawn if isinstance(m, Arrows))
    slope = path[1] @ [[2, 1], [1, 4]]
    assert uphill / math.hypot(*uphill) == pytest.approx(slope / math.hypot(*slope))
    assert move == pytest.approx(path[2] - path[1])
    assert momentum == pytest.approx(0.9 * (path[1] - path[0]))
    assert [m.text for m in drawn if isinstance(m, Text)] == ["gradient", "step", "momentum"]


def test_the_batchs_contours_are_level_in_its_own_loss():
    study = study_of(experiment(batch=4))
    step = complete(step_of(study.results[0].trajectory, 0))
    marks = complete(step_marks(Scene(study, View()), step))[Phase.FORWARD]
    x, y = POINTS.dataset().rows.array[step.rows].T
    levels = [
        ((np.outer(m.x, x) + m.y[:, None] - y) ** 2).mean(axis=1)
        for m in marks
        if isinstance(m, Line)
    ]
    assert all(np.nanmax(level) < 1.1 * np.nanmin(level) for level in levels)
    assert any(np.nanmean(level) == pytest.approx((y**2).mean(), rel=0.01) for level in levels)


def test_adams_lines_are_written_as_in_its_paper():
    formula = parse("rate*m_hat/(sqrt(v_hat) + eps) + m/(1 - beta1^t)")
    assert plain(typeset(formula, symbol)) == "η·m̂/(√(v̂) + ε) + m/(1 − β1^t)"


_TERMS = st.recursive(
    st.sampled_from([(Name("a"),), (Name("b"),), (2.0,)]),
    lambda inner: (
        st.tuples(inner, inner, st.sampled_from("+-*/")).map(lambda t: (*t[0], *t[1], t[2]))
        | inner.map(lambda terms: (*terms, "negate"))
        | inner.map(lambda terms: (*terms, 2.0, "^"))
    ),
    max_leaves=8,
)


@given(_TERMS)
@np.errstate(all="ignore")
def test_brackets_keep_a_formulas_meaning_when_numbers_are_put_in(terms):
    formula, values = Formula(terms), {"a": -1.5, "b": 0.7}
    if np.isfinite(wanted := formula(values).item()):
        for named in (word, lambda name: numeral(values[name])):
            text = plain(typeset(formula, named))
            assert parse(text)(values).item() == pytest.approx(wanted, abs=1e-9)
