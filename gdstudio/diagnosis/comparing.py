"""Checking a user's own history of a run against ours."""

import math
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from gdstudio.data.dataset import Values
from gdstudio.data.table import Table
from gdstudio.diagnosis.checking.matching import DOUBLE, Match, match
from gdstudio.diagnosis.checking.records import LOSS, Record, record_of
from gdstudio.diagnosis.checking.search import Search
from gdstudio.diagnosis.checking.trials import Suspect, trial_of
from gdstudio.errors import InputError
from gdstudio.experiment.experiment import Experiment, History
from gdstudio.experiment.study import Result, Study
from gdstudio.notation import listed, number
from gdstudio.training.settings import MOST_STEPS
from gdstudio.work import Work


@dataclass(frozen=True)
class Comparison:
    experiment: Experiment  # with the file's start, and the file as its history
    message: str
    first_difference: int | None  # the first step that differs by more than the file's rounding
    cause: str  # the name of what reproduces the file, if anything does


def compare(study: Study, index: int, table: Table) -> Work[Comparison]:
    result, names = study.results[index], study.objective.names
    record = yield from record_of(table, names)
    if record.counter is not None and record.counter[-1] >= MOST_STEPS:
        raise InputError(f"{table.name} counts to {MOST_STEPS:,} steps or more, which is too many.")
    ours, search = trial_of(result), Search(record, result)
    suspect, found = yield from search.explain(ours, study.experiment)
    beside = yield from match(record, ours, found.alignment, search.error)

    if suspect and not suspect.cause and found.factor != 1:
        text = f"the same steps with the loss multiplied by {number(found.factor)}"
        suspect = Suspect("loss-scale", text, ours)
    step, sentences = _difference(table, study.names[index], names, beside)
    if step is None:
        strict = yield from match(record, ours, found.alignment, DOUBLE)
        if not strict.plain.all():
            sentences.append("What is left is the rounding of float32.")
    elif suspect and suspect.cause:
        sentences.append(f"The file is reproduced by {suspect.text}.")
    else:
        sentences += _hints(found, result, bool(suspect))
    cause = suspect.cause if suspect and step is not None else ""
    sentences += _notes(record, names, found, cause)
    experiment = _adopted(study, index, table.name, record, found)
    return Comparison(experiment, " ".join(sentences), step, cause)


def _adopted(study: Study, index: int, name: str, record: Record, found: Match) -> Experiment:
    """The experiment with the file as its history, and the run starting where the file does."""
    alignment, result, names = found.alignment, study.results[index], study.objective.names
    values, columns = alignment.laid_out(record.values), ["step"]
    parts = [alignment.steps[:, None].astype(float)]
    if LOSS in alignment.layout:
        loss = values[:, -1:]
        if found.lag and (np.diff(alignment.steps) == 1).all():  # each moves up to its own step
            loss = np.vstack([loss[1:], [np.nan]])
        columns, parts = [*columns, "loss"], [*parts, loss]
    if len(alignment.params) == len(names):
        columns, parts = [*columns, *names], [*parts, alignment.to_own(values[:, :-1])]
    rows = np.hstack(parts)
    rows = rows[np.isfinite(rows).all(axis=1)]
    history = History(name, tuple(columns), Values(rows)) if len(rows) and parts[1:] else None
    experiment = replace(study.experiment, history=history)
    start = alignment.to_own(alignment.start)
    if np.allclose(start, result.trajectory.own_params[0], rtol=1e-12, atol=0):
        return experiment
    rate = result.training.rate
    if rate == "auto" and result.training.needs_rate:  # it would change with the start
        rate = float(result.rates[0])
    own = dict(zip(names, start.tolist(), strict=True))
    return experiment.with_training(index, start=own, start_ranges={}, rate=rate)


def _difference(
    table: Table, run: str, names: tuple[str, ...], beside: Match
) -> tuple[int | None, list[str]]:
    steps = beside.alignment.steps
    if beside.plain.all():
        end = f"in all {len(steps):,} rows, up to step {steps[-1]:,}"
        if beside.horizon is not None:
            end = f"up to step {beside.horizon:,}. From there on, rounding alone changes the path"
        return None, [f"{table.name} agrees with “{run}” {end}."]
    row, column = np.argwhere(~beside.plain)[0]
    step = max(0, int(steps[row]) - beside.lag * (column == len(names)))
    theirs, ours = beside.theirs[row, column], beside.ours[row, column]
    digits = next((d for d in range(4, 17) if number(theirs, d) != number(ours, d)), 17) + 1
    written = number(theirs, digits) if math.isfinite(theirs) else "no finite number"
    return int(step), [
        f"{table.name} first differs from “{run}” at step {step:,}: for "
        f"{(*names, 'the loss')[column]} it has {written}, and the run has {number(ours, digits)}."
    ]


def _hints(found: Match, result: Result, same_path: bool) -> list[str]:
    """Where to look when nothing reproduces the file."""
    if same_path:
        return ["The parameters agree throughout. The run's loss is that of all the rows."]
    hints = ["No classic mistake reproduces the file."]
    if result.trajectory.batches.random:
        hints.append("The run draws at random, so it agrees only with a loop that draws the same.")
    if not found.alignment.params and not found.reach:
        hints.append("Losses do not show where a run began: give the run your start and your loss.")
    elif found.alignment.from_row and found.reach == 1 and result.training.optimizer != "gd":
        hints.append("If its first row follows an update, give the run your start.")
    return hints


def _notes(record: Record, names: tuple[str, ...], found: Match, cause: str) -> list[str]:
    """How the file was read, wherever that is not as it was written."""
    alignment, counter = found.alignment, record.counter
    steps, meanings = alignment.steps, {i: (*names, "the loss")[i] for i in alignment.layout}
    renamed = [
        f"{record.titles[j]} as {meanings[i]}"
        for i, j in sorted(alignment.layout.items(), key=lambda pair: pair[1])
        if record.titles[j].lower() != meanings[i].removeprefix("the ").lower()
    ]
    unused = [title for j, title in enumerate(record.titles) if j not in alignment.layout.values()]
    as_written = np.array_equal(steps, np.arange(len(steps)) if counter is None else counter)
    scaled = found.factor != 1 and cause != "loss-scale"
    notes = {
        f"Read {listed(renamed, 4)}.": renamed,
        f"Left out: {listed(unused, 4)}.": unused,
        "The start is its first row.": alignment.from_row,
        "It has no step 0.": steps[0] > 0,
        f"Its rows are steps {listed(steps[:3])}{', …' if len(steps) > 3 else '.'}": not as_written,
        "Its parameters are in standardized units.": alignment.scaling,
        "Each loss is from before its row's update.": found.lag,
        f"Its loss is {number(found.factor)} times the run's.": scaled,
        "It ends in overflow.": np.isinf(found.theirs).any() and found.whole,
    }
    return [note for note, applies in notes.items() if applies]
