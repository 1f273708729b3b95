import numpy as np
import pytest
from msgspec.structs import replace

from gdstudio.data.dataset import Values
from gdstudio.diagnosis.findings import FINDINGS, findings_of
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import Lab, study_of
from gdstudio.problems.generated import Curve, Pattern
from gdstudio.problems.problem import Fit, Surface
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.settings import Training


def findings(problem, **settings):
    return findings_of(study_of(Experiment(problem, (Run(Training(**settings)),))), 0)


def test_every_code_has_an_example(faulty):
    assert list(faulty) == list(FINDINGS)


def test_the_root_cause_comes_first(faulty, code):
    assert findings_of(study_of(faulty[code]), 0)[0].code == code


def test_a_high_rate_is_explained_with_the_limit_and_the_growth(faulty):
    # The Hessian's largest eigenvalue is 120.04, and 0.017 × 120.04 − 1 = 1.04.
    (finding,) = findings_of(study_of(faulty["rate-too-high"]), 0)
    assert finding.message == (
        "0.017 is above this bowl's limit of 0.01666. "
        "Each step crosses the valley and lands 4% further out."
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("outside-domain", "x = -0.54, it takes the log"),  # 2 − 1.5 × (log 2 + 1)
        ("collinear", "cm adds nothing"),
        ("flat-region", "k is on a plateau"),
        ("local-minimum", "x = 1.5"),
        ("summed-loss", "50 rows"),
    ],
)
def test_a_finding_names_what_is_at_fault(faulty, name, words):
    assert words in findings_of(study_of(faulty[name]), 0)[0].message


@pytest.mark.parametrize("unit", [1e-9, 1e9])
@pytest.mark.parametrize("name", ["rate-too-high", "rate-too-low", "ill-conditioned", "collinear"])
def test_findings_do_not_depend_on_the_targets_unit(faulty, name, unit):
    experiment = faulty[name]
    rows = experiment.problem.data.rows.array.copy()
    rows[:, -1] *= unit
    problem = replace(experiment.problem, data=replace(experiment.problem.data, rows=Values(rows)))
    assert findings_of(study_of(replace(experiment, problem=problem)), 0)[0].code == name


def test_a_maximum_and_an_inflection_count_as_saddles():
    assert "maximum" in findings(Surface("cos(x)"), start={"x": 0.0}, steps=50)[0].headline
    assert findings(Surface("x^3"), rate=0.1, start={"x": 1.0})[0].code == "saddle"


def test_a_run_along_a_ridge_is_told_of_the_saddle_ahead():
    found = findings(Surface("saddle"), rate=0.01, start={"x": 2.0, "y": 0.0}, steps=50)
    assert found[0].headline == "It is heading for a saddle."


def test_overflow_is_not_blamed_on_the_domain():
    found = findings(Surface("x^4 - x^2"), rate=2.0, start={"x": 3.0})  # it ends at ∞ − ∞
    assert [finding.code for finding in found] == ["rate-too-high"]


def test_falling_for_ever_is_not_blamed_on_the_rate():
    assert [finding.code for finding in findings(Surface("-x^2"), rate=0.5)] == ["no-minimum"]


def test_healthy_runs_get_none():
    assert findings(Fit(Curve(), standardize=True)) == []
    assert findings(Surface("himmelblau")) == []
    moons = Fit(Pattern(count=60), "net:6", "log-loss", standardize=True)
    assert findings(moons, optimizer="adam", steps=300) == []
    assert findings(moons, rate=1e-6, steps=300)[0].code == "rate-too-low"


def test_a_run_still_being_computed_gets_none():
    slow = Experiment(Surface("x^2"), (Run(Training(rate=1e-9, steps=10**6)),))
    assert findings_of(next(study for study in Lab().study(slow) if study), 0) == []


def test_no_run_that_fails_is_left_unexplained():
    rng = np.random.default_rng(0)
    problems = [Surface("rosenbrock"), Surface("log(x)"), Fit(Curve()), Fit(Curve(), loss="mae")]
    for problem in problems:
        for optimizer in OPTIMIZERS:
            rate, steps = 10 ** rng.uniform(-8, 3), int(rng.choice([0, 1, 40]))
            study = study_of(Experiment(problem, (Run(Training(optimizer, rate, steps=steps)),)))
            assert study.results[0].verdict.status == "converged" or findings_of(study, 0)
