"""Tables as CSV. Numbers keep every digit, and names can never act as spreadsheet formulas."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from gdstudio.arrays import Array
from gdstudio.experiment.study import Study
from gdstudio.notation import number
from gdstudio.problems.fitting import FitObjective
from gdstudio.work import Work

Rows = Iterator[Sequence[object]]
_BLOCK = 2000


def steps(study: Study) -> Rows:
    """Every step of every run on show. Standardized parameters follow those in own units."""
    objective = study.objective
    held = ["held_out_loss"] * (study.results[0].trajectory.held_out_loss is not None)
    trained = [f"{name}_standardized" for name in objective.names if objective.scaling]
    yield ["run", "step", "epoch", "loss", *held, "gradient_size", *objective.names, *trained]
    for index in study.shown:
        run = study.results[index].trajectory
        columns = [run.positions("epoch"), run.loss, run.held_out_loss, run.gradient_size]
        columns += [run.own_params, run.params if trained else None]
        for step, row in enumerate(_rows([column for column in columns if column is not None])):
            yield [study.names[index], step, *row]


def epochs(study: Study) -> Rows:
    """Each run's loss on all rows after each whole epoch."""
    yield ["epoch", *(study.names[index] for index in study.shown)]
    losses = [study.results[index].trajectory.epoch_losses for index in study.shown]
    for epoch in range(max(map(len, losses), default=0)):
        yield [epoch, *(float(loss[epoch]) if epoch < len(loss) else "" for loss in losses)]


def data(study: Study) -> Rows:
    """The rows trained on."""
    assert isinstance(study.objective, FitObjective)
    dataset = study.objective.data
    yield [*dataset.inputs, dataset.target]
    for *inputs, target in _rows([dataset.rows.array]):
        yield [*inputs, dataset.classes[int(target)] if dataset.classes else target]


def _rows(columns: Sequence[Array]) -> Iterator[list[float]]:
    for at in range(0, len(columns[0]), _BLOCK):
        yield from np.column_stack([column[at : at + _BLOCK] for column in columns]).tolist()


TABLES = {"steps": steps, "epochs": epochs, "data": data}


def aligned(rows: Iterable[Sequence[object]]) -> str:
    """A table as text, rounded for reading."""
    cells = [[number(c, 5) if isinstance(c, float) else str(c) for c in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> Work[None]:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        for count, row in enumerate(rows):
            writer.writerow([_inert(cell) if isinstance(cell, str) else cell for cell in row])
            if count % 500 == 0:
                yield


def _inert(text: str) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    return "'" + text if text.lstrip().startswith(tuple("=+-@")) and text != "-1" else text
