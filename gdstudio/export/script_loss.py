"""A script's loss and its derivatives, written from the graph that the engine traces."""

import re
from collections import Counter
from itertools import count
from typing import Any

import numpy as np

from gdstudio.autograd import Tensor, gradients
from gdstudio.autograd.backward import backpropagate, in_order
from gdstudio.autograd.tensor import lift
from gdstudio.export.script_code import Writer
from gdstudio.export.script_terms import Term, Terms
from gdstudio.export.script_text import Names, block, wrapped
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.models import MOST_PARAMETERS, Network, Typed, groups_of
from gdstudio.problems.objective import Objective

_BACKWARDS = "# The chain rule, backwards: d_a is how fast the loss changes with a."


class _Parted(Tensor):
    """An array whose parts have names of their own. Indexing it gives those."""

    parts: dict[int, Tensor]  # by the position of each one's first element

    def __getitem__(self, key: Any) -> Tensor:
        return self.parts[np.arange(self.size).reshape(self.shape)[key].flat[0]]


def has_flat_input(objective: FitObjective) -> bool:
    """Whether the script keeps x as a vector, rather than as a table of one column."""
    return objective.x.shape[1] == 1 and not isinstance(objective.model, Network)


def batch_names(objective: Objective) -> list[str]:
    return ["x", "y"] if objective.rows else ["noise"] * len(objective.whole)


class Trace:
    """The loss, traced once on named Tensors. Each method writes one function from it."""

    def __init__(self, objective: Objective, library: str) -> None:
        self.objective, self.given = objective, batch_names(objective)
        fit = objective if isinstance(objective, FitObjective) else None
        self.names = Names("theta", "loss", "direction", *self.given, *(["n"] if fit else []))
        self.terms = terms = Terms(_unused_size(fit) if fit else None)
        self.writer = Writer(library, self.names)
        groups = groups_of(fit.model if fit else None, objective.names)
        self.groups = {self.names.fresh(name): at for name, at in groups.items()}
        whole, self.parts = self._vector("theta", list(self.groups))
        firsts = [int(at.flat[0]) for at in self.groups.values()]
        theta = self._parted(whole, dict(zip(firsts, self.parts, strict=True)))
        self.sources = [*self.parts, theta]
        if not fit:
            noise = [terms.name(name, theta.shape) for name in self.given]
            self.loss = objective.function(theta, *noise)
            return
        x, y = self._inputs(fit), terms.name("y", (terms.rows or 0,))
        self.loss = fit.function(theta, x, y, lift(len(y)))
        self.prediction = fit.model(theta, x)
        wishes = self.writer.wishes
        if isinstance(fit.model, Network):
            hidden = [n for n in in_order([self.prediction]) if _activates(n)]
            for layer, node in enumerate(hidden, 1):
                wishes |= {terms[node.inputs[0]]: f"z{layer}", terms[node]: f"hidden{layer}"}
        wishes[terms[self.prediction]] = "logit" if fit.classifies else "prediction"
        wishes[terms[self.prediction - y]] = "error"

    def _parted(self, whole: Tensor, parts: dict[int, Tensor]) -> Tensor:
        parted = _Parted(whole.data)
        parted.parts = parts
        self.terms.alias(parted, whole)
        return parted

    def _vector(self, whole: str, names: list[str]) -> tuple[Tensor, list[Tensor]]:
        """A vector laid out like theta, and its parts. Writes the lines that take it apart."""
        groups = dict(zip(names, self.groups.values(), strict=True))
        if not any(at.ndim for at in groups.values()):
            left = wrapped("[", names, "]")
            left = left[1:-1] if len(names) > 1 and "\n" not in left else left
            self.writer.lines.append(f"{left} = {whole}")
        else:
            for name, at in groups.items():
                first = int(at.flat[0])
                index = f"{first}:{first + at.size}" if at.ndim else str(first)
                reshape = f".reshape{at.shape}" if at.ndim > 1 else ""
                self.writer.lines.append(f"{name} = {whole}[{index}]{reshape}")
        parts = [self.terms.name(name, at.shape) for name, at in groups.items()]
        return self.terms.name(whole, (len(self.objective.names),)), parts

    def _inputs(self, fit: FitObjective) -> Tensor:
        rows = self.terms.rows or 0
        if has_flat_input(fit):
            return self.terms.name("x", (rows,)).reshape(rows, 1)
        x, columns = self.terms.name("x", (rows, fit.x.shape[1])), {}
        for wish, i in fit.model.columns if isinstance(fit.model, Typed) else ():
            self.writer.lines.append(f"{(name := self.names.fresh(wish))} = x[:, {i}]")
            columns[i] = self.terms.name(name, (rows,))
        return self._parted(x, columns)

    def forward(self, name: str, about: str, result: Tensor) -> str:
        self.writer.expect([self.terms[result]])
        text = self.writer.expression(self.terms[result])
        if not self._gradients(result.sum()).keys() & set(self.sources):
            text += " + 0 * theta.sum()"  # a staircase would give autograd nothing to follow
        return self._function(name, about, text)

    def loss_and_gradient(self) -> str:
        terms, writer, found = self.terms, self.writer, self._gradients(self.loss)
        # A term that the graph holds twice has two gradients, and neither is the whole one.
        copies = Counter(terms[node] for node in found)
        single, wishes = [node for node in found if copies[terms[node]] == 1], writer.wishes
        single.sort(key=lambda node: terms[node] in wishes)  # of equal gradients, the last names it
        writer.slopes = {terms[found[node]]: terms[node] for node in single}
        derived = {slope: f"d_{wishes[of]}" for slope, of in writer.slopes.items() if of in wishes}
        writer.wishes = derived | wishes
        slopes = self._slopes(found)
        writer.expect([terms[self.loss], *slopes])
        writer.assign("loss", terms[self.loss])
        writer.lines += ["", _BACKWARDS]
        about = f"The {self.objective.loss_label} at theta, and its gradient."
        return self._function("loss_and_gradient", about, "loss, " + self._joined("d", slopes))

    def bend(self) -> str:
        slopes = self._slopes(self._gradients(self._along(self.loss)))
        self.writer.expect(slopes)
        about = "How fast the gradient changes along a direction."
        return self._function("bend", about, self._joined("dd", slopes), "direction")

    def drift(self) -> str:
        # A backward pass gives Jᵀu. That is linear in u, so a second pass gives J·direction.
        u = self.terms.name("u", self.prediction.shape)
        drift = self.terms.full(gradients(self._along((self.prediction * u).sum()), [u])[0])
        self.writer.expect([drift])
        about = "How fast each prediction changes along a direction."
        return self._function("drift", about, self.writer.expression(drift), "direction")

    def _along(self, result: Tensor) -> Tensor:
        """The slope of a result along `direction`."""
        names = [self.names.fresh(f"along_{name}") for name in self.groups]
        whole, parts = self._vector("direction", names)
        pairs = zip(gradients(result, self.sources), [*parts, whole], strict=True)
        return sum(((g * d).sum() for g, d in pairs if g.inputs or g.data.any()), lift(0))

    def _gradients(self, result: Tensor) -> dict[Tensor, Tensor]:
        return dict(backpropagate(in_order([result]), lift(1.0), self.sources))

    def _slopes(self, found: dict[Tensor, Tensor]) -> list[Term]:
        """The gradient of each part, and then that of theta if it was used as a whole."""
        each = [self.terms.full(found.get(p, lift(np.zeros(p.shape)))) for p in self.parts]
        theta = self.sources[-1]
        return [*each, self.terms[found[theta]]] if theta in found else each

    def _joined(self, prefix: str, slopes: list[Term]) -> str:
        """Write a line for each part's slope, and give the code that makes one vector of them."""
        names = [self.names.fresh(f"{prefix}_{name}") for name in self.groups]
        pairs = list(zip(names, slopes, strict=False))
        depth = max(at.ndim for at in self.groups.values())
        for name, slope in reversed(pairs) if depth > 1 else pairs:  # layers go backwards
            self.writer.assign(name, slope)
        flat = [f"{name}.ravel()" if len(slope.shape) > 1 else name for name, slope in pairs]
        joined = wrapped("np.hstack([" if depth else "np.array([", flat, "])")
        return " + ".join([joined, *map(self.writer.expression, slopes[len(names) :])])

    def _function(self, name: str, about: str, result: str, *more: str) -> str:
        body = [*self.writer.lines, f"return {result}"]
        counts = self.objective.rows and any(re.search(r"\bn\b", line) for line in body)
        head = f"def {name}({', '.join(['theta', *more, *self.given])}):"
        return block(head, [f'"""{about}"""', *(["n = len(y)"] if counts else []), *body])


def _activates(node: Tensor) -> bool:
    return bool(node.operation and node.operation.on_floats and node.operation.name != "add")


def _unused_size(fit: FitObjective) -> int:
    """A number of rows to trace with that no other size or number can be mistaken for."""
    theta, x = Tensor(np.ones(len(fit.names))), Tensor(np.ones((1, fit.x.shape[1])))
    numbers = {n.item() for n in in_order([fit.model(theta, x)]) if n.constant and not n.ndim}
    numbers |= {fit.function.l1, fit.function.l2}
    return next(n for n in count(MOST_PARAMETERS + 9) if n not in numbers)
