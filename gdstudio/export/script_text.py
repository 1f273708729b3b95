"""Writing numbers, lists and a user's words as Python. The words can never become code."""

import keyword
import math
import re
import textwrap
import unicodedata
from collections.abc import Iterable

from gdstudio.arrays import Array
from gdstudio.notation import exact

_FAMOUS = {math.pi: "np.pi", 2 * math.pi: "(2 * np.pi)", math.e: "np.e", math.inf: "np.inf"}


def literal(value: float) -> str:
    if math.isnan(value):
        return "np.nan"
    size = _FAMOUS.get(abs(value)) or exact(abs(value))
    return f"-{size}" if value < 0 else size


def as_float(code: str) -> str:
    """Write 3 as 3.0, from which a library makes an array of floats rather than of integers."""
    return re.sub(r"^(-?\d+)$", r"\1.0", code)


def wrapped(head: str, items: Iterable[str], tail: str) -> str:
    """A list or a call, on one line if it fits."""
    parts = list(items)
    if len(line := head + ", ".join(parts) + tail) <= 96:
        return line
    rows = [""]
    for part in parts:
        if rows[-1] and len(rows[-1]) + len(part) > 90:
            rows.append("")
        rows[-1] += f" {part},"
    return "\n".join([head, *(f"   {row}" for row in rows), tail])


def vector(values: Array, library: str) -> str:
    if not values.any():
        return f"{library}.zeros({len(values)})"
    numbers = (as_float(literal(value)) for value in values)
    return wrapped("np.array([" if library == "np" else "torch.tensor([", numbers, "])")


def printable(text: str) -> str:
    """On one line, and with no control characters: safe in a comment."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def comment(text: str) -> str:
    return "\n".join(f"# {line}" for line in textwrap.wrap(printable(text), 94))


def block(head: str, body: Iterable[str]) -> str:
    return head + "\n" + textwrap.indent("\n".join(body), "    ")


class Names:
    """Hands out identifiers that are all different, whatever they were asked to be."""

    def __init__(self, *taken: str) -> None:
        self._taken = {"np", "torch", "len", "abs", "maximum", "minimum", *taken, *keyword.kwlist}

    def fresh(self, wish: str) -> str:
        letters = unicodedata.normalize("NFKC", wish[:30])  # as Python itself reads a name
        stem = "".join(c if f"a{c}".isidentifier() else "_" for c in letters).strip("_")
        name = stem = stem if stem.isidentifier() else f"column_{stem}"
        count = 1
        while name in self._taken:
            count += 1
            name = f"{stem}_" if keyword.iskeyword(name) else f"{stem}_{count}"
        self._taken.add(name)
        return name
