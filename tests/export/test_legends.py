"""Every entry of a legend has a sample of its own, and stands for something that is drawn."""

from itertools import chain

import numpy as np
import pytest

from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.experiment.lessons import lesson
from gdstudio.experiment.view import View
from gdstudio.export.legend import entries_of
from gdstudio.figures.fit import fit
from gdstudio.figures.marks import Line
from gdstudio.figures.plots import columns_of
from gdstudio.figures.residuals import residuals
from gdstudio.figures.scene import Scene
from gdstudio.problems.generated import Curve, Pattern
from gdstudio.problems.problem import Fit, Split
from gdstudio.training.settings import Training


def scene_of(problem, **training):
    return Scene(study_of(Experiment(problem, (Run(Training(steps=3, **training)),))), View())


@pytest.mark.parametrize("figure", ["overview", "parameters"])
@pytest.mark.parametrize("name", ["two-rates", "overfitting", "local-minima", "split"])
def test_no_two_entries_share_a_name_or_a_pattern_of_dashes(name, figure):
    if name == "split":
        scene = scene_of(Fit(Curve(), holdout=Split()))
    else:
        scene = Scene(study_of(lesson(name)[0]), View())
    entries = entries_of(scene, list(chain(*columns_of(figure, scene))))
    broken = [(entry.dash, entry.symbol) for entry in entries if entry.dash]
    assert len(set(broken)) == len(broken)
    assert len({entry.text for entry in entries}) == len({e[1:] for e in entries}) == len(entries)


def test_the_next_batch_is_named_only_where_it_is_ringed():
    scene = scene_of(Fit(Curve()), batch=2)
    assert "next batch" in [entry.text for entry in fit(scene).key]
    assert not residuals(scene).key


def test_a_steep_logistic_boundary_is_straight_and_its_chances_are_called_so():
    scene = scene_of(Fit(Pattern(), "logistic", "log-loss"), start={"w1": 40, "w2": 70, "b": -30})
    (border,) = [mark for mark in fit(scene).moving(0) if isinstance(mark, Line)]
    np.testing.assert_allclose(40 * border.x + 70 * border.y, 30, atol=1e-6)
    assert residuals(scene).x.label.startswith("chance that")
