"""Text in matplotlib: always plain, in a font that has its letters, and cut to fit."""

import threading
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import matplotlib.style
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

FONT = 13.0  # pixels
_FAMILY = "DejaVu Sans"  # it comes with matplotlib, so a figure looks the same everywhere
_STYLE: Any = {
    "font.sans-serif": [_FAMILY, "Verdana"],  # for an SVG's viewer to choose from
    "text.hinting": "no_hinting",  # so that text is as wide at every resolution
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "gdstudio",  # the same figure gives the same file
}
_LOCK = threading.RLock()


@contextmanager
def house_style() -> Iterator[None]:
    """Set aside matplotlib's settings, which the whole process shares. Never yield within it."""
    with _LOCK, matplotlib.style.context(_STYLE, after_reset=True):
        yield


def plain(text: str) -> str:
    """One line, without the control characters that SVG forbids."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in text)


def font(text: str, size: float, bold: bool = False) -> FontProperties:
    others = _fallbacks(frozenset(c for c in text if not c.isascii()))
    weight = "bold" if bold and not others else "normal"  # few fallbacks have a bold
    return FontProperties(family=[_FAMILY, *others, "sans-serif"], size=size, weight=weight)


@lru_cache(maxsize=256)
def _fallbacks(letters: frozenset[str]) -> tuple[str, ...]:
    """The system's fonts that have the letters which ours lacks."""

    def lacking(path: str) -> frozenset[str]:
        return frozenset(c for c in letters if not get_font(path).get_char_index(ord(c)))

    letters, found = lacking(findfont(_FAMILY)), []
    # "Last Resort" has a box for every letter. Naming it keeps matplotlib from warning.
    for entry in sorted(
        (entry for entry in fontManager.ttflist if letters and entry.style == "normal"),
        key=lambda e: ("Last Resort" in e.name, e.weight != 400, "Sans" not in e.name, e.name),
    ):
        with suppress(OSError, RuntimeError):  # the list of fonts may be out of date
            if (left := lacking(entry.fname)) != letters:
                letters = left
                found.append(entry.name)
    return tuple(found)


@lru_cache(maxsize=1024)
def width_of(text: str, size: float = FONT, bold: bool = False) -> float:
    text = plain(text)
    face = font(text, size, bold)
    return float(text_to_path.get_text_width_height_descent(text, face, False)[0]) if text else 0.0


def shortened(text: str, room: float, size: float = FONT, bold: bool = False) -> str:
    """Leave out the middle, since names tend to differ at one end or the other."""

    def cut(kept: int) -> str:
        return f"{text[: kept // 2].rstrip()}…{text[len(text) - (kept + 1) // 2 :].lstrip()}"

    if len(text) < room and width_of(text, size, bold) <= room:
        return text
    tries = range(1, min(len(text), int(room)))
    return cut(bisect_left(tries, True, key=lambda kept: width_of(cut(kept), size, bold) > room))


def wrapped(text: str, room: float, most: int = 2, size: float = FONT) -> list[str]:
    """At most so many lines, broken at spaces where there are any."""
    text, lines = plain(text).strip(), list[str]()
    while len(lines) < most - 1 and shortened(text, room, size) != text:
        tries = range(1, min(len(text), int(room)))
        fits = max(1, bisect_left(tries, True, key=lambda n: width_of(text[:n], size) > room))
        end = text.rfind(" ", fits // 2, fits + 1) + 1 or fits
        lines.append(text[:end].rstrip(" ·"))
        text = text[end:].lstrip(" ·")
    return [*lines, shortened(text, room, size)] if text else lines
