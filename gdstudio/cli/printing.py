"""A study as text, for people."""

from collections.abc import Iterator

import numpy as np

from gdstudio.cli.report import Outcome
from gdstudio.experiment.study import Study
from gdstudio.experiment.summary import curvature_text, held_out_errors, optimum_text, within_text
from gdstudio.export import tables
from gdstudio.notation import counted, number
from gdstudio.problems.fitting import FitObjective

_MOST_PARAMETERS = 8
_MOST_EPOCHS = 30


def as_text(outcome: Outcome, history: bool) -> str:
    study = outcome.study
    blocks = ["\n".join(_facts(study)), tables.aligned(_runs(study))]
    blocks += [f"Repaired {study.names[i]}. {label}." for i, label in outcome.fixes.items()]
    for index, findings in outcome.findings.items():
        if findings:
            repairs = outcome.repairs.get(index, ["--fix, which looks for a repair and applies it"])
            blocks.append(
                "\n  Try: ".join([f"{study.names[index]}: {findings[0].message}", *repairs])
            )
    blocks += [outcome.comparison.message] if outcome.comparison else []
    runs = [study.results[i].trajectory for i in study.shown]
    if history:
        blocks.append(tables.aligned(tables.steps(study)))
    elif any(run.batches.per_epoch > 1 for run in runs) and study.end("epoch") <= _MOST_EPOCHS:
        blocks.append("Loss after each epoch\n" + tables.aligned(tables.epochs(study)))
    return "\n\n".join(blocks)


def _facts(study: Study) -> Iterator[str]:
    objective = study.objective
    if study.experiment.title:
        yield study.experiment.title
    if isinstance(objective, FitObjective):
        data = objective.data
        rows, inputs = counted(objective.rows, "row"), ", ".join(data.inputs)
        yield f"{data.name}: {data.target} from {inputs}; {rows}; {objective.loss_label}."
        yield from data.notes
        if objective.scaling:
            yield "Trained on standardized inputs; parameters are given in the data's own units."
    yield optimum_text(study)
    limit = study.curvature.max_stable_rate if study.curvature else np.inf
    words = "is stable" if objective.quadratic else "is locally stable"
    stable = f" Plain descent {words} below rate {number(limit)}." if limit < np.inf else ""
    yield curvature_text(study) + stable


def _runs(study: Study) -> Iterator[list[object]]:
    names = study.objective.names if len(study.objective.names) <= _MOST_PARAMETERS else ()
    holds_out = held_out_errors(study, study.results[0])
    held = ["held-out loss", "mean error", "max error"] if holds_out else []
    yield ["run", "rate", "verdict", "steps", "within 1% at", "loss", *names, *held]
    for index in study.shown:
        first = study.results[index]
        for count, result in enumerate((first, *first.crowd), 1):
            run, verdict = result.trajectory, result.verdict
            rates = result.rates if isinstance(result.training.rate, dict) else result.rates[:1]
            yield [
                study.names[index] + (f", start {count}" if first.crowd else ""),
                ", ".join(map(number, rates)) if result.training.needs_rate else "none",
                verdict.status if verdict else "",
                f"{run.steps:,}",
                within_text(result) if study.optimum else "",
                number(run.loss[-1]),
                *study.objective.to_own(run.params[-1])[: len(names)].tolist(),
                *(held_out_errors(study, result) or {}).values(),
            ]
