"""Tables as CSV. Numbers keep every digit, and names can never act as spreadsheet formulas."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from gdstudio.arrays import Array
from gdstudio.errors import InputError
from gdstudio.experiment.study import Study
from gdstudio.notation import number
from gdstudio.problems.fitting import FitObjective
from gdstudio.work import Work

Rows = Iterator[Sequence[object]]
_BLOCK = 2000
_SIGNED = re.compile(r"[+-][0-9]+(\.[0-9]+)?")  # such as the class -1, which is harmless


def steps(study: Study) -> Rows:
    """Every step of every run on show. Standardized parameters follow those in own units."""
    objective = study.objective
    held = [] if study.results[0].trajectory.held_out_loss is None else ["held_out_loss"]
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
    if not isinstance(study.objective, FitObjective):
        raise InputError("A surface has no data to export.")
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


def write_table(path: Path, table: str, study: Study) -> Work[None]:
    if table == "steps":
        study = yield from study.exact()
    classes = study.objective.data.classes if isinstance(study.objective, FitObjective) else None
    yield from write_csv(path, TABLES[table](study), (*study.names, *(classes or ())))


def write_csv(path: Path, rows: Rows, names: Sequence[str] = ()) -> Work[None]:
    """`names` are those that may stand below the first row."""
    header = next(rows)
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    encoding = "utf-8" if "".join(map(str, (*header, *names))).isascii() else "utf-8-sig"
    with path.open("w", newline="", encoding=encoding) as file:
        writer, cells = csv.writer(file), 0
        for row in chain([header], rows):
            writer.writerow([_inert(c) if isinstance(c, str) or c == -np.inf else c for c in row])
            cells += len(row)
            if cells > 4000:
                cells = 0
                yield


def _inert(cell: object) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    text = str(cell)
    return "'" + text if re.match(r"\s*[=+\-@]", text) and not _SIGNED.fullmatch(text) else text
