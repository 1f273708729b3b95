"""What the text of one cell means: a number, a date, a time or nothing."""

import math
import re
from datetime import UTC, datetime, timedelta

from gdstudio.data.table import DateOrder, Mark

MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null"}

_EPOCH = datetime(1970, 1, 1)
SWAPPED_MARKS = str.maketrans(".,．", ",.,")
_PLAIN_SIGNS = str.maketrans("−–－．’\u00a0\u202f\u2009", "---.'   ")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([, '])\d{3}(\1\d{3})*(\.\d*)?")
_ACCOUNTING = re.compile(r"\((\d[^()]*)\)|(\d.*)-")  # (8) and 8- both stand for -8
_UNIT = re.compile(r"[$€£¥₹%]|(?<=\d) ?°[CF]?$|(?<=\d) [^\W\d][^\s\d]{0,5}$")

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:end]: n for n, name in enumerate(_MONTHS.split(), 1) for end in (3, 4, None)}
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<first>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?P<gap>[-/. ]) ?"
    r"(?:(?P<middle>\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?[.,]?(?P=gap) ?)?(?P<last>\d{1,4})"
    r"(?:,?[ t](?P<hour>\d\d?)(?P<clock>:\d\d[\d:.]*) ?(?P<half>[ap]m)?"
    r" ?(?P<zone>z|utc|[+-][\d:]+)?)?"
)
# Without seconds the hours stop at 23, since 25:30 is more likely minutes and seconds.
_TIME = re.compile(
    r"([01]?\d|2[0-3]|\d{1,9}(?=:..:)):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s?([ap]m)?"
)


def is_blank(cell: str) -> bool:
    """Whether a cell says that there is no value, by a word such as NA or by a dash or a dot."""
    return cell.strip().lower() in MISSING or not any(map(str.isalnum, cell))


def unit_of(cell: str) -> str:
    """The currency, percent sign or unit that is written with a number: $5, 5%, 5 km."""
    return found[0] if (found := _UNIT.search(cell)) else ""


def to_number(cell: str, mark: Mark = ".") -> float | None:
    """The finite number in a cell whose decimal mark is `mark`, if it holds one."""
    text = cell.strip()
    if mark == ",":
        if text.endswith(","):
            return None
        text = text.translate(SWAPPED_MARKS)
    try:
        value = float(text)
    except ValueError:
        try:
            value = float(_as_plain(text))
        except ValueError:
            return None
    return value if math.isfinite(value) and "_" not in text else None  # Python reads 1_2 as 12


def _as_plain(text: str) -> str:
    text = text.translate(_PLAIN_SIGNS)
    if negative := _ACCOUNTING.fullmatch(text):
        text = "-" + (negative[1] or negative[2]).strip()
    grouped = _GROUPED.fullmatch(text)
    return text.replace(grouped[1], "") if grouped else text


def to_days(cell: str, order: DateOrder = "dmy") -> float | None:
    """Days since 1970, if a cell holds a date. `order` matters only for the likes of 01/02/2024."""
    try:
        iso = cell[4:5] == cell[7:8] == "-" and cell[-1].isdigit() and " " not in cell[11:]
        moment = datetime.fromisoformat(cell if iso else _as_iso(cell, order))
    except ValueError:
        return None
    return (moment - (_EPOCH.replace(tzinfo=UTC) if moment.tzinfo else _EPOCH)) / timedelta(days=1)


def _as_iso(cell: str, order: DateOrder) -> str:
    date = _DATE.fullmatch(" ".join(cell.lower().split()))
    if not date or (date["gap"] in ". " and cell.replace(date["gap"], "", 1).isdigit()):
        raise ValueError(cell)
    first, middle, last = date.group("first", "middle", "last")
    if first.isdigit() and len(first) == 4:
        year, month, day = (first, middle, last) if middle else (first, last, "1")
    elif not middle:
        year, month, day = last.zfill(3), first, "1"  # Feb-24 could be a day: insist on 2024
    elif first.isalpha() or (order == "mdy" and middle.isdigit() and date["gap"] != "."):
        month, day, year = first, middle, last
    else:
        day, month, year = first, middle, last
    if date["gap"] == " " and month.isdigit():
        raise ValueError(cell)
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year  # the rule of POSIX strptime
    hour = _hour(date["hour"] or "0", date["half"])
    zone = "Z" if date["zone"] in ("z", "utc") else date["zone"] or ""
    return f"{year}-{_MONTH.get(month, month):0>2}-{day:0>2}T{hour:02}{date['clock'] or ''}{zone}"


def to_hours(cell: str) -> float | None:
    """Hours since midnight, or a duration in hours: 8:30, 8:30 PM, 25:30:00."""
    if not (time := _TIME.fullmatch(cell.strip().lower())):
        return None
    hour, minutes, seconds, half = time.groups("")
    return _hour(hour, half) + int(minutes) / 60 + float(seconds.replace(",", ".") or 0) / 3600


def _hour(hour: str, half: str | None) -> int:
    return int(hour) % 12 + (12 if half == "pm" else 0) if half else int(hour)


def is_number(cell: str) -> bool:
    bare = cell.replace(unit_of(cell.strip()), "")
    return to_number(bare) is not None or to_number(bare, ",") is not None


def is_date(cell: str) -> bool:
    return to_days(cell.strip()) is not None or to_days(cell.strip(), "mdy") is not None


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date under any reading."""
    return is_number(cell) or is_date(cell)
