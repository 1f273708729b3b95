"""The numbers in a user's history, how finely they are written, and what each column may hold."""

import math
import re
from dataclasses import dataclass
from itertools import islice

import numpy as np

from gdstudio.arrays import Array
from gdstudio.data.cells import is_number, to_number
from gdstudio.data.table import Column, Mark, Table
from gdstudio.errors import InputError
from gdstudio.notation import counted, listed
from gdstudio.work import Work

MOST_CELLS = 2_000_000

_STEP = re.compile(r".*(step|epoch|iter).*|it|itr|[iknt]|index|idx|unnamed0")
_LOSS = re.compile(r".*(loss|cost|err|mse|sse|mae|objective).*|[jlef]|[jlf](w|wb|x|xy|theta|hist)")
_BIAS = re.compile(r"[bc]|bias|intercept|const(ant)?|offset|\D+0")
_EXTRA = re.compile(
    r"(d|dj|dl|grad|delta|val|test|held|acc|time|sec|elapsed|stepsize).*|g[wb\d]?|lr|eta|.*rate"
)

Layout = dict[int, int]  # from a parameter's place, or LOSS, to the column that holds it
LOSS = -1


@dataclass(frozen=True, eq=False)
class Record:
    titles: list[str]
    values: Array  # NaN for a gap, and infinite once the column has overflowed
    slack: Array  # half a unit in the last place of each value
    counter: Array | None  # the column of steps or epochs
    layouts: list[Layout]  # the likeliest first
    single: bool  # whether every value could be a rounded float32


def record_of(table: Table, names: tuple[str, ...]) -> Work[Record]:
    """Read a history of the parameters with these names."""
    if len(table.lines) * len(table.columns) > MOST_CELLS:
        raise InputError(f"{table.name} has over {MOST_CELLS:,} cells. Record fewer of the steps.")
    if len(table.lines) < 2:
        raise InputError(f"{table.name} has one row. A history needs a row for each step.")
    read = {}
    for column in table.columns:
        if not column.dates and any(map(is_number, islice(column.cells(), 3))):
            read[column] = yield from _numbers(column, table.reading.decimal or ".")
    counter = _take_counter(table, read, names)
    layouts = _layouts(table, list(read), names)
    values, slack = (np.column_stack(part) for part in zip(*read.values(), strict=True))
    with np.errstate(all="ignore"):
        long = slack < 4e-10 * np.abs(values)  # Python writes a float32 in at most nine digits
        double = long & (np.abs(values.astype(np.float32) - values) > 1.01 * slack)
    single = not double[:, list(layouts[0].values())].any()
    return Record([column.name for column in read], values, slack, counter, layouts, single)


def _numbers(column: Column, mark: Mark) -> Work[tuple[Array, Array]]:
    """A column's values and their slack."""
    rows = []
    for i, cell in enumerate(column.cells()):
        digits, _, exponent = cell.lower().partition("e")
        value = to_number(cell, mark)
        place = (to_number(exponent) or 0) - sum(map(str.isdigit, digits.partition(mark)[2]))
        lacking = (math.inf if cell else math.nan, math.nan, False)
        rows.append(lacking if value is None else (value, place, bool(exponent)))
        if i % 2000 == 0:
            yield
    values, places, scientific = np.array(rows).T
    finite = np.isfinite(values)
    values[~finite & np.logical_or.accumulate(finite[::-1])[::-1]] = np.nan  # it went on: a gap
    with np.errstate(all="ignore"):
        # Trailing zeros get dropped, so 0.5 is as fine as the column's decimals or digits allow.
        sizes = np.floor(np.log10(np.abs(values)))
        finest = np.fmax(np.fmin.reduce(places), sizes - np.fmax.reduce(sizes - places))
        return values, np.nan_to_num(0.5 * 10 ** np.where(scientific, places, finest), posinf=0)


def _key(column: Column) -> str:
    """A name without its punctuation. Empty if it was made up."""
    key = re.sub(r"[\W_]", "", column.name.lower())
    return "" if re.fullmatch(r"(column)?\d*", key) else key


def _take_counter(
    table: Table, read: dict[Column, tuple[Array, Array]], names: tuple[str, ...]
) -> Array | None:
    """Remove the columns that count, and return the one that counts steps or epochs."""
    found = []
    for i, (column, (values, _)) in enumerate(list(read.items())):
        if not (np.isfinite(values).all() and (values % 1 == 0).all()) or column.name in names:
            continue
        gaps = np.diff(values)
        even = gaps.min() > 0 and len(set(gaps[1:-1])) <= 1 and 0 <= values[0] <= gaps.max()
        if _STEP.fullmatch(_key(column)) or (not _key(column) and even and i < 2 <= len(read)):
            found.append((gaps.min() > 0, bool(_key(column)), -i, column, read.pop(column)[0]))
    if not found:
        return None
    rises, _, _, column, values = max(found)
    if not rises:
        line = table.lines[1 + int((np.diff(values) <= 0).argmax())]
        raise InputError(
            f"In {table.name}, {column.name} does not go up on line {line}. "
            "Give the rows of one run, in order."
        )
    return values - min(values[0], 0)


def _layouts(table: Table, columns: list[Column], names: tuple[str, ...]) -> list[Layout]:
    keys, count = [_key(column) for column in columns], len(names)
    titles = [column.name.lower().replace("_", "") for column in columns]
    wanted = [name.lower().replace("_", "") for name in names]
    named = {i: titles.index(name) for i, name in enumerate(wanted) if name in titles}
    rest = [j for j, key in enumerate(keys) if j in named.values() or not _EXTRA.fullmatch(key)]
    losses = [j for j in rest if j not in named.values() and _LOSS.fullmatch(keys[j])]
    rest = [j for j in rest if j not in losses]
    loss = {LOSS: losses[0]} if losses else {}

    def orders(places: list[int]) -> list[Layout]:
        biases = [j for j in places if _BIAS.fullmatch(keys[j])]
        if names[-1] == "b" and len(biases) == 1 and "a" not in keys:  # a + b·x is common too
            return [dict(enumerate([j for j in places if j not in biases] + biases))]
        tried = places, places[1:] + places[:1], places[::-1]
        return [dict(enumerate(order)) for order in dict.fromkeys(map(tuple, tried))]

    if len(named) == count:
        others = [j for j in rest if j not in named.values()]
        return [named | (loss or ({LOSS: others[0]} if len(others) == 1 else {}))]
    if len(rest) == count:
        either = [{LOSS: rest[0]}] if count == 1 and not loss else []
        return [order | loss for order in orders(rest)] + either
    if len(rest) == count + 1 and not loss:
        ends = (rest[:-1], rest[-1]), (rest[1:], rest[0])
        return [order | {LOSS: end} for places, end in ends for order in orders(places)]
    if len(rest) == len(named) and (named or loss):
        return [named | loss]
    if loss or len(rest) == 1:
        return [loss or {LOSS: rest[0]}]
    raise InputError(
        f"Cannot tell which columns of {table.name} hold the loss or the parameters: it has "
        f"{counted(len(columns), 'column')} of values for {counted(count, 'parameter')}. "
        f"Name them in a first line, from: step, loss, {listed(names)}."
    )
