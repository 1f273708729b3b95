"""How numbers are written for people, and read back from them."""

import math
import re
from collections.abc import Collection
from itertools import islice

from gdstudio.errors import InputError

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


def number(value: float, digits: int = 4) -> str:
    """Round to significant digits: 0.6644, 1,008, 1.852e72."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "∞" if value > 0 else "-∞"
    text = f"{value + 0.0:.{digits}g}"  # adding zero turns -0.0 into 0.0
    if 10 <= abs(float(text)) < 1e6:
        return f"{float(text):,.15g}"
    mantissa, _, power = text.partition("e")
    return f"{mantissa}e{int(power)}" if power else text


def exact(value: float) -> str:
    """The shortest text that reads back as the same float."""
    return repr(float(value) + 0.0).removesuffix(".0")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Collection[object], most: int = 12) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, islice(items, most))) + rest


def read_number(text: str, what: str) -> float:
    """A finite number as people type it: 0.01, 0,01, 1e-2 or 2,000. `what` names it in errors."""
    plain = text.strip().replace("−", "-")
    plain = plain.replace(",", "" if _GROUPED.fullmatch(plain) else ".")
    try:
        value = float(plain)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"The {what} must be a number, not '{text}'.")
    return value


def read_whole(text: str, what: str) -> int:
    value = read_number(text, what)
    if not value.is_integer():
        raise InputError(f"The {what} must be a whole number, not '{text}'.")
    return int(value)


def write_range(low: float, high: float) -> str:
    return f"{exact(low)} to {exact(high)}"


def read_range(text: str, what: str) -> tuple[float, float]:
    """Two numbers as in "-9 to 9", "-9:9" or "-9, 9"."""
    ends = re.split(r"\s*(?:to|:|;|\.\.+|…)\s*|,?\s+", text.strip())
    if len(ends) != 2:
        raise InputError(f"The {what} needs two numbers, as in -10 to 10, not '{text}'.")
    return read_number(ends[0], what), read_number(ends[1], what)
