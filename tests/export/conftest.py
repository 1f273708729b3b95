from functools import cache

import numpy as np
import pytest

from gdstudio.data.dataset import Dataset, Values
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.experiment.view import View
from gdstudio.export.options import Options
from gdstudio.export.writing import export
from gdstudio.figures.scene import Scene
from gdstudio.problems.problem import Fit
from gdstudio.training.settings import Training
from gdstudio.work import complete


@cache
def _study(names, columns, steps, model, **more):
    data = Dataset(
        "rides", columns[:1], columns[1], Values(np.array([[2.0, 11], [5, 21], [8, 28], [12, 42]]))
    )
    rates = np.linspace(0.001, 0.02, len(names)).tolist()  # the limit is 0.01666
    runs = tuple(
        Run(Training(rate=rate, steps=steps), name, colour)
        for colour, (name, rate) in enumerate(zip(names, rates, strict=True))
    )
    return study_of(Experiment(Fit(data, model), runs, **more))


@pytest.fixture(scope="session")
def rides():
    """Makes a scene of four rides. The last of several runs diverges."""

    def make(
        names=("slow", "wild"),
        columns=("km", "minutes"),
        steps=100,
        model="linear",
        view=None,
        **more,
    ):
        return Scene(_study(names, columns, steps, model, **more), view or View())

    return make


@pytest.fixture
def write(tmp_path):
    def call(name, scene, *choices, **options):
        complete(export(tmp_path / name, scene, Options(*choices, **options)))
        return tmp_path / name

    return call
