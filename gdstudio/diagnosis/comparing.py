"""Checking a user's own history of a run against ours."""

from dataclasses import dataclass

from gdstudio.data.table import Table
from gdstudio.experiment.experiment import Experiment
from gdstudio.experiment.study import Study
from gdstudio.work import Work


@dataclass(frozen=True)
class Comparison:
    experiment: Experiment  # with the file's start, and the file as its history
    message: str
    first_difference: int | None  # the first step that differs by more than the file's rounding
    cause: str  # the name of what reproduces the file, if anything does


def compare(study: Study, index: int, table: Table) -> Work[Comparison]:
    yield
    raise NotImplementedError
