"""Which of the ranges that the user chose still make sense once the problem has changed."""

from gdstudio.arrays import Array
from gdstudio.experiment.study import Study
from gdstudio.experiment.view import Box
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.objective import Objective


def kept_ranges(ranges: dict[str, Box], old: Objective, study: Study) -> dict[str, Box]:
    rules = {"landscape": _suits_landscape, "fit": _suits_fit}
    return {
        name: box for name, box in ranges.items() if name in rules and rules[name](box, old, study)
    }


def _suits_landscape(box: Box, old: Objective, study: Study) -> bool:
    new, optimum = study.objective, study.optimum
    if old.labels != new.labels:
        return False
    return not optimum or len(new.names) != 2 or _holds(box, optimum.point)


def _suits_fit(box: Box, old: Objective, study: Study) -> bool:
    new = study.objective
    if not (isinstance(old, FitObjective) and isinstance(new, FitObjective)):
        return False
    if (old.data.inputs, old.data.target) != (new.data.inputs, new.data.target):
        return False
    rows = new.data.rows.array[:, :2]
    return _holds(box, rows.min(axis=0)) and _holds(box, rows.max(axis=0))


def _holds(box: Box, point: Array) -> bool:
    return all(low <= value <= high for (low, high), value in zip(box, point, strict=True))
