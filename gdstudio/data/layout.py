"""Telling a table's names and rows from the titles, comments and totals around them."""

import re
from collections import Counter
from statistics import mode

from msgspec import Struct

from gdstudio.data.cells import is_blank, is_value, to_number
from gdstudio.data.separators import COMMENT
from gdstudio.data.table import MOST_COLUMNS, Ambiguous, Reading, Row, quoted
from gdstudio.errors import InputError

_UNIT = re.compile(r"\W*|\(.*\)|\[.*\]|[kcmµ]?[msgVAW]|sec|min|h|°[CF]|[km]*/[hs]|USD|EUR")
_SPARE = 20  # columns that are empty in the first rows, but may fill further down
_GUARD = re.compile(r"^'(?=\s*[=+@-])")  # keeps a spreadsheet from running a name as a formula


class Layout(Struct, frozen=True):
    names: list[str]  # one for each column; empty where the file gives none
    header: int | None  # the line that holds the names
    start: int  # the first line of data
    groups: frozenset[str]  # texts that begin several of the first rows


def find_layout(head: list[Row], name: str, reading: Reading) -> Layout:
    """Work out where the table starts from the first rows of a file."""
    rows = [
        (line, [cell.strip() for cell in cells]) for line, cells in head if filled_length(cells)
    ]
    if any(filled_length(cells) > MOST_COLUMNS for _, cells in rows):
        raise InputError(f"{name} has more than the limit of {MOST_COLUMNS:,} columns.")
    data = [row for row in rows if not _is_comment(row[1]) and any(map(is_value, row[1]))]
    if not data:
        raise InputError(f"{name} has no rows of numbers." if rows else f"{name} is empty.")
    typical = [cells for _, cells in reversed(data[-20:])]
    used, width = mode(map(filled_length, typical)), mode(map(len, typical))
    # A spreadsheet may write thousands of empty cells after every row.
    most = max(filled_length(cells) for _, cells in rows) + _SPARE
    width = min(width, most)
    votes = Counter(i for cells in typical for i, cell in enumerate(cells) if is_value(cell))
    numeric = [i for i in sorted(votes) if 2 * votes[i] >= max(votes.values())]

    def words(cells: list[str]) -> int:
        """How many cells hold words where the rows below hold numbers."""
        return sum(
            not (is_blank(cells[i]) or is_value(cells[i])) for i in numeric if i < len(cells)
        )

    clean = (row for row in data if len(row[1]) >= used and not words(row[1]))
    first = next(clean, data[0])
    above = [row for row in rows if row[0] < first[0] and not row[1][0].startswith("sep=")]
    labelled = reading.separator != "," and _has_row_labels(typical)
    options = [
        (line, names)
        for line, cells in above
        if (names := _as_names(cells, used, reading.separator, labelled)) and words(names)
        if 2 * sum(map(bool, names)) >= used
    ]
    # The fullest row wins, then the lowest, unless it only gives units for the one above.
    header = max(
        options, key=lambda row: (words(row[1]), not _is_units(row[1]), row[0]), default=None
    )
    if reading.header is None:
        _check_certain(header, first, above, typical, name, reading)
    elif reading.header:
        header = header or first
    else:
        header = None
    leads = Counter(cells[0] for _, cells in data)
    groups = frozenset(lead for lead, count in leads.items() if count > 1)
    if header is None:
        start = next(line for line, cells in data if line == first[0] or len(cells) == width)
        return Layout([""] * width, None, start, groups)
    line, names = header
    below = (n for n, cells in rows if n > line and not _is_units(cells))
    names = [_GUARD.sub("", " ".join(cell.split())) for cell in names[:most]]
    return Layout(names + [""] * (width - len(names)), line, next(below, line + 1), groups)


def filled_length(cells: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def _is_comment(cells: list[str]) -> bool:
    return bool(COMMENT.match(cells[0]))


def _is_units(cells: list[str]) -> bool:
    return all(_UNIT.fullmatch(cell) and not is_value(cell) for cell in cells)


def _has_row_labels(rows: list[list[str]]) -> bool:
    labels = {cells[0] for cells in rows if cells[0].isdigit() or not is_value(cells[0])}
    return len(labels) == len(rows)


def _as_names(cells: list[str], used: int, separator: str | None, labelled: bool) -> list[str]:
    """A row as the names of at least `used` columns, or nothing if it cannot be that."""
    if _is_comment(cells) and (cells[0] != "#" or separator == " "):
        cells = [cells[0].lstrip("#%/ "), *cells[1:]]  # numpy.savetxt writes names as a comment
        cells = cells if cells[0] else cells[1:]
        return cells if len(cells) == used and not any(":" in cell for cell in cells) else []
    if labelled and 1 < len(cells) == used - 1:
        return ["", *cells]  # R gives its column of row labels no name
    return cells if len(cells) == used or (len(cells) > used and separator != " ") else []


def _check_certain(
    header: Row | None,
    first: Row,
    above: list[Row],
    typical: list[list[str]],
    name: str,
    reading: Reading,
) -> None:
    """Stop if the top of the table could be either names or data."""
    line, cells = header or first
    if header is None and above and reading.separator not in (" ", None):
        top, names = above[-1]
        if top == line - 1 and 1 < len(names) < filled_length(cells) and not _is_comment(names):
            raise InputError(
                f"Line {top} of {name} has {len(names)} names, but line {line} has "
                f"{filled_length(cells)} cells. Name each column, or skip a title with --no-header."
            )
    if any(map(is_value, cells)) if header else _is_numbering(cells, typical[:-1]):
        raise Ambiguous(
            f"Line {line} of {name} holds {quoted(', '.join(cells))}. "
            "Are these the names of the columns, or data?",
            "header",
            (True, "Names of the columns"),
            (False, "Data"),
        )


def _is_numbering(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a row counts 2019, 2020, ... or 0, 1, ... above numbers of another sort."""
    places = [i for i, cell in enumerate(cells) if is_value(cell)]
    run = [to_number(cells[i]) for i in places]
    start = run[0] or 0
    under = [row[i] for row in below for i in places if i < len(row)]
    if len(run) < 2 or not under or run != [start + i for i in range(len(run))]:
        return False
    if start == 0:
        return not any(cell.isdigit() for cell in under)
    return 1900 <= start <= 2100 and not any(re.fullmatch(r"(19|20)\d\d", cell) for cell in under)
