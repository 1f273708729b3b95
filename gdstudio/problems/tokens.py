"""Cutting a formula into numbers, names and signs, and noticing names that were run together."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

from gdstudio.errors import InputError
from gdstudio.problems.formula import FUNCTIONS

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_FRACTIONS = "¼-¾⅐-⅞"
# Unicode counts fractions and raised letters as parts of a word, which would make eˣ a name.
_LETTER = rf"[^\W{_RAISED}{_FRACTIONS}ⁱⁿʰ-˿ᴬ-ᵡᶛ-ᶿπ]"
_NAME = rf"π|(?![\d_]){_LETTER}+"
_HEAD = re.compile(rf"\s*({_NAME})\s*(\([\w\s,]*\))?\s*=")  # "y =" or "f(x, y) ="
_SPELLINGS = {"**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/"}
CLOSERS = {"(": ")", "[": "]", "{": "}"}
_RUN_TOGETHER = re.compile(r"(x)([yz])|(y)([xz])|(pi|exp|ln|log|sqrt|(?:sin|cos|tan)h?)(\d?)([xy])")


class FormulaError(InputError):
    """A mistake in a formula. `start` and `end` give its place in the text."""

    def __init__(self, problem: str, start: int, end: int) -> None:
        super().__init__(f"In the formula, at character {start + 1}: {problem}")
        self.start, self.end = start, end


class Token(NamedTuple):
    kind: str  # column, number, raised, name, sign or end
    text: str
    start: int
    end: int


def tokens_of(text: str, columns: Collection[str]) -> Iterator[Token]:
    wordlike = (c for c in columns if c[:1].isidentifier() or re.match(r"\d+ ?[^\W\d]", c))
    usable = sorted(wordlike, key=len, reverse=True)
    pattern = re.compile(
        rf"(?P<column>({'|'.join(map(re.escape, usable)) or '(?!)'})(?!{_LETTER}))"
        rf"|(?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+−–]?[0-9]+)?|[{_FRACTIONS}])"
        rf"|(?P<raised>⁻?[{_RAISED}]+)|(?P<name>{_NAME})|(?P<sign>\*\*|\S)"
    )
    head = _HEAD.match(text)
    if head and head[2] and head[1].lower() in FUNCTIONS:
        raise FormulaError(f"only a name may stand before '=', not {head[1]}(…).", *head.span(1))
    for found in pattern.finditer(text, head.end() if head else 0):
        kind, word = str(found.lastgroup), _SPELLINGS.get(found[0], found[0])
        if kind in ("name", "raised"):
            word = unicodedata.normalize("NFKC", word)  # x₁ is x1, and ² is 2
        yield Token(kind, word, *found.span())
    yield Token("end", "", len(text), len(text))


def _is_exponential(tokens: list[Token], at: int) -> bool:
    """Whether a token is raised to something other than a plain number."""
    return tokens[at + 1].text == "^" and tokens[at + 2].kind != "number"


def is_e_a_name(tokens: list[Token]) -> bool:
    """After the coefficients c and d comes e, unless it is the base of an exponential."""
    exponential = any(t.text == "e" and _is_exponential(tokens, i) for i, t in enumerate(tokens))
    return {"c", "d"} <= {token.text for token in tokens} and not exponential


def check_names(tokens: list[Token]) -> None:
    """Refuse the few names that are almost surely a slip: xy, sinx, the Ae of Ae^x, and the bx of
    a x² + bx + c. Any other is a parameter, however it might be split."""
    depth, has_x = 0, any(token.text == "x" for token in tokens)
    for at, token in enumerate(tokens):
        depth += (token.text in CLOSERS) - (token.text in CLOSERS.values())
        if token.kind != "name":
            continue
        before, after = tokens[at - 1], tokens[at + 1]  # the first token follows the end
        whole_term = not depth and before.text in ("+", "-", "") and after.text not in ("*", "/")
        parts = _RUN_TOGETHER.fullmatch(token.text)
        if not parts and has_x and whole_term:
            parts = re.fullmatch(r"([a-z]\d?)(x)", token.text)
        if not parts and _is_exponential(tokens, at):
            parts = re.fullmatch("(.)(e)", token.text)
        if parts:
            first, *rest = filter(None, parts.groups())
            meant = f"{first}({' '.join(rest)})" if first in FUNCTIONS else "*".join([first, *rest])
            raise FormulaError(
                f"'{token.text}' would be one parameter. Write {meant}, or choose another name.",
                token.start,
                token.end,
            )
