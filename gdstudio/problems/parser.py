"""Reading a formula as people write it: 2x^2, x², ln(x), e^x, |x|, y = a·x + b.

Text that could mean two things is refused, since a wrong guess would train without complaint.
"""

import difflib
import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple, NoReturn

from gdstudio.errors import InputError
from gdstudio.problems.formula import ARITY, CONSTANTS, FUNCTIONS, Formula, Name, Term

LONGEST = 2000  # characters
DEEPEST = 60  # levels of brackets, signs and powers

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_FRACTIONS = "¼-¾⅐-⅞"
# Unicode counts fractions and raised letters as parts of a word, which would make eˣ a name.
_LETTER = rf"[^\W{_RAISED}{_FRACTIONS}ⁱⁿʰ-˿ᴬ-ᵡᶛ-ᶿπ]"
_NAME = rf"π|(?![\d_]){_LETTER}+"
_HEAD = re.compile(rf"\s*({_NAME})\s*(\([\w\s,]*\))?\s*=")  # "y =" or "f(x, y) ="
_SPELLINGS = {"**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_RUN_TOGETHER = re.compile(r"(x)([yz])|(y)([xz])|(pi|exp|ln|log|sqrt|(?:sin|cos|tan)h?)(\d?)([xy])")


class FormulaError(InputError):
    """A mistake in a formula. `start` and `end` give its place in the text."""

    def __init__(self, problem: str, start: int, end: int) -> None:
        super().__init__(f"In the formula, at character {start + 1}: {problem}")
        self.start, self.end = start, end


class _Token(NamedTuple):
    kind: str  # column, number, raised, name, sign or end
    text: str
    start: int
    end: int


def parse(text: str, columns: Collection[str] = ()) -> Formula:
    """Read a formula. The names in `columns` may hold spaces or signs, and hide the constants."""
    if len(text) > LONGEST:
        raise InputError(f"The formula has {len(text):,} characters; the limit is {LONGEST:,}.")
    tokens = list(_tokens(text, columns))
    parser = _Parser(tokens, CONSTANTS.keys() - {"e"} if _is_e_a_name(tokens) else CONSTANTS)
    parser.comparison()
    if parser.next.kind != "end":
        parser.fail(f"'{parser.next.text}' is not expected here.")
    _check_names(tokens)
    return Formula(tuple(parser.terms))


def in_natural_order(names: Iterable[str]) -> tuple[str, ...]:
    """Alphabetical, with b2 before b10."""

    def key(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name

    return tuple(sorted(names, key=key))


def _tokens(text: str, columns: Collection[str]) -> Iterator[_Token]:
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
        yield _Token(kind, word, *found.span())
    yield _Token("end", "", len(text), len(text))


def _is_exponential(tokens: list[_Token], at: int) -> bool:
    """Whether a token is raised to something other than a plain number."""
    return tokens[at + 1].text == "^" and tokens[at + 2].kind != "number"


def _is_e_a_name(tokens: list[_Token]) -> bool:
    """After the coefficients c and d comes e, unless it is the base of an exponential."""
    exponential = any(t.text == "e" and _is_exponential(tokens, i) for i, t in enumerate(tokens))
    return {"c", "d"} <= {token.text for token in tokens} and not exponential


def _check_names(tokens: list[_Token]) -> None:
    """Refuse the few names that are almost surely a slip: xy, sinx, the Ae of Ae^x, and the bx of
    a x² + bx + c. Any other is a parameter, however it might be split."""
    depth, has_x = 0, any(token.text == "x" for token in tokens)
    for at, token in enumerate(tokens):
        depth += (token.text in _CLOSERS) - (token.text in _CLOSERS.values())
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


def _hint(name: str) -> str:
    """What someone who called an unknown function may have meant."""
    if name[1:] in FUNCTIONS:
        return f"Did you mean {name[0]}*{name[1:]}?"
    close = difflib.get_close_matches(name.lower(), list(FUNCTIONS), 1)
    return f"Did you mean {close[0]}?" if close else f"To multiply, write {name}*(…)."


class _Parser:
    """Recursive descent: one method for each level of precedence, loosest first."""

    def __init__(self, tokens: list[_Token], constants: Collection[str]) -> None:
        self.tokens, self.constants, self.at = tokens, constants, 0
        self.terms: list[Term] = []
        self.depth = 0
        self.within_bars = False

    @property
    def next(self) -> _Token:
        return self.tokens[self.at]

    @property
    def last(self) -> _Token:
        return self.tokens[self.at - 1]

    def advance(self) -> _Token:
        self.at += 1
        return self.last

    def take(self, *signs: str) -> str:
        return self.advance().text if self.next.text in signs else ""

    def fail(self, problem: str, token: _Token | None = None) -> NoReturn:
        token = token or self.next
        raise FormulaError(problem, token.start, token.end)

    def comparison(self) -> None:
        self.sum()
        if sign := self.take("<", ">"):
            self.sum()
            self.terms.append(sign)

    def sum(self) -> None:
        self.product()
        while sign := self.take("+", "-"):
            self.product()
            self.terms.append(sign)

    def product(self) -> None:
        self.signed()
        while (sign := self.take("*", "/")) or self.starts_factor():
            if not sign and self.next.kind == "number":
                self.fail(f"an operator is missing before {self.next.text}.")
            self.signed()
            operands = [term for term in self.terms[-3:] if term != "negate"][-2:]
            fraction = all(isinstance(term, float) for term in operands)  # as in -1/2 x
            if sign == "/" and self.starts_factor() and not fraction:
                self.fail("a/2b can be read two ways. Write a/(2b), or a/2*b.")
            self.terms.append(sign or "*")

    def starts_factor(self) -> bool:
        if self.next.text == "|":
            return not self.within_bars
        return self.next.kind in ("column", "number", "name") or self.next.text in (*_CLOSERS, "√")

    def signed(self) -> None:
        self.depth += 1
        if self.depth > DEEPEST:
            self.fail(f"it nests more than {DEEPEST} levels deep.")
        if sign := self.take("-", "+", "√"):
            self.signed()
            if sign == "√" and self.runs_on():
                self.fail("√2x can be read two ways. Write √(2x), or √2*x.")
            self.terms += {"-": ["negate"], "+": [], "√": ["sqrt"]}[sign]
        else:
            base = self.next
            self.value()
            self.power(base)
        self.depth -= 1

    def runs_on(self) -> bool:
        """Whether an operand without brackets might be meant to take in the next factor too."""
        bare = self.last.kind in ("column", "number", "name")
        return bare and self.starts_factor() and self.next.text.lower() not in FUNCTIONS

    def power(self, base: _Token) -> None:
        if self.next.kind == "raised":
            self.terms += [self.number(self.advance()), "^"]
        elif self.take("^"):
            self.signed()
            touching = self.last.end == self.next.start
            if self.runs_on() and (base.text == "e" or (base.kind == "number" and touching)):
                b = base.text
                self.fail(f"{b}^2x can be read two ways. Write {b}^(2x), or {b}^2*x.")
            if self.last.text == "1" and self.terms[-1] == 1 and self.next.text == "/":
                self.fail("x^1/2 would be half of x. For a root, write x^(1/2).")
            self.terms.append("^")

    def number(self, token: _Token) -> float:
        plain = re.sub("[−–]", "-", token.text)
        value = float(plain) if plain.isascii() else unicodedata.numeric(plain)
        if math.isinf(value):
            self.fail("this number is too large.", token)
        return value

    def value(self) -> None:
        token = self.next
        if token.kind == "end":
            self.fail("it ends where a value is needed.")
        self.advance()
        if token.kind == "number":
            self.terms.append(self.number(token))
        elif token.kind in ("column", "name"):
            self.named(token)
        elif token.text in _CLOSERS or token.text == "|":
            self.enclosed(token)
        else:
            self.fail(f"a value is needed, not '{token.text}'.", token)

    def named(self, token: _Token) -> None:
        name, lower, column = token.text, token.text.lower(), token.kind == "column"
        opens, touching = self.next.text in _CLOSERS, self.next.start == token.end
        if lower in FUNCTIONS and (opens or not column):
            self.call(token, lower)
        elif not column and (name in self.constants or lower == "pi"):
            self.terms.append(CONSTANTS[lower])
        elif opens and touching and self.next.text != "(":
            self.fail(f"a name takes no index. Write {name}1, or {name}*(…) to multiply.", token)
        elif opens and not column and (touching or (len(name) > 2 and name.isalpha())):
            self.fail(f"there is no function '{name}'. {_hint(name)}", token)
        else:
            self.terms.append(Name(name))

    def call(self, token: _Token, name: str) -> None:
        power: list[Term] = []
        if self.next.kind == "raised":  # sin²(x)
            power = [self.number(self.advance()), "^"]
        elif self.take("^"):  # sin^2(x)
            sign = -1 if self.take("-") else 1
            if self.next.kind != "number":
                self.fail(f"put the power after the brackets, as in {name}(x)^n.", token)
            power = [sign * self.number(self.advance()), "^"]
        if power and power[0] == -1:
            self.fail(f"{name}⁻¹ can be read two ways. Write 1/{name}(x), or its inverse.", token)
        if self.next.text not in _CLOSERS:
            self.fail(f"{name} needs brackets, as in {name}(x).", token)
        self.enclosed(self.advance(), ARITY[name])
        self.terms += [name, *power]

    def enclosed(self, opener: _Token, count: int = 1) -> None:
        outer, self.within_bars = self.within_bars, opener.text == "|"
        self.comparison()
        for _ in range(count - 1):
            if not self.take(","):
                self.fail(f"this function needs {count} values, with commas between them.")
            self.comparison()
        if not self.take(_CLOSERS.get(opener.text, "|")):
            if self.next.kind != "end":
                self.fail(f"'{self.next.text}' is not expected here.")
            self.fail(f"this '{opener.text}' is never closed.", opener)
        self.terms += ["abs"] * self.within_bars
        self.within_bars = outer
