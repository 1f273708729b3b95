"""The backward pass: the chain rule over a graph. It knows no calculus of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from gdstudio.autograd.tensor import Tensor

T = TypeVar("T")


def in_order(results: Iterable[Tensor]) -> list[Tensor]:
    """Every node behind `results`, each once and after its inputs."""
    return post_order(results, attrgetter("inputs"))


def post_order(results: Iterable[T], inputs_of: Callable[[T], Sequence[T]]) -> list[T]:
    """The walk keeps its own stack, since a graph may be far deeper than Python's."""
    order: list[T] = []
    seen: set[T] = set()
    # A node is met twice: first to queue its inputs, and again once they are done.
    stack = [(node, False) for node in results][::-1]
    while stack:
        node, inputs_done = stack.pop()
        if inputs_done:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack += [(source, False) for source in reversed(inputs_of(node))]
    return order


def backpropagate(
    order: list[Tensor], seed: Tensor, sources: Iterable[Tensor]
) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield each node with its gradient, from the last of `order` back to the `sources`.

    `seed` is the last node's own gradient. A node that was used several times gets a share from
    each use, and its gradient is their sum.
    """
    on_the_way = set(sources)  # no gradient is wanted for the data, so none is computed
    for node in order:
        if not on_the_way.isdisjoint(node.inputs):
            on_the_way.add(node)

    arriving = {order[-1]: seed}
    for node in reversed(order):
        if node not in arriving:
            continue
        gradient = arriving.pop(node)  # complete: every user of this node came before it
        yield node, gradient
        for source, rule in zip(node.inputs, node.rules, strict=True):
            if rule and source in on_the_way:
                share = rule(gradient, node, *node.inputs, *node.options)
                share = _undo_broadcast(share, source.shape)
                arriving[source] = arriving[source] + share if source in arriving else share


def _undo_broadcast(gradient: Tensor, shape: tuple[int, ...]) -> Tensor:
    """A value that was used many times by broadcasting gets the sum of its uses' gradients."""
    if gradient.shape == shape:
        return gradient
    padded = (1,) * (gradient.ndim - len(shape)) + shape
    stretched = tuple(axis for axis, length in enumerate(padded) if length != gradient.shape[axis])
    return gradient.sum(stretched, keepdims=True).reshape(shape)
