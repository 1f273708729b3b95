"""Runs that skip measuring their loss are held to the loss written out in NumPy."""

import json

import numpy as np
import pytest

import gdstudio
from gdstudio.__main__ import main
from gdstudio.experiment.lab import Lab
from gdstudio.training.settings import Branch
from gdstudio.work import complete

RNG = np.random.default_rng(0)
X = RNG.normal(size=10_000)
Y = 2 * X + 1 + RNG.normal(size=len(X))


def absolute_errors(history, x=X, y=Y):
    return np.array([np.abs(w * x + b - y).mean() for w, b in history])


def trajectory(results, index=0):
    return results.study.results[index].trajectory


@pytest.mark.parametrize("rate", [0.002, 0.006, 0.02, 0.5])
@pytest.mark.parametrize("batch", [1, 70])
def test_what_is_reported_is_exact(rate, batch):
    results = gdstudio.fit(X, Y, loss="mae").run(lr=rate, batch=batch, steps=1500)
    (run,), path = results.runs, trajectory(results)
    expected = absolute_errors(run.history)
    within = np.flatnonzero(expected < 1.01 * results.optimum.loss)
    assert run.first_within_1pct == (within[0] if len(within) else None)
    assert path.skipped.mean() > 0.3
    np.testing.assert_allclose(path.loss[~path.skipped], expected[~path.skipped])
    np.testing.assert_allclose(path.epoch_losses, expected[:: -(-len(X) // batch)])
    np.testing.assert_allclose(run.loss, expected[-1])
    np.testing.assert_allclose(run.losses, expected)


def test_a_skipped_step_lies_between_its_neighbours_and_says_so():
    setup = gdstudio.fit(X, Y, loss="mae", test=(X[:50], Y[:50]))
    results = setup.run(lr=0.001, batch=100, steps=400)
    path, (run,) = trajectory(results), results.runs
    assert path.skipped[301:304].all()
    for column in path.loss, path.gradient_size, path.held_out_loss:
        np.testing.assert_allclose(column[300:305], np.linspace(column[300], column[304], 5))
    assert [path.loss_text(step)[0] == "≈" for step in (300, 301)] == [False, True]
    np.testing.assert_allclose(run.held_out_losses, absolute_errors(run.history, X[:50], Y[:50]))


def test_a_run_ends_at_the_step_where_it_overflows():
    (run,) = gdstudio.fit(X, Y, "a*x + b").run(lr=1.6, batch=100, steps=5000).runs
    with np.errstate(all="ignore"):
        finite = [np.isfinite(((a * X + b - Y) ** 2).mean()) for a, b in run.history[-2:]]
    assert (run.status, finite) == ("diverged", [True, False])
    assert run.steps > 256


def test_fewer_steps_and_a_branch_end_on_measured_losses():
    lab = Lab()
    experiment = gdstudio.fit(X, Y, loss="mae").run(lr=0.001, batch=100, steps=400).study.experiment
    parent = experiment.runs[0].training
    complete(lab.study(experiment))
    for changes in {"steps": 301}, {"rate": 0.01, "branch": Branch(parent, 302)}:
        path = complete(lab.study(experiment.with_training(0, **changes))).results[0].trajectory
        assert not path.skipped[-1]
        expected = absolute_errors(path.own_params)
        np.testing.assert_allclose(path.loss[~path.skipped], expected[~path.skipped])


def test_tables_of_steps_hold_no_interpolated_loss(tmp_path, capsys):
    data, table = tmp_path / "rows.csv", tmp_path / "steps.csv"
    np.savetxt(data, np.column_stack([X, Y]), delimiter=",")
    options = [
        "--loss",
        "mae",
        "--lr",
        "0.01",
        "--batch",
        "50",
        "--steps",
        "400",
        "--json",
        "--history",
    ]
    assert main(["run", str(data), *options, "--export", str(table)]) == 0
    history = json.loads(capsys.readouterr().out)["runs"][0]["history"]
    expected = absolute_errors(zip(*history["params"].values(), strict=True))
    np.testing.assert_allclose(history["loss"], expected)
    np.testing.assert_allclose(np.loadtxt(table, delimiter=",", skiprows=1, usecols=3), expected)


@pytest.mark.parametrize("loss", ["mse", "sse"])
def test_a_network_summed_over_blocks_of_rows_is_the_whole(loss):
    objective = gdstudio.fit(X, Y, "net:3", loss=loss, l2=0.1).experiment.checked()
    theta = gdstudio.Tensor(objective.initial(0))
    whole = objective.function(theta, *map(gdstudio.Tensor, objective.whole))
    whole.backward()
    found, gradient = objective.slope(theta.data)
    np.testing.assert_allclose([found, *gradient], [whole.item(), *theta.grad], 1e-11)


@pytest.mark.parametrize("rows", [20, len(X)])
def test_a_gradient_without_a_value_is_not_taken_for_a_skipped_step(rows):
    x = np.linspace(0, 4, rows)  # at 0, the slope of sqrt(a*x) in a comes out as 0/0
    setup = gdstudio.fit(x, x, "sqrt(a*x)", test=(x[1:9], x[1:9]))
    path = trajectory(setup.run(lr=0.1, batch=1, steps=8, start={"a": 1}))
    assert path.steps > 1
    assert not path.skipped.any()
    expected = ((np.sqrt(path.params * x[1:9]) - x[1:9]) ** 2).mean(axis=1)
    np.testing.assert_allclose(path.held_out_loss, expected)


def test_stopping_at_a_skipped_step_does_not_train_again():
    lab = Lab()
    experiment = gdstudio.fit(X, Y, loss="mae").run(lr=0.001, batch=100, steps=400).study.experiment
    long = complete(lab.study(experiment)).results[0].trajectory
    short = complete(lab.study(experiment.with_training(0, steps=301))).results[0].trajectory
    assert long.skipped[301]
    assert np.shares_memory(short.params, long.params)
    np.testing.assert_allclose(short.loss[-1], absolute_errors(short.own_params[-1:]))


@pytest.mark.parametrize("first_limit", [600, 700])
@pytest.mark.parametrize("seed", [20, 30, 34])  # their noise keeps these at the edge of 1%
def test_skipping_changes_no_verdict(first_limit, seed, monkeypatch):
    lab, setup = Lab(), gdstudio.fit(X, Y, loss="mae")
    experiment = setup.run(lr=1, batch=100, seed=seed, steps=0).study.experiment
    for steps in first_limit, 600:
        (result,) = complete(lab.study(experiment.with_training(0, steps=steps))).results
    monkeypatch.setattr("gdstudio.training.skipping.FEWEST_ROWS", np.inf)
    (measured,) = setup.run(lr=1, batch=100, seed=seed, steps=600).runs
    assert result.trajectory.skipped.any()
    assert result.verdict.status == measured.status


@pytest.mark.parametrize("rate", [0.02, 0.03, 0.05])
def test_a_perfect_fit_stops_at_the_first_step_with_nothing_to_gain(rate):
    results = gdstudio.fit(X, 2 * X + 1, "a*x + b").run(lr=rate, batch=100, start={"a": 0, "b": 0})
    losses = np.array([(((a - 2) * X + (b - 1)) ** 2).mean() for a, b in results.runs[0].history])
    assert trajectory(results).skipped.any()
    assert losses[-1] < 1e-22 * results.study.objective.scale < losses[:-1].min()
