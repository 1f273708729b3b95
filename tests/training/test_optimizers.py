"""Update rules are held to PyTorch and Optax, through the paths that make_reference.py records."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Surface
from gdstudio.training.descent import Descent
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.rules import read_lines
from gdstudio.training.schedules import SCHEDULES
from gdstudio.training.settings import Training
from gdstudio.work import complete

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
TRAININGS = [Training(**case["training"]) for case in REFERENCE.values()]
RULES = {name: rule for name, rule in OPTIMIZERS.items() if not rule.search}


def path(formula, start, rate, **options):
    training = Training(**{"tolerance": 0} | options)
    rates = np.resize(list(rate.values()) if isinstance(rate, dict) else rate, len(start))
    return complete(
        Descent(objective_of(Surface(formula)), training, np.array(start), rates).run()
    ).params


@pytest.mark.parametrize("name", REFERENCE)
def test_every_step_matches_the_reference(name):
    training, expected = REFERENCE[name]["training"], REFERENCE[name]["path"]
    found = path("rosenbrock", expected[0], steps=len(expected) - 1, **training)
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("name", RULES)
def test_the_reference_covers_each_optimizer_with_its_defaults_and_every_setting_changed(name):
    tried = [training.settings for training in TRAININGS if training.optimizer == name]
    assert {} in tried
    for key, setting in RULES[name].settings.items():
        assert any(values.get(key, setting.default) != setting.default for values in tried), key


@pytest.mark.parametrize("name", SCHEDULES)
def test_the_reference_covers_each_schedule_and_its_settings(name):
    tried = [training.settings for training in TRAININGS if training.schedule == name]
    assert any(values.keys() >= SCHEDULES[name].settings.keys() for values in tried)


def test_no_schedule_shares_a_name_with_an_optimizer():
    def own_names(rule):
        return {line.target for line in read_lines(rule.text)} | {*rule.settings, *rule.state}

    for optimizer, schedule in product(RULES.values(), SCHEDULES.values()):
        assert own_names(optimizer) & own_names(schedule) <= {"rate"}


@pytest.mark.parametrize("name", RULES)
def test_many_parameters_move_as_each_would_alone(name):
    start = np.linspace(-2, 3, 40)
    formula = " + ".join(f"cosh(p{i})" for i in range(len(start)))
    options = {"optimizer": name, "schedule": "cosine", "steps": 15}
    together = path(formula, start, 0.01, **options)
    np.testing.assert_allclose(together[:, :1], path("cosh(p)", start[:1], 0.01, **options), 1e-12)


@pytest.mark.parametrize(
    ("name", "settings"),
    [(name, {}) for name, rule in RULES.items() if rule.bound]
    + [("momentum", {"momentum": kept, "dampening": 0.5}) for kept in (0, 0.5)],
)
def test_the_bound_divides_shrinking_from_growing_on_a_bowl(name, settings):
    bound = RULES[name].bound(Training(name, settings=settings).values)
    below, above = (
        abs(path("x²/2", [1.0], share * bound, optimizer=name, settings=settings, steps=500)[-1, 0])
        for share in (0.99, 1.01)
    )
    assert below < 0.01
    assert above > 100


def test_a_parameter_rests_only_while_its_own_gradient_is_under_the_tolerance():
    theta, expected = np.array([1.0, 0.5]), []
    while True:
        expected.append(theta)
        gradient = np.array([2 * theta[0] - theta[1], 2 * theta[1] - theta[0]])
        if (abs(gradient) < 0.01).all():
            break
        theta = theta - 0.1 * gradient * (abs(gradient) >= 0.01)
    found = path("x² - x y + y²", expected[0], 0.1, tolerance=0.01, freeze=True)
    np.testing.assert_allclose(found, expected, rtol=1e-12)
    assert found[0, 1] == found[1, 1] != found[2, 1]
