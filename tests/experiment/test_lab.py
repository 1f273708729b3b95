import numpy as np
from msgspec.structs import replace

from gdstudio.experiment.lab import Lab, study_of
from gdstudio.experiment.lessons import lesson
from gdstudio.work import complete


def test_an_edit_recomputes_only_the_run_that_it_changed():
    lab, (experiment, _) = Lab(), lesson("four-rates")
    before = complete(lab.study(experiment)).results
    after = complete(
        lab.study(experiment.with_training(1, rate=0.005).with_run(0, hidden=True))
    ).results
    assert [a is b for a, b in zip(before, after, strict=True)] == [True, False, True, True]


def test_a_study_does_not_depend_on_what_was_computed_or_abandoned_before():
    rng, lab, (experiment, _) = np.random.default_rng(0), Lab(), lesson("mini-batches")
    for _ in range(40):
        changes = [
            {"steps": int(rng.integers(0, 5000))},
            {"steps": int(rng.integers(0, 500))},
            {"rate": ["auto", 0.05, 3.0][rng.integers(3)]},
            {"tolerance": [None, 0.0, 0.5][rng.integers(3)]},
            {"schedule": ["constant", "cosine"][rng.integers(2)]},
        ][rng.integers(5)]
        experiment = experiment.with_training(int(rng.integers(3)), **changes)
        if rng.random() < 0.1:
            experiment = replace(experiment, problem=replace(experiment.problem, l2=rng.random()))
        work = lab.study(experiment)
        if rng.random() < 0.4:
            next(work, None)
            continue
        for reused, fresh in zip(complete(work).results, study_of(experiment).results, strict=True):
            np.testing.assert_array_equal(reused.trajectory.params, fresh.trajectory.params)
            assert (reused.verdict, reused.trajectory.ending) == (
                fresh.verdict,
                fresh.trajectory.ending,
            )
