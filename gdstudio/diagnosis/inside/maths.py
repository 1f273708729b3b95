"""Formulas as trees of pieces, which can be typeset or written on one line."""

import math
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from gdstudio.notation import number
from gdstudio.problems.formula import Formula, Name

Kind = Literal[
    "word", "letter", "row", "fence", "fraction", "root", "power", "index", "hat", "cases"
]
# How tightly a piece holds together. A looser one than its place needs gets brackets.
COMPARISON, SIGNED, SUM, PRODUCT, POWER, ATOM = range(6)

_GREEK = {
    "rate": "η", "momentum": "μ", "weight_decay": "λ", "eps": "ε", "alpha": "α", "beta": "β",
    "gamma": "γ", "mu": "μ", "rho": "ρ",
}  # fmt: skip
_INFIX = {  # the sign, how tightly it binds, and what its left and right sides need
    "+": (" + ", SUM, SIGNED, SUM),
    "-": (" − ", SUM, SIGNED, PRODUCT),
    "*": ("·", PRODUCT, PRODUCT, PRODUCT),
    "<": (" < ", COMPARISON, SIGNED, SIGNED),
    ">": (" > ", COMPARISON, SIGNED, SIGNED),
}
_FENCES = {"abs": "||", "floor": "⌊⌋"}


class Piece(NamedTuple):
    kind: Kind
    text: str = ""
    parts: tuple["Piece", ...] = ()
    binds: int = ATOM


def word(text: str, binds: int = ATOM) -> Piece:
    return Piece("word", text, binds=binds)


def signed(value: float, digits: int = 4) -> str:
    return number(value, digits).replace("-", "−")


def numeral(value: float, digits: int = 4) -> Piece:
    text = signed(value, digits)
    return word(text, SIGNED if value < 0 else POWER if "e" in text else ATOM)


def variable(name: str) -> Piece:
    """A name as it is: w2 gets its index, and w1_2_3 all three."""
    if match := re.fullmatch(r"(\D)_?(\d[\d_]*|max|next)", name):
        return Piece("index", parts=(variable(match[1]), word(match[2].replace("_", ","))))
    return Piece("letter", name) if len(name) == 1 else word(name)


def symbol(name: str) -> Piece:
    """One of an update's names, as textbooks write it."""
    if name.endswith("_hat"):
        return Piece("hat", parts=(symbol(name.removesuffix("_hat")),))
    stem = re.sub(r"(\d|_max|_next)$", "", name)
    return variable(_GREEK.get(stem, stem) + name.removeprefix(stem))


def row(*parts: Piece, binds: int = ATOM) -> Piece:
    flat = (inner for part in parts for inner in (part.parts if part.kind == "row" else [part]))
    return Piece("row", parts=tuple(flat), binds=binds)


def _held(piece: Piece, needed: int) -> Piece:
    return piece if piece.binds >= needed else Piece("fence", "()", (piece,))


def combine(operation: str, *operands: Piece) -> Piece:
    first, last = operands[0], operands[-1]
    if operation in _INFIX:
        sign, binds, left, right = _INFIX[operation]
        return row(_held(first, left), word(sign), _held(last, right), binds=binds)
    match operation:
        case "/":
            return Piece("fraction", parts=operands, binds=PRODUCT)
        case "^":
            return Piece("power", parts=(_held(first, ATOM), last), binds=POWER)
        case "negate":
            return row(word("−"), _held(first, PRODUCT), binds=SIGNED)
        case "sqrt":
            return Piece("root", parts=operands, binds=POWER)
        case "where":
            taken = row(operands[1], word("  if "), first)
            return Piece("cases", parts=(taken, row(last, word("  otherwise"))), binds=PRODUCT)
        case "abs" | "floor":
            return Piece("fence", _FENCES[operation], operands)
    listed = [part for operand in operands for part in (word(", "), operand)][1:]
    return row(word(operation), Piece("fence", "()", (row(*listed),)))


def typeset(formula: Formula, named: Callable[[str], Piece]) -> Piece:
    def leaf(term: float | Name) -> Piece:
        if isinstance(term, Name):
            return named(term.text)
        return variable("π") if term == math.pi else numeral(term)

    return formula.fold(leaf, combine)


def plain(piece: Piece) -> str:
    """A piece on one line."""
    texts = [plain(part) for part in piece.parts]
    match piece.kind:
        case "fence":
            return texts[0].join(piece.text)
        case "fraction":
            return "/".join(map(plain, map(_held, piece.parts, (PRODUCT, POWER))))
        case "root":
            return f"√({texts[0]})"
        case "power":
            return texts[0] + ("²" if texts[1] == "2" else "^" + plain(_held(piece.parts[1], ATOM)))
        case "hat":
            return texts[0] + "\N{COMBINING CIRCUMFLEX ACCENT}"
        case "cases":
            return "{" + "; ".join(texts) + "}"
    return piece.text + "".join(texts)
