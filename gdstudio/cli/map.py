"""`gdstudio map`."""

import math
from argparse import Namespace
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from gdstudio.analysis.maps import Outcomes, grid_points, outcomes_of
from gdstudio.analysis.sweep import Sweep
from gdstudio.analysis.verdict import STATUSES
from gdstudio.arrays import Array, Indices
from gdstudio.cli.arguments import experiment_parser
from gdstudio.cli.building import build
from gdstudio.cli.exporting import add_exports, check_exports, view_of, write_exports
from gdstudio.cli.progress import watched
from gdstudio.cli.report import as_json
from gdstudio.errors import InputError, check_range
from gdstudio.experiment.dials import Dial, dials_of, sweep_of
from gdstudio.experiment.lab import Lab
from gdstudio.experiment.map_axes import MapAxes
from gdstudio.experiment.view import Range
from gdstudio.export import tables
from gdstudio.export.tables import write_csv
from gdstudio.files import replacing
from gdstudio.notation import counted, listed, number, read_number, read_whole

MOST_RUNS = 2_000_000
MOST_SEARCHES = 70_000  # runs of an optimizer that takes them one at a time
_SHOWN = (40, 12)  # rows and columns of the readable form

Axes = dict[str, Array]


def map_command(arguments: list[str]) -> None:
    parser = experiment_parser("map", "Compute a run at every value of one or two settings.")
    add = parser.add_argument_group("the map").add_argument
    add(
        "--axis",
        metavar="NAME=FROM:TO:COUNT",
        action="append",
        default=[],
        help="once or twice: lr, lr.w, batch, start.x, or a setting such as momentum",
    )
    add("--json", action="store_true", help="print JSON in place of the table")
    add_exports(parser, "map")
    args = parser.parse_args(arguments)
    wanted = _read_axes(args.axis)
    if args.race or any(len(given or ()) > 1 for given in (args.optimizer, args.lr, args.batch)):
        raise InputError("A map varies one run: give --optimizer, --lr and --batch once at most.")
    check_exports(args)

    experiment, view = build(args)
    view = view_of(args, view, experiment.checked().names)
    run = experiment.runs[min(view.selected, len(experiment.runs) - 1)]
    study = watched(Lab().study(replace(experiment, runs=(replace(run, starts=1, hidden=False),))))
    sweep = sweep_of(study, 0)
    dials = dials_of(sweep)
    axes = {name: _values(sweep, dials, name, *spread) for name, spread in wanted.items()}
    if not sweep.training.needs_rate:
        _check_size([len(values) for values in axes.values()], MOST_SEARCHES)
    outcomes = watched(outcomes_of(sweep, grid_points(axes)))

    grids = [path for path in args.export if path.suffix.lower() == ".csv" and args.figure == "map"]
    for path in grids:
        with replacing(path) as draft:
            watched(write_csv(draft, _rows(axes, outcomes)))
    x, *y = (_range(dials[name], values) for name, values in axes.items())
    heights = y[0] if y else (-0.3, 2.0 * sweep.training.steps + 1)
    view = replace(view, selected=0, map=MapAxes(*axes), ranges=view.ranges | {"map": (x, heights)})
    pictures = [path for path in args.export if path not in grids]
    write_exports(Namespace(**vars(args) | {"export": pictures}), study, view)
    print(_as_json(axes, outcomes) if args.json else _as_text(axes, outcomes))


def _read_axes(texts: list[str]) -> dict[str, tuple[float, float, int]]:
    if not 0 < len(texts) <= 2:
        raise InputError("Give --axis once or twice, as in --axis lr=0.001:0.1:50.")
    axes = {}
    for text in texts:
        name, _, spread = (part.strip() for part in text.partition("="))
        if not name or len(parts := spread.split(":")) != 3:
            raise InputError(f"An axis is NAME=FROM:TO:COUNT, as in lr=0.001:0.1:50, not '{text}'.")
        if name in axes:
            raise InputError(f"The axis {name} is given twice.")
        first, last = (read_number(end, f"end of the axis {name}") for end in parts[:2])
        axes[name] = first, last, read_whole(parts[2], f"count of the axis {name}")
        check_range(axes[name][2], 1, MOST_RUNS, f"count of the axis {name}")
    _check_size([count for _, _, count in axes.values()], MOST_RUNS)
    return axes


def _check_size(counts: list[int], most: int) -> None:
    if math.prod(counts) > most:
        size = " × ".join(f"{count:,}" for count in counts)
        raise InputError(f"A grid of {size} is too large: this map can have {most:,} runs.")


def _values(
    sweep: Sweep, dials: dict[str, Dial], name: str, first: float, last: float, count: int
) -> Array:
    if name not in dials:
        raise InputError(
            f"There is no axis '{name}' for {sweep.training.optimizer} on this problem. "
            f"Choose from: {listed(dials, 16)}."
        )
    dial = dials[name]
    for end in first, last:
        if name.startswith("lr") and end <= 0:
            raise InputError(f"The learning rate must be above 0, not {end:g}.")
        check_range(end, dial.allowed[0], math.inf if dial.whole else dial.allowed[1], dial.label)
    by_ratio = dial.log and not dial.whole and min(first, last) > 0
    return dial.nearest((np.geomspace if by_ratio else np.linspace)(first, last, count))


def _range(dial: Dial, values: Array) -> Range:
    low, high = float(values.min()) - 0.4 * dial.whole, float(values.max()) + 0.4 * dial.whole
    return (low, high) if high - low > 1e-11 * abs(high) else dial.usual


def _as_json(axes: Axes, outcomes: Outcomes) -> str:
    columns = {
        "status": np.array(STATUSES, object)[outcomes.status],
        "loss": outcomes.loss,
        "steps": outcomes.steps,
        "first_within_1pct": np.where(outcomes.within < 0, np.array(None), outcomes.within),
    }
    shape = [len(values) for values in axes.values()]
    # As lists of rows, only one row at a time is turned into Python's numbers.
    grids = {k: list(v.reshape(shape)) if shape[1:] else v for k, v in columns.items()}
    return as_json({"axes": axes, **grids})


def _rows(axes: Axes, outcomes: Outcomes) -> tables.Rows:
    yield [*axes, "status", "loss", "steps", "first_within_1pct"]
    columns = outcomes.status, outcomes.loss, outcomes.steps, outcomes.within
    for *point, status, loss, steps, within in zip(
        *grid_points(axes).values(), *columns, strict=True
    ):
        first = int(within) if within >= 0 else ""
        yield [*map(float, point), STATUSES[status], float(loss), int(steps), first]


def _as_text(axes: Axes, outcomes: Outcomes) -> str:
    pace, tally = outcomes.pace, np.bincount(outcomes.status, minlength=len(STATUSES))
    parts = [f"{count:,} {status}" for count, status in zip(tally, STATUSES, strict=True) if count]
    lines = [f"{counted(len(pace), 'run')}: {', '.join(parts)}."]
    if not np.isnan(pace).all():
        best = int(np.nanargmin(pace))
        at = ", ".join(f"{k} {number(v[best])}" for k, v in grid_points(axes).items())
        lines.append(f"Quickest: {at}, in {counted(int(pace[best]), 'step')}.")
    shown = [
        np.unique(np.linspace(0, len(values) - 1, most).round().astype(int))
        for values, most in zip(axes.values(), _SHOWN, strict=False)
    ]
    sampled = math.prod(map(len, shown)) < len(pace)
    lines += ["", "Steps to converge" + (" (a sample; --json gives every run)" if sampled else "")]
    return "\n".join([*lines, tables.aligned(_table(axes, outcomes, shown))])


def _table(axes: Axes, outcomes: Outcomes, shown: list[Indices]) -> Iterator[list[object]]:
    (down, *across), pace = axes.values(), outcomes.pace
    width, columns = (len(across[0]), shown[1]) if across else (1, np.zeros(1, int))
    yield [" \\ ".join(axes), *(map(number, across[0][columns]) if across else ["steps"])]
    for row in shown[0]:
        runs = (row * width + columns).tolist()
        yield [
            number(down[row]),
            *(
                STATUSES[outcomes.status[i]] if np.isnan(pace[i]) else f"{pace[i]:,.0f}"
                for i in runs
            ),
        ]
