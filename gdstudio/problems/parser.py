"""Reading a formula as people write it: 2x^2, x², ln(x), e^x, |x|, y = a·x + b."""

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
_LETTER = rf"[^\W{_RAISED}π]"
_NAME = rf"π|(?!\d){_LETTER}+"
_HEAD = re.compile(rf"\s*{_LETTER}+\s*(\([\w\s,]*\))?\s*=")  # "y =" or "f(x, y) ="
_SPELLINGS = {"**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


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
    parser = _Parser(list(_tokens(text, columns)))
    parser.comparison()
    if parser.next.kind != "end":
        parser.fail(f"'{parser.next.text}' is not expected here.")
    return Formula(tuple(parser.terms))


def in_natural_order(names: Iterable[str]) -> tuple[str, ...]:
    """Alphabetical, with b2 before b10."""

    def key(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name

    return tuple(sorted(names, key=key))


def _tokens(text: str, columns: Collection[str]) -> Iterator[_Token]:
    usable = sorted((c for c in columns if re.match(_NAME, c)), key=len, reverse=True)
    pattern = re.compile(
        rf"(?P<column>({'|'.join(map(re.escape, usable)) or '(?!)'})(?!{_LETTER}))"
        r"|(?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?)"
        rf"|(?P<raised>⁻?[{_RAISED}]+)|(?P<name>{_NAME})|(?P<sign>\*\*|\S)"
    )
    head = _HEAD.match(text)
    for found in pattern.finditer(text, head.end() if head else 0):
        yield _Token(str(found.lastgroup), _SPELLINGS.get(found[0], found[0]), *found.span())
    yield _Token("end", "", len(text), len(text))


class _Parser:
    """Recursive descent: one method for each level of precedence, loosest first."""

    def __init__(self, tokens: list[_Token]) -> None:
        self.waiting = tokens[::-1]
        self.terms: list[Term] = []
        self.depth = 0
        self.within_bars = False

    @property
    def next(self) -> _Token:
        return self.waiting[-1]

    def take(self, *signs: str) -> str:
        return self.waiting.pop().text if self.next.text in signs else ""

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
            fraction = all(isinstance(term, float) for term in self.terms[-2:])  # as in 1/2 x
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
            self.terms += {"-": ["negate"], "+": [], "√": ["sqrt"]}[sign]
        else:
            base = self.next
            self.value()
            powered = self.exponent()
            if powered and base.text == "e" and self.ends_in_number() and self.starts_factor():
                self.fail("e^2x can be read two ways. Write e^(2x), or e^2*x.")
            self.terms += ["^"] * powered
        self.depth -= 1

    def ends_in_number(self) -> bool:
        return isinstance(self.terms[-2 if self.terms[-1] == "negate" else -1], float)

    def exponent(self) -> bool:
        if self.next.kind == "raised":
            digits = unicodedata.normalize("NFKC", self.waiting.pop().text)
            self.terms.append(float(digits.replace("−", "-")))
            return True
        if self.take("^"):
            self.signed()
            return True
        return False

    def value(self) -> None:
        token = self.next
        if token.kind == "end":
            self.fail("it ends where a value is needed.")
        self.waiting.pop()
        if token.kind == "number":
            if math.isinf(float(token.text)):
                self.fail(f"{token.text} is too large.", token)
            self.terms.append(float(token.text))
        elif token.kind == "column":
            self.terms.append(Name(token.text))
        elif token.kind == "name":
            self.named(token)
        elif token.text in _CLOSERS or token.text == "|":
            self.enclosed(token)
        else:
            self.fail(f"a value is needed, not '{token.text}'.", token)

    def named(self, token: _Token) -> None:
        name, known = token.text.lower(), list(FUNCTIONS)
        if name in known:
            self.call(token, name)
        elif token.text in CONSTANTS:
            self.terms.append(CONSTANTS[token.text])
        elif self.next.text == "(" and self.next.start == token.end:
            close = difflib.get_close_matches(name, known, 1)
            hint = f"Did you mean {close[0]}?" if close else f"To multiply, write {token.text}*(…)."
            self.fail(f"there is no function '{token.text}'. {hint}", token)
        else:
            self.terms.append(Name(token.text))

    def call(self, token: _Token, name: str) -> None:
        if self.next.kind == "raised":  # sin²(x)
            self.exponent()
            power = [self.terms.pop(), "^"]
        elif self.next.text == "^" and self.waiting[-2].kind == "number":
            self.take("^")
            power = [float(self.waiting.pop().text), "^"]
        else:
            power = []
        if power and power[0] == -1:
            self.fail(f"{name}⁻¹ can be read two ways. Write 1/{name}(x), or its inverse.", token)
        if self.next.text not in _CLOSERS:
            self.fail(f"{name} needs brackets, as in {name}(x).", token)
        self.enclosed(self.waiting.pop(), ARITY[name])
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
