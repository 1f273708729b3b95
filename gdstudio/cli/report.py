"""A study as JSON, for scripts. A number that is not finite becomes null."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from gdstudio.arrays import Array
from gdstudio.diagnosis.findings import Finding
from gdstudio.experiment.study import Result, Study
from gdstudio.experiment.summary import held_out_errors
from gdstudio.problems.fitting import FitObjective

if TYPE_CHECKING:
    from gdstudio.diagnosis.comparing import Comparison


@dataclass(frozen=True)
class Outcome:
    """A study and what was found out about it. The dictionaries go by the runs' numbers."""

    study: Study
    findings: dict[int, list[Finding]]
    repairs: dict[int, list[str]]  # on offer; a run is left out if none were tried
    fixes: dict[int, str]  # applied
    comparison: "Comparison | None"


def as_json(report: dict[str, Any]) -> str:
    return msgspec.json.encode(report, enc_hook=lambda value: value.tolist()).decode()


def report_of(outcome: Outcome, history: bool) -> dict[str, Any]:
    study, comparison = outcome.study, outcome.comparison
    objective, optimum, curvature = study.objective, study.optimum, study.curvature
    problem: dict[str, Any] = {
        "parameters": objective.names,
        "rows": objective.rows,
        "skipped_rows": 0,
    }
    if isinstance(objective, FitObjective):
        data = objective.data
        problem |= {
            "skipped_rows": data.skipped_rows,
            "inputs": data.inputs,
            "target": data.target,
            "standardized": objective.scaling is not None,
            "notes": data.notes,
        }
    return {
        "problem": problem,
        "optimum": optimum
        and {
            "params": _named(study, optimum.own),
            "loss": optimum.loss,
            "exact": optimum.exact,
            "unique": optimum.unique,
            "standard_errors": None if optimum.errors is None else _named(study, optimum.errors),
        },
        "curvature": curvature
        and {
            "eigenvalues": curvature.eigenvalues,
            "condition_number": curvature.condition_number,
            "max_stable_lr": curvature.max_stable_rate,
        },
        "comparison": comparison
        and {key: getattr(comparison, key) for key in ("message", "first_difference", "cause")},
        "runs": [
            {
                "name": study.names[i],
                **_run(study, study.results[i], history),
                **_diagnosis(outcome, i),
            }
            for i in study.shown
        ],
    }


def _diagnosis(outcome: Outcome, index: int) -> dict[str, Any]:
    repairs = outcome.repairs.get(index, [])
    findings = [
        {"code": finding.code, "message": finding.message, "repairs": repairs}
        for finding in outcome.findings[index]
    ]
    return {"findings": findings, "fixed": outcome.fixes.get(index)}


def _run(study: Study, result: Result, history: bool) -> dict[str, Any]:
    run, verdict, training = result.trajectory, result.verdict, result.training
    assert verdict
    report = {
        "optimizer": training.optimizer,
        "lr": _named(study, result.rates) if isinstance(training.rate, dict) else result.rates[0],
        "status": verdict.status,
        "ended_by": run.ending,
        "steps": run.steps,
        "start": _named(study, study.objective.to_own(run.params[0])),
        "params": _named(study, study.objective.to_own(run.params[-1])),
        "start_loss": run.loss[0],
        "loss": run.loss[-1],
        "first_within_1pct": verdict.first_within_1pct,
        "holdout": held_out_errors(study, result),
    }
    if result.crowd:
        report["other_starts"] = [_run(study, other, False) for other in result.crowd]
    if history:
        report["history"] = {"loss": run.loss, "params": _named(study, run.own_params.T)}
    return report


def _named(study: Study, values: Array) -> dict[str, Any]:
    return dict(zip(study.objective.names, values, strict=True))
