"""A study's facts in words, for the window and the command line alike."""

import numpy as np

from gdstudio.experiment.study import Result, Study
from gdstudio.notation import number
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.models import Network


def curvature_text(study: Study) -> str:
    curvature = study.curvature
    if curvature is None:
        return "The curvature is not known here."
    low, high = (number(value, 3) for value in curvature.eigenvalues[[0, -1]])
    where = (
        "" if study.objective.quadratic else " at the minimum" if study.optimum else " at the start"
    )
    ratio = curvature.condition_number
    if len(curvature.eigenvalues) == 1:
        return f"Curvature {high}{where}."
    if ratio < 1.05:
        return f"Curvature {high} in every direction{where}: a round bowl."
    if np.isfinite(ratio):
        shape = f"a valley {number(ratio, 3)} times steeper across than along"
    else:
        shape = (
            f"it {'bends down' if curvature.eigenvalues[0] < 0 else 'is flat'} in some direction"
        )
    return f"Curvature {low} to {high}{where}: {shape}."


def optimum_text(study: Study, digits: int = 5, separator: str = ", ") -> str:
    """The best parameters in the data's own units, with standard errors where they are known."""
    optimum, objective = study.optimum, study.objective
    if optimum is None:
        return (
            "No minimum is known."
            if isinstance(getattr(objective, "model", None), Network)
            else "There is no minimum."
        )
    parts = []
    for i, name in enumerate(objective.names):
        error = "" if optimum.errors is None else f" ± {number(optimum.errors[i], 2)}"
        parts.append(f"{name} = {number(optimum.own[i], digits)}{error}")
    parts.append(f"loss {number(optimum.loss, digits - 1)}")
    kind = "Best fit" if objective.rows else "Minimum"
    if not optimum.unique:
        kind = f"There is no unique {kind.lower()}. One of many"
    kind += "" if optimum.exact else " found by search"
    return f"{kind}:{separator.lstrip(',')}{separator.join(parts)}"


def within_text(result: Result) -> str:
    if result.verdict is None:
        return ""
    step = result.verdict.first_within_1pct
    return "never" if step is None else f"step {step:,}"


@np.errstate(all="ignore")
def held_out_errors(study: Study, result: Result) -> dict[str, float] | None:
    objective, run = study.objective, result.trajectory
    if (
        not isinstance(objective, FitObjective)
        or objective.held_out is None
        or run.held_out_loss is None
    ):
        return None
    errors = np.abs(objective.predict(run.params[-1], objective.held_out.x) - objective.held_out.y)
    return {
        "loss": float(run.held_out_loss[-1]),
        "mean_abs_error": float(errors.mean()),
        "max_abs_error": float(errors.max()),
    }
