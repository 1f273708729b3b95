"""Each claim in a lesson's words is held to the computed result."""

import re

import numpy as np
import pytest
from msgspec.structs import replace

from gdstudio.experiment.lab import study_of
from gdstudio.experiment.lessons import FIRST, LESSONS, lesson


def near(value, stated, within=0.005):
    return value == pytest.approx(stated, abs=within)


def varied(study, **changes):
    experiment = study.experiment
    return study_of(replace(experiment, problem=replace(experiment.problem, **changes)))


def statuses(study):
    return [result.verdict.status for result in study.results]


def within(study):
    return [result.verdict.first_within_1pct for result in study.results]


def stays_below(run, loss):
    return np.flatnonzero(run.loss >= loss).max() + 1


def one_parameter(study, slow, fast):
    x, y = slow.params[:, 0], fast.params[:, 0]
    yield "Rate 0.1 keeps 80% of x", near(x[1:] / x[:-1], 0.8)
    yield "rate 0.9 keeps as much, but on the other side", near(y[1:] / y[:-1], -0.8)
    yield "Rate 0.1 lands at 3.2", near(x[1], 3.2)
    yield "Rate 0.9 overshoots to −3.2", near(y[1], -3.2)
    yield "By step 10 the slope is down to 0.86", near(slow.gradient_size[10], 0.86)


def four_rates(study, *runs):
    yield (
        "0.001 crawls, 0.01 gets there, 0.016 zigzags there sooner, and 0.017 blows up",
        statuses(study) == ["unfinished", "converged", "converged", "diverged"],
    )
    yield (
        "Every first step crosses the valley",
        all(r.params[1, 0] > 8 * r.params[1, 1] for r in runs),
    )
    yield "the limit of 0.01666", near(study.curvature.max_stable_rate, 0.01666, 5e-6)
    yield "each step lands 4% further out", near((runs[3].loss[15] / runs[3].loss[14]) ** 0.5, 1.04)
    yield "Rate 0.016 is within 1% of the best loss at step 450", within(study)[2] == 450
    yield "Rate 0.01 follows at step 721", within(study)[1] == 721
    yield "After 2,000 steps, rate 0.001 is still creeping", runs[0].loss[2000] < runs[0].loss[1999]


def standardize(study, slow, exact, fast):
    yield "rate 0.5 gets there in one step", near(exact.params[1], study.optimum.point, 1e-12)
    yield (
        "Rate 0.1 falls short each time and 0.9 overshoots",
        slow.params[1, 1] < 25.5 < fast.params[1, 1],
    )
    yield "both need 27 steps to get within 1%", within(study) == [27, 1, 27]
    yield "Both are within 1% at step 27", within(study)[::2] == [27, 27]
    yield "One step at rate 0.5", within(study)[1] == 1
    yield (
        "Rate 0.9 jumps from side to side, with the very same loss as rate 0.1",
        near(slow.loss, fast.loss, 1e-9),
    )


def mini_batches(study, whole, some, single):
    best = study.optimum.loss
    yield (
        "only 10 updates, and end far from the bottom",
        whole.steps == 10 and whole.loss[-1] > 50 * best,
    )
    yield (
        "Batches of 16 make 150, and end within 1%",
        some.steps == 150 and some.loss[-1] < 1.01 * best,
    )
    yield (
        "get near soonest, and then never settle",
        within(study)[2] < 240 and single.loss[-240:].std() > 0.1,
    )
    after_one = [run.epoch_losses[1] for run in (whole, some, single)]
    yield "the losses are 817, 45 and 2.1", list(map(round, after_one, (0, 0, 1))) == [817, 45, 2.1]
    yield "Batches of 16 have caught up", some.epoch_losses[4] < single.epoch_losses[4]
    yield "26% above the best loss", near(single.loss[-1] / best, 1.26)


def two_rates(study, constant, adaptive):
    def counting(count, **changes):
        data = replace(study.experiment.problem.data, count=count)
        return statuses(varied(study, data=data, **changes))[0]

    w, b = adaptive.params[-1]
    yield "41 times steeper", near(study.curvature.condition_number, 41, 0.5)
    yield (
        "its gradient is under 1e-5",
        np.abs(study.objective.slope(constant.params[-1])[1]).max() < 1e-5,
    )
    yield "Raise the count past 40", (counting(39), counting(41)) == ("converged", "diverged")
    yield "a mean loss cures it", counting(41, loss="half-mse") == "converged"
    yield "starts to hold back", adaptive.loss[3] > constant.loss[3]
    yield (
        "finish after 37 steps, at w = 1.83",
        constant.steps == 37 and near(constant.params[-1, 0], 1.83),
    )
    yield (
        "the noise hides the true 2",
        near(varied(study, data=replace(study.experiment.problem.data, noise=0)).optimum.own[0], 2),
    )
    yield "Easing off takes 74", adaptive.steps == 74
    yield "3.2 at x = 20", near(abs(20 * w + b - 90), 3.2, 0.05)


def momentum(study, plain, some, much):
    along = study.curvature.directions[:, 0]
    yield (
        "Momentum 0.7 gets the loss below 0.001 more than three times sooner",
        3 * stays_below(some, 1e-3) < stays_below(plain, 1e-3),
    )
    yield "At 0.97 there is too little friction", much.loss[-20:].max() > 1e-3
    yield "Momentum 0.7 has arrived", some.loss[30] < 1e-4 * some.loss[0]
    yield (
        "a third of the way out",
        near(plain.params[30] @ along / (plain.params[0] @ along), 1 / 3, 0.02),
    )
    yield (
        "Momentum 0.97 has shot past the bottom more than once",
        np.count_nonzero(np.diff(np.sign(much.params[:61] @ along))) > 1,
    )


def saddle(study, on, off):
    yield "grows by 20% a step", near(off.params[1:40, 1] / off.params[:39, 1], 1.2)
    yield "flat for dozens of steps", np.count_nonzero(np.abs(off.loss) < 0.01) >= 36
    yield "at a loss of 0", near([on.loss[35], off.loss[35]], [0, 0], 1e-5)
    yield "roll off the side", off.params[75, 1] > 0.5
    yield "the minimum of −1", near(off.loss[-1], -1, 1e-9)
    yield (
        "never leaves the saddle",
        near(on.params[-1], 0, 1e-9) and statuses(study)[0] != "converged",
    )


def local_minima(study, plain, heavy):
    def end_from(x):
        moved = study_of(study.experiment.with_training(0, start={"x": x}))
        return moved.results[0].trajectory.params[-1]

    yield "at x = 1.5", near(plain.params[-1], 1.5)
    yield "the deep one at x = −2", near(heavy.params[-1], -2)
    yield "from left of the hump at 0.5", near(end_from(0.49), -2) and near(end_from(0.51), 1.5)
    yield "already past the hump", heavy.params[7, 0] < 0.5
    yield (
        "a loss of 5.86 where 0.5 was to be had",
        near([plain.loss[-1], study.optimum.loss], [5.86, 0.5]),
    )


def race(study, *runs):
    rates = [result.rates[0] for result in study.results]
    yield (
        "Nesterov momentum is first below 0.0001, just ahead of Adam",
        list(np.argsort([stays_below(run, 1e-4) for run in runs])[:2]) == [2, 5],
    )
    yield "which then goes far lower", runs[5].loss[-1] < 1e-6 * runs[2].loss[-1]
    yield "a factor of 750", near(max(rates) / min(rates), 750)
    yield (
        "set off diagonally",
        all(near(np.ptp(np.abs(r.params[1] - r.params[0])), 0, 1e-6) for r in runs[3:]),
    )
    yield "Nesterov momentum is below 0.0001", runs[2].loss[107:].max() < 1e-4
    yield "every one of the six arrives", max(run.loss[-1] for run in runs) < 1e-4


def bad_start(study, bad, good):
    yield (
        "At k = 20 the curve has levelled off",
        abs(study.objective.slope(bad.params[0])[1][1]) < 1e-4,
    )
    yield (
        "From k = 1 the data can be felt, and descent finds k = 0.52",
        near(good.params[-1, 1], 0.52),
    )
    yield "From k = 20, only a has moved", near(bad.params[300, 1], 20)
    yield "the points' mean", near(bad.params[300, 0] / study.objective.data.y.mean(), 1, 0.05)
    yield "160 times the best", near(bad.loss[-1] / study.optimum.loss, 160, 5)


def overfitting(study, run):
    held = run.held_out_loss
    yield "lowest at step 11", held.argmin() == 11
    yield "more than 20 times higher", held[-1] > 20 * held.min()
    yield (
        "an L2 penalty of 0.001",
        varied(study, l2=0.001).results[0].trajectory.held_out_loss[-1] < held[-1] / 5,
    )
    yield "threads every point", run.loss[min(42, run.steps)] < 1e-6


def network(study, adam, plain):
    def wrong(run, step):
        data = study.objective.data
        return np.count_nonzero((study.objective.predict(run.params[step], data.x) > 0.5) != data.y)

    yield "105 parameters", len(study.objective.names) == 105
    yield "all 200 points right", (study.objective.rows, wrong(adam, 500)) == (200, 0)
    yield "leaves 17 points wrong", wrong(adam, 20) == 17
    yield "By step 100 it has bent, and no point is wrong", wrong(adam, 100) == 0
    yield "still has 19 wrong", wrong(plain, 500) == 19


@pytest.mark.parametrize("name", LESSONS)
def test_every_claim_holds_and_no_number_goes_unchecked(name):
    experiment, _ = lesson(name)
    study = study_of(experiment)
    words = " ".join([experiment.notes, *(mark.text for mark in experiment.bookmarks)])
    claims = globals()[name.replace("-", "_")]
    for phrase, holds in claims(study, *(result.trajectory for result in study.results)):
        assert phrase in words
        assert holds, phrase
        words = words.replace(phrase, "")
    assert not re.search(r"\d", words), words
    assert all(mark.at <= study.end(mark.unit) for mark in experiment.bookmarks)
    assert bool(experiment.question) == (name != FIRST)
