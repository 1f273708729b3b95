import numpy as np
import pytest
from msgspec.structs import replace

from gdstudio.diagnosis.findings import findings_of
from gdstudio.diagnosis.repairs import repairs_of
from gdstudio.experiment.edits import branching
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.problems.generated import Curve, Pattern
from gdstudio.problems.problem import Fit, Surface
from gdstudio.training.settings import Training
from gdstudio.work import complete


def repairs(experiment, index=0):
    return complete(repairs_of(study_of(experiment), index))


def test_the_best_repair_cures_and_every_promise_is_kept(faulty, code):
    offered = repairs(faulty[code])
    assert 1 <= len(offered) <= 3
    assert "done in" in offered[0].label
    for repair in offered:
        study = study_of(repair.experiment)
        if "done in" in repair.label:
            assert study.results[0].verdict.status == "converged"
            assert code not in [finding.code for finding in findings_of(study, 0)]


def test_the_label_holds_the_settings_and_the_outcome(faulty):
    # Standardized, the Hessian is twice the identity, so a rate of ½ is Newton's step.
    best = repairs(faulty["rate-too-high"])[0]
    assert best.label == "Standardize, rate 0.5: done in 1 step"
    before = faulty["rate-too-high"]
    standardized = replace(before, problem=replace(before.problem, standardize=True))
    assert best.experiment == standardized.with_training(0, rate=0.5)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("ill-conditioned", [2, -4035]),
        ("flat-region", [10, 0.005]),
        ("outside-domain", [1 / np.e]),
        ("local-minimum", [-2]),
    ],
)
def test_the_repaired_run_ends_at_the_true_answer(faulty, name, answer):
    (run,) = study_of(repairs(faulty[name])[0].experiment).results
    assert run.trajectory.own_params[-1] == pytest.approx(answer, rel=1e-4)


def test_a_repair_that_spoils_another_run_says_so_and_comes_last():
    # A rate of 4e-4 suits the sum over 50 rows, and is 50 times slower on their mean.
    runs = tuple(Run(Training(rate=rate, steps=200)) for rate in (0.02, 4e-4))
    offered = repairs(Experiment(Fit(Curve(count=50), loss="sse"), runs))
    assert "spoils" not in offered[0].label
    assert offered[-1].label.startswith("Mean squared error (all runs)")
    assert offered[-1].label.endswith("but spoils 1 other run")
    assert all(repair.experiment.runs[1] == runs[1] for repair in offered)


def test_a_branch_stays_a_branch(faulty):
    experiment = branching(faulty["rate-too-low"], 0, 20)
    best = repairs(experiment, 1)[0].experiment
    assert best.runs[0] == experiment.runs[0]
    assert best.runs[1].training.branch.step == 20
    assert study_of(best).results[1].verdict.status == "converged"


def test_a_network_is_promised_a_loss_and_not_a_minimum():
    moons = Fit(Pattern(count=60), "net:6", "log-loss", standardize=True)
    best = repairs(Experiment(moons, (Run(Training(rate=1e-6, steps=300)),)))[0]
    assert "after 300 steps" in best.label
    assert study_of(best.experiment).results[0].trajectory.loss[-1] < np.log(2) / 2


def test_nothing_is_offered_for_a_healthy_run_or_a_surface_without_a_minimum():
    assert repairs(Experiment(Surface("bowl"))) == []
    assert repairs(Experiment(Surface("x + y"), (Run(Training(steps=50)),))) == []
