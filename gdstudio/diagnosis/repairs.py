"""Changes that make a run go right. Each is tried before it is offered."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from gdstudio.diagnosis.changes import problem_changes, training_changes
from gdstudio.diagnosis.evidence import Evidence
from gdstudio.diagnosis.findings import findings_of
from gdstudio.diagnosis.remedies import FOLLOW_UPS, LAST_RESORTS, REMEDIES
from gdstudio.errors import InputError
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import Ground, Lab
from gdstudio.experiment.study import Study
from gdstudio.notation import counted, number
from gdstudio.problems.problem import Problem
from gdstudio.training.descent import step_cost
from gdstudio.training.settings import Training
from gdstudio.work import Work, quietly

MOST_REPAIRS = 3
_ROUNDS = 4  # a remedy, and what its trials show must be added to it
_BUDGET = 500_000  # for one trial, in estimated microseconds: sizes decide, never a clock


@dataclass(frozen=True)
class Repair:
    label: str  # every setting that it changes, and the outcome
    experiment: Experiment
    flaws: tuple[bool, ...] = ()  # no full cure; spoils other runs; ends short of the last digits


def repairs_of(study: Study, index: int, effort: float = 8 * _BUDGET) -> Work[list[Repair]]:
    """Up to three, the best first. No further remedy is tried once `effort` has been spent."""
    codes = [finding.code for finding in findings_of(study, index)]
    if not codes or (not study.objective.rows and not study.optimum and "no-minimum" in codes):
        return []
    with np.errstate(all="ignore"):
        bench = _Bench(study, index, codes)
        plain = _alone(study.experiment.problem, replace(bench.before.training, mistake=""))
        own = [remedy(plain, bench.before) for code in codes for remedy in REMEDIES.get(code, ())]
        trials = [plain] if codes[0] in ("mistake", "too-few-steps") else []
        spare = [remedy(plain, bench.before) for remedy in LAST_RESORTS]
    trials += [trial for trial in own if trial != plain]
    spare = [trial for trial in spare if trial != plain]
    repairs: dict[str, Repair] = {}
    for number_tried, trial in enumerate(trials + spare):
        good = sum(not any(repair.flaws[:2]) for repair in repairs.values())
        wanted = MOST_REPAIRS if number_tried < len(trials) else 1
        if good >= wanted or bench.spent > effort:
            break
        try:
            if repair := (yield from bench.attempt(trial)):
                repairs[repair.label] = repair
        except InputError:
            continue  # the remedy does not suit this problem, or passes one of its limits
    return sorted(repairs.values(), key=lambda repair: repair.flaws)[:MOST_REPAIRS]


class _Bench:
    """Where one run's remedies are tried."""

    def __init__(self, study: Study, index: int, codes: list[str]) -> None:
        self.study, self.index, self.before = study, index, Evidence(study, index)
        self.harmless = {"collinear"} - {codes[0]}
        self.spent = 0.0
        # The optimum and the curvature can be dear to find, and are known already.
        ground = Ground(study.objective, self.before.run.params[0], study.optimum, study.curvature)
        self._labs = {study.experiment.problem: Lab(ground)}
        self._tried: list[Experiment] = []

    def attempt(self, trial: Experiment) -> Work[Repair | None]:
        """Run a trial, adding to it whatever its own findings call for."""
        repair = None
        for _ in range(_ROUNDS):
            if trial in self._tried:
                break
            self._tried.append(trial)
            training = trial.runs[0].training
            most = self._most_steps(training)
            result = yield from self._run(trial.with_training(0, steps=min(training.steps, most)))
            codes = [f.code for f in findings_of(result, 0) if f.code not in self.harmless]
            with np.errstate(all="ignore"):
                after = Evidence(result, 0)
                rough = _is_rough(after)
                follow_up = FOLLOW_UPS.get(codes[0]) if codes else None
                further = follow_up(trial, after) if follow_up else trial
                if further == trial and (codes or rough):
                    further = _given_time(trial, after, most)
            found = yield from self._repair(result, after, cured=not codes, rough=rough)
            if found and not (repair and repair.flaws <= found.flaws):
                repair = found
            trial = further
        return repair

    def _most_steps(self, training: Training) -> int:
        objective, old = self.study.objective, self.before
        taken = old.run.steps * step_cost(objective, old.training)  # the user waited for as much
        budget = min(max(taken, _BUDGET), 4 * _BUDGET)
        return _round_up(max(20, int(budget / step_cost(objective, training))))

    def _run(self, trial: Experiment) -> Work[Study]:
        study = yield from quietly(self._labs.setdefault(trial.problem, Lab()).study(trial))
        (result,) = study.results
        self.spent += result.trajectory.steps * step_cost(study.objective, result.training)
        return study

    def _repair(
        self, study: Study, after: Evidence, cured: bool, rough: bool
    ) -> Work[Repair | None]:
        old, before, problem = self.study.experiment, self.before, study.experiment.problem
        run, training = after.run, after.training
        gaps = [before.gap, *(abs(e.run.loss[0] - e.best) for e in (before, after))]
        better = after.gap < 0.5 * np.fmin.reduce(gaps)
        if not (cured or (better and after.status != "diverged" and after.gap)):
            return None
        if training.rate == "auto" and training.needs_rate:
            same = before.training.rate == "auto" and before.rates[0] == after.rates[0]
            kept = same and training.steps == before.training.steps
            training = training if kept else replace(training, rate=float(after.rates[0]))
        if run.ending == "tolerance" and training.schedule != "cosine":  # the limit played no part
            training = replace(training, steps=max(before.training.steps, _round_up(run.steps)))
        moved = old if problem == old.problem else old.with_problem(problem)[0]
        experiment = moved.with_run(self.index, training=training)
        experiment.checked()

        others = [i for i in self.study.shown if i != self.index and problem != old.problem]
        shared = " (all runs)" if len(old.runs) > 1 else ""
        changes = [change + shared for change in problem_changes(old.problem, problem)]
        changes += training_changes(before.training, training)
        if not changes:
            return None
        outcome = f"loss {number(after.typical, 3)} after {counted(run.steps, 'step')}"
        if cured and after.optimum:
            (above,) = np.nonzero(run.loss >= after.best + after.allowed)
            done = int(above.max(initial=-1)) + 1
            if done <= before.training.steps < training.steps:  # the parameters needed the rest
                done = run.steps
            outcome = f"done in {counted(done, 'step')}"
        spoilt = yield from self._spoilt(experiment, others)
        if spoilt:
            outcome += f", but spoils {counted(spoilt, 'other run')}"
        label = f"{', '.join(changes)}: {outcome}"
        return Repair(label[0].upper() + label[1:], experiment, (not cured, spoilt > 0, rough))

    def _spoilt(self, experiment: Experiment, others: list[int]) -> Work[int]:
        """How many other runs would end worse, of those that the budget allows trying."""
        count, limit = 0, self.spent + 2 * _BUDGET
        for index in others:
            verdict, training = self.study.results[index].verdict, experiment.runs[index].training
            cost = training.steps * step_cost(self.study.objective, training)
            if verdict and verdict.status != "diverged" and self.spent + cost < limit:
                (result,) = (yield from self._run(_alone(experiment.problem, training))).results
                status = result.verdict and result.verdict.status
                count += status == "diverged" or verdict.status == "converged" != status
        return count


def _given_time(trial: Experiment, e: Evidence, most: int) -> Experiment:
    """Let a run go on, if it is on its way and can get there in `most` steps."""
    if e.run.ending == "tolerance":
        return trial.with_training(0, tolerance=None, freeze=False)
    hopeless = e.run.steps > 100 and e.steps_to_go > most
    if (
        e.status in ("stalled", "diverged")
        or e.hovers
        or hopeless
        or (e.run.batches.random and not e.short)
    ):
        return trial
    fewest = 1000 if e.training.needs_rate else 100
    return trial.with_training(0, steps=min(max(10 * e.training.steps, fewest), most))


def _alone(problem: Problem, training: Training) -> Experiment:
    return Experiment(problem, (Run(training),))


def _round_up(steps: int) -> int:
    unit: int = 10 ** (len(str(steps)) - 1)
    return -(-steps // unit) * unit


def _is_rough(e: Evidence) -> bool:
    """Whether the parameters miss the optimum's first four digits."""
    if not (e.optimum and e.optimum.unique):
        return False
    start, end = e.run.own_params[0], e.objective.to_own(e.run.params[-1])
    slack = 1e-4 * np.abs(e.optimum.own) + 1e-6 * np.abs(start - e.optimum.own).max()
    return not (np.abs(end - e.optimum.own) <= slack).all()
