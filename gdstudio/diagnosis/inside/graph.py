"""The computation graph of a batch of any size, with a few numbers for each node."""

import math
from typing import NamedTuple

import numpy as np

from gdstudio.arrays import Array
from gdstudio.diagnosis.inside.outline import Role, outline
from gdstudio.problems.objective import Batch, Objective
from gdstudio.work import Work

_BLOCK = 30_000  # rows × parameters in one pass of the engine
LISTED = 4  # entries of an array that are kept to be shown


class Numbers(NamedTuple):
    first: Array
    norm: float

    @classmethod
    def of(cls, array: Array, earlier: "Numbers | None" = None) -> "Numbers":
        with np.errstate(all="ignore"):
            unit = float(np.abs(array).max())  # squares would overflow long before the norm does
            norm = unit * math.sqrt(np.square(array / unit).sum()) if 0 < unit < math.inf else unit
        if earlier:
            return cls(earlier.first, math.hypot(earlier.norm, norm))
        return cls(np.array(array.flat[:LISTED]), norm)


class Node(NamedTuple):
    role: Role
    shape: tuple[int, ...]
    value: Numbers
    gradient: Numbers | None  # of the loss; None where none flows


def graph_of(objective: Objective, point: Array, batch: Batch) -> Work[list[Node]]:
    """Many rows go through the engine in blocks, each weighted by its share of them."""
    rows, size = len(batch[0]) if objective.rows else 1, max(_BLOCK // len(point), 100)
    nodes: dict[int, Node] = {}
    sums: dict[int, tuple[Array, Array | None]] = {}
    for at in range(0, rows, size):
        block = (*(part[at : at + size] for part in batch[:2]), batch[2]) if rows > 1 else batch
        share, by_row = min(size, rows - at) / rows, set[int]()
        with np.errstate(all="ignore"):
            for i, (role, value, slope) in enumerate(outline(objective, point, block, share)):
                data = not role.inputs and role.parameters is None
                if objective.rows and value.ndim and (data or by_row & {*role.inputs}):
                    by_row.add(i)  # an entry for each row: this block's join the earlier ones
                    shape, old = (rows, *(n for n in value.shape[1:] if n > 1)), nodes.get(i)
                else:  # the same shape for any rows: the blocks' weighted values add up
                    total, slopes = sums.get(i, (0.0, None))
                    slope = slope if slopes is None or slope is None else slope + slopes
                    shape, old, value = value.shape, None, total + share * value
                    sums[i] = value, slope
                gradient = None if slope is None else Numbers.of(slope, old and old.gradient)
                nodes[i] = Node(role, shape, Numbers.of(value, old and old.value), gradient)
        yield
    return _tidied(list(nodes.values()))


def _tidied(nodes: list[Node]) -> list[Node]:
    """Put data and parameters just before their first user, which keeps edges short."""
    users = [(*node.role.inputs, i) for i, node in enumerate(nodes) if node.role.inputs]
    order = list(dict.fromkeys(i for group in users for i in group))
    return [
        node._replace(role=node.role._replace(inputs=tuple(map(order.index, node.role.inputs))))
        for node in (nodes[i] for i in order)
    ]
