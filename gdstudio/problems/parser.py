"""Reading a formula as people write it: 2x^2, x², ln(x), e^x, |x|, y = a·x + b.

Text that could mean two things is refused, since a wrong guess would train without complaint.
"""

import difflib
import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import NoReturn

from gdstudio.errors import InputError
from gdstudio.problems.formula import ARITY, CONSTANTS, FUNCTIONS, Formula, Name, Term
from gdstudio.problems.tokens import CLOSERS, Token, check_names, is_e_a_name, tokens_of
from gdstudio.problems.tokens import FormulaError as FormulaError  # part of what `parse` offers

LONGEST = 2000  # characters
DEEPEST = 60  # levels of brackets, signs and powers


def parse(text: str, columns: Collection[str] = ()) -> Formula:
    """Read a formula. The names in `columns` may hold spaces or signs, and hide the constants."""
    if len(text) > LONGEST:
        raise InputError(f"The formula has {len(text):,} characters; the limit is {LONGEST:,}.")
    tokens = list(tokens_of(text, columns))
    parser = _Parser(tokens, CONSTANTS.keys() - {"e"} if is_e_a_name(tokens) else CONSTANTS)
    parser.comparison()
    if parser.next.kind != "end":
        parser.fail(f"'{parser.next.text}' is not expected here.")
    check_names(tokens)
    return Formula(tuple(parser.terms))


def in_natural_order(names: Iterable[str]) -> tuple[str, ...]:
    """Alphabetical, with b2 before b10."""

    def key(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name

    return tuple(sorted(names, key=key))


def _hint(name: str) -> str:
    """What someone who called an unknown function may have meant."""
    if name[1:] in FUNCTIONS:
        return f"Did you mean {name[0]}*{name[1:]}?"
    close = difflib.get_close_matches(name.lower(), list(FUNCTIONS), 1)
    return f"Did you mean {close[0]}?" if close else f"To multiply, write {name}*(…)."


class _Parser:
    """Recursive descent: one method for each level of precedence, loosest first."""

    def __init__(self, tokens: list[Token], constants: Collection[str]) -> None:
        self.tokens, self.constants, self.at = tokens, constants, 0
        self.terms: list[Term] = []
        self.depth = 0
        self.within_bars = False

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    @property
    def last(self) -> Token:
        return self.tokens[self.at - 1]

    def advance(self) -> Token:
        self.at += 1
        return self.last

    def take(self, *signs: str) -> str:
        return self.advance().text if self.next.text in signs else ""

    def fail(self, problem: str, token: Token | None = None) -> NoReturn:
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
        return self.next.kind in ("column", "number", "name") or self.next.text in (*CLOSERS, "√")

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

    def power(self, base: Token) -> None:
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

    def number(self, token: Token) -> float:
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
        elif token.text in CLOSERS or token.text == "|":
            self.enclosed(token)
        else:
            self.fail(f"a value is needed, not '{token.text}'.", token)

    def named(self, token: Token) -> None:
        name, lower, column = token.text, token.text.lower(), token.kind == "column"
        opens, touching = self.next.text in CLOSERS, self.next.start == token.end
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

    def call(self, token: Token, name: str) -> None:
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
        if self.next.text not in CLOSERS:
            self.fail(f"{name} needs brackets, as in {name}(x).", token)
        self.enclosed(self.advance(), ARITY[name])
        self.terms += [name, *power]

    def enclosed(self, opener: Token, count: int = 1) -> None:
        outer, self.within_bars = self.within_bars, opener.text == "|"
        self.comparison()
        for _ in range(count - 1):
            if not self.take(","):
                self.fail(f"this function needs {count} values, with commas between them.")
            self.comparison()
        if not self.take(CLOSERS.get(opener.text, "|")):
            if self.next.kind != "end":
                self.fail(f"'{self.next.text}' is not expected here.")
            self.fail(f"this '{opener.text}' is never closed.", opener)
        if self.within_bars:
            self.terms.append("abs")
        self.within_bars = outer
