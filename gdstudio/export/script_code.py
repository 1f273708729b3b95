"""Writing terms as lines of Python, with brackets and names where a person would put them."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from gdstudio.export.script_terms import Term
from gdstudio.export.script_text import Names, as_float, literal

_CHOICE, _TEST, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM, _NAMED = range(8)  # how tightly each binds
_LONGEST = 64  # characters of an expression, beyond which its parts get lines of their own

# fmt: off
_SIGNS = {
    "add": ("+", _SUM), "subtract": ("-", _SUM), "multiply": ("*", _PRODUCT),
    "divide": ("/", _PRODUCT), "matmul": ("@", _PRODUCT),
    "less": ("<", _TEST), "equal": ("==", _TEST),
}
_NOUNS = {
    "add": "total", "subtract": "difference", "multiply": "product", "divide": "ratio",
    "matmul": "product", "exp": "exponential", "log": "logarithm", "sin": "sine", "cos": "cosine",
    "tan": "tangent", "sqrt": "root", "absolute": "size", "negative": "opposite", "less": "test",
    "equal": "test", "where": "choice", "reshape": "column", "sum": "total",
}
# fmt: on


class _Code(NamedTuple):
    text: str
    binding: int = _ATOM

    def at(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


class Writer:
    """Writes terms as assignments. One that is wished a name, or is used twice, gets a line."""

    def __init__(self, library: str, names: Names | None = None) -> None:
        self.library, self.names = library, names  # with no names, all stays in one expression
        self.lines: list[str] = []
        self.wishes: dict[Term, str] = {}
        self.slopes: dict[Term, Term] = {}  # a gradient, and what it is the gradient of
        self._uses: Counter[Term] = Counter()
        self._code: dict[Term, _Code] = {}

    def expect(self, results: Iterable[Term]) -> None:
        """Count the uses of each term, before any is written."""
        stack = list(results)
        while stack:
            self._uses[term := stack.pop()] += 1
            stack += term.operands if self._uses[term] == 1 else ()

    def assign(self, name: str, term: Term) -> None:
        self.lines.append(f"{name} = {self.expression(term)}")
        if term.operands and self._code[term].binding != _NAMED:
            self._code[term] = _Code(name, _NAMED)

    def expression(self, result: Term) -> str:
        stack = [result]  # a formula can be deeper than Python's own stack
        while stack:
            term = stack[-1]
            if missing := [x for x in term.operands if x not in self._code]:
                stack.append(missing[0])
            elif stack.pop() not in self._code:
                for operand in sorted(term.operands, key=lambda x: -len(self._code[x].text)):
                    if len(self._spell(term).text) > _LONGEST:
                        self._set_aside(operand, 24)
                self._code[term] = self._spell(term)
                if stack and (term in self.wishes or self._uses[term] > 1):
                    self._set_aside(term, 0 if term in self.wishes else 11)
        return self._code[result].text

    def _set_aside(self, term: Term, longer_than: int) -> None:
        """Give a term a line of its own, unless it is short enough to be written again."""
        code = self._code[term]
        if self.names and term.operands and code.binding != _NAMED and len(code.text) > longer_than:
            wish = self.wishes.get(term) or _NOUNS.get(term.operation, term.operation)
            of = self._code.get(self.slopes.get(term, term))
            if of and of.binding == _NAMED and term not in self.wishes:
                wish = f"d_{of.text}"
            self.assign(self.names.fresh(wish), term)

    def _number(self, term: Term) -> _Code:
        """NumPy adds truths as `or`, and PyTorch will not subtract them."""
        code = self._code[term]
        return _Code(f"1.0 * {code.at(_SIGN)}", _PRODUCT) if term.truth else code

    def _spell(self, term: Term) -> _Code:
        name, library = term.operation, self.library
        if term.value is not None:
            return _Code(literal(term.value), _SIGN if term.value < 0 else _ATOM)
        if not term.operands:
            return _Code(term.detail if name == "name" else f"{library}.ones(({term.detail},))")
        parts = [self._code[x] if name == "multiply" else self._number(x) for x in term.operands]
        a, b = parts[0], parts[-1]
        if name == "divide" and term.plain and term.operands[1].operation == "multiply":
            return _Code(f"np.divide({a.text}, {b.text})")  # Python's own raises at a zero factor
        if name in _SIGNS:
            sign, binding = _SIGNS[name]
            right = b.at(binding + 1)
            if binding == _SUM and right.startswith("-"):
                sign, right = "-" if sign == "+" else "+", right[1:]
            if name == "less" and term.operands[0].value is not None:
                return _Code(f"{right} > {a.text}", binding)
            return _Code(f"{a.at(max(binding, _SUM))} {sign} {right}", binding)
        match name:
            case "negative":
                return _Code(f"-{a.at(_POWER)}", _SIGN)
            case "square" | "power":
                return _Code(f"{a.at(_ATOM)}**{b.at(_SIGN) if name == 'power' else 2}", _POWER)
            case "swapaxes" | "reshape":
                return _Code(a.at(_ATOM) + (f".reshape({term.detail})" if term.detail else ".T"))
            case "absolute":
                return _Code(f"abs({a.text})")
            case "where":
                return self._choice(term, parts[1], b)
            case "maximum" | "minimum" if term.plain:
                return _Code(f"{name[:3]}({a.text}, {b.text})")
            case "maximum" if library == "torch" and term.operands[1].value == 0:
                return _Code(f"torch.relu({a.text})")
            case "maximum" | "minimum" if library == "torch":
                return _Code(f"{name}({a.text}, {b.text})")  # defined by the script
            case "sigmoid" if library == "np":
                return _Code(f"1 / (1 + np.exp(-{a.at(_POWER)}))", _PRODUCT)
            case "softplus" if library == "np":
                return _Code(f"np.logaddexp(0, {a.text})")
            case "softplus":  # beyond its default threshold of 20 it would be out by 2e-9
                return _Code(f"torch.nn.functional.softplus({a.text}, threshold=40)")
        given = ", ".join(part.text for part in parts) + term.detail
        return _Code(f"{'np' if term.plain else library}.{name}({given})")

    def _choice(self, term: Term, yes: _Code, no: _Code) -> _Code:
        test, code = term.operands[0], self._code[term.operands[0]]
        if test.plain:
            return _Code(f"{yes.at(_TEST)} if {code.at(_TEST)} else {no.at(_TEST)}", _CHOICE)
        asked = code.text if test.truth or self.library == "np" else f"{code.at(_SUM)} != 0"
        return _Code(f"{self.library}.where({asked}, {as_float(yes.text)}, {as_float(no.text)})")
