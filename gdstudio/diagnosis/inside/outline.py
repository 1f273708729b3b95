"""One pass of the engine, with its plumbing folded away and its tensors named."""

from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.autograd import Tensor
from gdstudio.autograd.backward import backpropagate, in_order
from gdstudio.autograd.tensor import lift
from gdstudio.diagnosis.inside.maths import ATOM, Piece, combine, numeral, plain, word
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.models import Linear, Network
from gdstudio.problems.objective import Batch, Objective

_MOST_OPERATIONS = 14  # beyond this, several share a node
_MOST_PARAMETERS = 8  # beyond this, those of a formula share a node
_OPERATORS = {
    "add": "+", "subtract": "-", "multiply": "*", "matmul": "*", "divide": "/", "power": "^",
    "square": "^", "negative": "negate", "less": "<", "absolute": "abs", "maximum": "max",
}  # fmt: skip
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


def outline(objective: Objective, point: Array, batch: Batch, seed: float) -> list[Kept]:
    """The nodes worth showing, each after its inputs. `seed` is the loss's own gradient."""
    theta, data = Tensor(point), [lift(part) for part in batch]
    order, names, totals = _forward(objective, theta, data)
    slopes = {node: slope.data for node, slope in backpropagate(order, lift(seed), [theta])}
    whole, groups = slopes.get(theta, np.zeros_like(point)), _groups(objective)
    work = [n for n in slopes if _operation(n) not in ("", "reshape", "take")]
    layered = isinstance(objective, FitObjective) and isinstance(objective.model, Network)
    grain = len(order) if layered else -(-len(work) // _MOST_OPERATIONS)
    kept: list[Kept] = []
    places: dict[str, int] = {}
    unnamed = count(1)
    folded: dict[Tensor, _Folded] = {}

    def keep(role: Role, value: Array, slope: Array | None, key: str, binds: int = ATOM) -> _Folded:
        place = places.setdefault(key or str(len(kept)), len(kept))
        if place == len(kept):
            kept.append((role, value, slope))
        elif role.inputs and (earlier := kept[place][2]) is not None and slope is not None:
            kept[place] = (role, value, earlier + slope)  # Huber's loss works out the error twice
        return _Folded(word(role.name, binds), (place,))

    def parameters(taken: Indices) -> _Folded:
        held = [
            keep(Role(name, parameters=own), point[own], whole[own], "θ " + name)
            for name, own in groups.items()
            if (own == taken.flat[0]).any() or taken.size == len(point)
        ]
        piece = held[0].piece if len(held) == 1 else word("θ")
        single = taken.size == 1 and not layered
        places = tuple(part.inputs[0] for part in held)
        return _Folded(word(objective.names[taken.flat[0]]) if single else piece, places)

    def use(node: Tensor) -> _Folded:
        """Data and parameters become nodes only when an operation first takes them."""
        taken = None
        source = node
        while source not in folded and source.inputs:
            taken = source.options[1] if _operation(source) == "take" else taken
            source = source.inputs[0]
        if source is theta:
            return parameters(np.arange(len(point)) if taken is None else taken)
        if source in folded or source not in names:
            return folded.get(source) or _Folded(numeral(source.data.flat[0]))
        name = names[source] + ("" if taken is None else str(taken.flat[0] + 1))  # one column
        return keep(Role(name), node.data, None, "data " + name)

    for node in order:
        operation, sources = totals.get(node) or (_operation(node), node.inputs)
        if operation in ("", "reshape", "take"):
            if node not in names or (not node.inputs and node is not order[-1]):
                continue
            operation, sources = "=", ()
        operands = [use(source) for source in sources or [node]]
        inputs = tuple(dict.fromkeys(i for operand in operands for i in operand.inputs))
        pieces = [operand.piece for operand in operands]
        pieces += [word("2")] * (operation == "^" and len(pieces) == 1)
        piece = combine(operation, *pieces) if sources else pieces[0]
        text, size = plain(piece), 1 + sum(operand.operations for operand in operands)
        inside_total = operation == "sum" and (sources[0],) in [each for _, each in totals.values()]
        shown = node in slopes and size >= grain and not inside_total
        if not inputs:
            folded[node] = _Folded(numeral(node.data.flat[0]))
        elif node in names or node in totals or shown:
            name = names.get(node) or (text if len(text) <= _LONGEST_NAME else f"u{next(unnamed)}")
            role = Role(name, "" if name == text else text, operation, inputs)
            binds = piece.binds if name == text else ATOM
            folded[node] = keep(role, node.data, slopes.get(node), names.get(node, ""), binds)
        else:
            folded[node] = _Folded(word(text, piece.binds), inputs, size)
    return kept


def _groups(objective: Objective) -> dict[str, Indices]:
    """The parameters that are shown as one node, by that node's name."""
    every = np.arange(len(objective.names))
    model = objective.model if isinstance(objective, FitObjective) else None
    if isinstance(model, Network):
        return {
            f"{letter}{n}": part.data.astype(np.intp)
            for n, layer in enumerate(model.layers(lift(every)), 1)
            for letter, part in zip("Wb", layer, strict=True)
        }
    if isinstance(model, Linear) and model.size > 1:
        return {"w": every[:-1], "b": every[-1, ...]}
    if len(every) > _MOST_PARAMETERS:
        return {"θ": every}
    return {name: every[i, ...] for i, name in enumerate(objective.names)}


def _forward(
    objective: Objective, theta: Tensor, batch: list[Tensor]
) -> tuple[list[Tensor], dict[Tensor, str], dict[Tensor, tuple[str, tuple[Tensor]]]]:
    """Every tensor in order, the names of some, and the one that averages or adds up the rows."""
    if not isinstance(objective, FitObjective):
        order = in_order([objective.function(theta, *batch)])
        return order, dict.fromkeys(batch, "noise") | {order[-1]: "loss"}, {}

    function, seen = objective.function, list[Tensor]()

    def watched(prediction: Tensor, y: Tensor) -> Tensor:
        seen.extend([prediction, function.loss.per_row(prediction, y)])
        return seen[1]

    order = in_order(
        [replace(function, loss=replace(function.loss, per_row=watched))(theta, *batch)]
    )
    (prediction, each), (x, y, _) = seen, batch
    names = {x: "x", y: "y", prediction: "logit" if objective.classifies else "prediction"}
    names |= {node: "error" for node in order if node.inputs == (prediction, y)}
    if isinstance(objective.model, Network):
        layers = [n for n in order if _operation(n) in ("tanh", "max")]
        names |= {node: f"layer {n}" for n, node in enumerate(layers, 1)}
    names |= {each: "error²" if function.loss.squared else "row loss", order[-1]: "loss"}
    later = order[order.index(each) + 1 :]
    total = next(n for n in later if _operation(n) in ("*", "/") and not n.constant)
    return order, names, {total: ("sum" if function.loss.summed else "mean", (each,))}


def _operation(tensor: Tensor) -> str:
    return _OPERATORS.get(tensor.operation.name, tensor.operation.name) if tensor.operation else ""
