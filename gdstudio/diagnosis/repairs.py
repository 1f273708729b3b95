"""Changes that make a run go right. Each is tried before it is offered."""

from dataclasses import dataclass

from gdstudio.experiment.experiment import Experiment
from gdstudio.experiment.study import Study
from gdstudio.work import Work


@dataclass(frozen=True)
class Repair:
    label: str  # every setting that it changes, and the outcome
    experiment: Experiment


def repairs_of(study: Study, index: int) -> Work[list[Repair]]:
    """Up to three, the best first."""
    yield
    return []
