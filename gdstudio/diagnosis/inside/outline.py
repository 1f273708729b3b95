"""One pass of the engine, with its plumbing folded away and its tensors named."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, dropwhile
from typing import NamedTuple

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.autograd import Tensor
from gdstudio.autograd.backward import backpropagate, in_order
from gdstudio.autograd.tensor import lift
from gdstudio.diagnosis.inside.maths import ATOM, Piece, combine, numeral, plain, word
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.models import Network, groups_of
from gdstudio.problems.objective import Batch, Objective

_MOST_OPERATIONS = 14  # beyond this, several share a node
_MOST_PARAMETERS = 8  # beyond this, those of a formula share a node
_OPERATORS = {
    "add": "+", "subtract": "-", "multiply": "*", "matmul": "*", "divide": "/", "power": "^",
    "square": "^", "negative": "negate", "less": "<", "absolute": "abs", "maximum": "max",
}  # fmt: skip
_PLUMBING = ("", "reshape", "take")  # leaves, and operations that only move numbers
_LONGEST_NAME = 14  # letters of an expression that can serve as its own name


class Role(NamedTuple):
    """What a node is, whatever its numbers."""

    name: str
    formula: str = ""  # empty if the name says it all
    operation: str = ""  # its last one; empty for data and parameters
    inputs: tuple[int, ...] = ()  # earlier nodes
    parameters: Indices | None = None  # their positions in theta, if it holds any


Kept = tuple[Role, Array, Array | None]  # with its value, and its gradient if one flows


class _Folded(NamedTuple):
    """A tensor as an expression in the nodes kept so far."""

    piece: Piece
    inputs: tuple[int, ...] = ()
    operations: int = 0


class _Total(NamedTuple):
    """The node that adds up or averages the rows' losses. Several operations are shown as one."""

    node: Tensor
    operation: str
    of: Tensor


def outline(objective: Objective, point: Array, batch: Batch, seed: float) -> list[Kept]:
    """The nodes worth showing, each after its inputs. `seed` is the loss's own gradient."""
    return _Outliner(objective, point, batch, seed).kept


class _Outliner:
    """Goes through the graph in order. A node is kept, or folded into the formulas of its users."""

    def __init__(self, objective: Objective, point: Array, batch: Batch, seed: float) -> None:
        model = objective.model if isinstance(objective, FitObjective) else None
        self.objective, self.theta = objective, Tensor(point)
        self.layered, self.groups = isinstance(model, Network), groups_of(model, objective.names)
        if len(self.groups) > _MOST_PARAMETERS and not self.layered:
            self.groups = {"θ": np.arange(len(point))}
        order, self.names, self.total = _forward(objective, self.theta, [lift(p) for p in batch])
        self.slopes = {n: slope.data for n, slope in backpropagate(order, lift(seed), [self.theta])}
        # How many operations earn a node without a name. A network shows only its named ones.
        work = sum(_operation(node) not in _PLUMBING for node in self.slopes)
        self.grain = len(order) if self.layered else math.ceil(work / _MOST_OPERATIONS)
        self.kept: list[Kept] = []
        self.places: dict[str, int] = {}  # in `kept`, of the nodes that may be met again
        self.folded: dict[Tensor, _Folded] = {}
        self.unnamed = count(1)
        for node in order:
            if self.total and node is self.total.node:
                self._visit(node, self.total.operation, [self.total.of])
            elif _operation(node) not in _PLUMBING:
                self._visit(node, _operation(node), node.inputs)
            elif node in self.names and (node.inputs or node is order[-1]):
                self._visit(node, "=", [node])  # such as a prediction that is just a parameter

    def _visit(self, node: Tensor, operation: str, sources: Sequence[Tensor]) -> None:
        operands = [self._use(source) for source in sources]
        inputs = tuple(dict.fromkeys(i for operand in operands for i in operand.inputs))
        pieces = [operand.piece for operand in operands]
        if operation == "^" and len(pieces) == 1:  # the engine's square
            pieces.append(word("2"))
        piece = pieces[0] if operation == "=" else combine(operation, *pieces)
        text, size = plain(piece), 1 + sum(operand.operations for operand in operands)
        if not inputs:
            self.folded[node] = _Folded(numeral(node.data.flat[0]))
        elif self._shows(node, size):
            given = self.names.get(node, "")
            name = given or (text if len(text) <= _LONGEST_NAME else f"u{next(self.unnamed)}")
            role = Role(name, "" if name == text else text, operation, inputs)
            place = self._keep((role, node.data, self.slopes.get(node)), given)
            self.folded[node] = _Folded(word(name, piece.binds if name == text else ATOM), (place,))
        else:
            self.folded[node] = _Folded(word(text, piece.binds), inputs, size)

    def _shows(self, node: Tensor, operations: int) -> bool:
        total = self.total
        if node in self.names or (total and node is total.node):
            return True
        within_total = total and _operation(node) == "sum" and node.inputs[0] is total.of
        return node in self.slopes and operations >= self.grain and not within_total

    def _use(self, node: Tensor) -> _Folded:
        """Data and parameters become nodes only when an operation first takes them."""
        source, taken = node, None
        while source not in self.folded and source.inputs:  # look through the plumbing
            taken = source.options[1] if _operation(source) == "take" else taken
            source = source.inputs[0]
        if source is self.theta:
            return self._parameters(np.arange(source.size) if taken is None else taken)
        if source in self.folded:
            return self.folded[source]
        if source not in self.names:
            return _Folded(numeral(source.data.flat[0]))
        name = self.names[source] + ("" if taken is None else str(taken.flat[0] + 1))  # a column
        return _Folded(word(name), (self._keep((Role(name), node.data, None), f"data {name}"),))

    def _parameters(self, taken: Indices) -> _Folded:
        point, first = self.theta.data, taken.flat[0]
        slope = self.slopes.get(self.theta, np.zeros_like(point))
        held = {
            name: self._keep((Role(name, parameters=own), point[own], slope[own]), f"θ {name}")
            for name, own in self.groups.items()
            if (own == first).any() or taken.size == len(point)
        }
        if taken.size == 1 and not self.layered:
            name = self.objective.names[first]
        else:
            name = next(iter(held)) if len(held) == 1 else "θ"
        return _Folded(word(name), tuple(held.values()))

    def _keep(self, node: Kept, key: str) -> int:
        """Its place in `kept`. Nodes with the same key share one."""
        role, value, slope = node
        place = self.places.setdefault(key, len(self.kept)) if key else len(self.kept)
        if place == len(self.kept):
            self.kept.append(node)
        elif role.inputs and (earlier := self.kept[place][2]) is not None and slope is not None:
            self.kept[place] = (role, value, earlier + slope)  # Huber's loss finds the error twice
        return place


def _forward(
    objective: Objective, theta: Tensor, batch: list[Tensor]
) -> tuple[list[Tensor], dict[Tensor, str], _Total | None]:
    """Every tensor in order, the names of some, and the total over the rows if there are any."""
    if not isinstance(objective, FitObjective):
        order = in_order([objective.function(theta, *batch)])
        return order, dict.fromkeys(batch, "noise") | {order[-1]: "loss"}, None

    function, seen = objective.function, list[Tensor]()

    def watched(prediction: Tensor, y: Tensor) -> Tensor:
        seen.extend([prediction, function.loss.per_row(prediction, y)])
        return seen[1]

    watching = replace(function, loss=replace(function.loss, per_row=watched))
    order = in_order([watching(theta, *batch)])
    (prediction, each), (x, y, _) = seen, batch
    names = {x: "x", y: "y", prediction: "logit" if objective.classifies else "prediction"}
    names |= {node: "error" for node in order if _same(node.inputs, (prediction, y))}
    if isinstance(objective.model, Network):
        layers = [n for n in order if _operation(n) in ("tanh", "max")]
        names |= {node: f"layer {n}" for n, node in enumerate(layers, 1)}
    names |= {each: "error²" if function.loss.squared else "row loss", order[-1]: "loss"}
    later = list(dropwhile(lambda node: node is not each, order))[1:]
    total = next(n for n in later if _operation(n) in ("*", "/") and not n.constant)
    return order, names, _Total(total, "sum" if function.loss.summed else "mean", each)


def _same(some: Sequence[Tensor], others: Sequence[Tensor]) -> bool:
    """The very same nodes, where == would compare their numbers."""
    return list(map(id, some)) == list(map(id, others))


def _operation(tensor: Tensor) -> str:
    return _OPERATORS.get(tensor.operation.name, tensor.operation.name) if tensor.operation else ""
