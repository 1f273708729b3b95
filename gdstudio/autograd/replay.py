"""Trace a function of Tensors once, then repeat it without building a graph."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gdstudio.arrays import Array, Indices
from gdstudio.autograd.operations import Shape
from gdstudio.autograd.program import Program, gather, is_small
from gdstudio.autograd.source import Compiled, function_of, loop_of
from gdstudio.autograd.tensor import Tensor

Packed = Any  # a float, a flat sequence of floats for a small tensor, or an array for a large one


def pack(value: ArrayLike) -> Packed:
    """Put a value in the form that `Replay.one` takes and returns."""
    array = np.asarray(value, dtype=np.float64)
    if not is_small(array.shape):
        return array
    return array.ravel().tolist() if array.ndim else float(array)


def pack_each(values: Array) -> Sequence[Packed]:
    """Pack every entry along the first axis, far faster than one by one."""
    if not is_small(values.shape[1:]):
        return list(values)
    packed: list[Packed] = (values.reshape(len(values), -1) if values.ndim > 1 else values).tolist()
    return packed


def unpack_each(values: Sequence[Packed]) -> Array:
    """Join packed vectors, or packed numbers, along a new first axis."""
    if isinstance(values[0], tuple | list):
        return np.fromiter(chain.from_iterable(values), np.float64).reshape(len(values), -1)
    return np.array(values, dtype=np.float64)


def pack_runs(array: Array, shape: Shape, runs: Shape) -> Packed:
    """Pack a value of some shape that is either shared or has leading axes for the runs.

    A small tensor becomes a sequence of its elements, each of them an array over the runs.
    """
    if array.ndim == len(shape):
        runs = ()
    elif array.shape != runs + shape:
        array = np.broadcast_to(array, runs + shape)
    if shape and is_small(shape):
        return np.ascontiguousarray(np.moveaxis(array.reshape(*runs, -1), -1, 0))
    return array


def select_runs(value: Packed, shape: Shape, chosen: Indices) -> Packed:
    """Keep some of the runs of a value that was packed with one axis of them."""
    if shape and is_small(shape):
        return [select_runs(element, (), chosen) for element in value]
    return value[chosen] if np.ndim(value) > len(shape) else value


class Replay:
    """A traced function. `one` computes a single run; `many` computes thousands side by side.

    The function must not branch on its inputs' values, since only one branch would be traced:
    write choices with `where`. Overflow gives inf or NaN, and warns as `np.errstate` says.
    """

    def __init__(self, function: Callable[..., Sequence[Tensor]], shapes: Sequence[Shape]) -> None:
        self._inputs = [Tensor(np.ones(shape)) for shape in shapes]
        with np.errstate(all="ignore"):  # the values are placeholders
            self._outputs = list(function(*self._inputs))
        self.shapes = [node.shape for node in self._outputs]
        self._loops: dict[tuple[int, int], Compiled] = {}

    def one(self, *arguments: Packed) -> tuple[Packed, ...]:
        """The function on packed values. Its results can be passed straight back in."""
        try:
            return self._on_floats(*arguments)
        except (ArithmeticError, ValueError):
            return self._with_care(*arguments)

    def scan(
        self, carry: Sequence[Packed], fixed: Sequence[Packed], turns: Sequence[Sequence[Packed]]
    ) -> tuple[list[Packed], Sequence[Packed]]:
        """Call `one(*carry, *fixed, *turn)` for each turn, with its last results as the new carry.

        Gives the final carry, after one flat list: each turn's other results, and then the first
        value that it was carried. The loop is written into the program, which spares the calls.
        """
        carried = len(carry)
        split = carried, len(fixed)
        if split not in self._loops:
            self._loops[split] = loop_of(Program(self._inputs, self._outputs, floats=True), *split)
        kept: list[Packed] = []
        width = len(self._outputs) - carried + 1
        while (done := len(kept) // width) < len(turns):
            carry = self._loops[split](kept.extend, turns[done:], *carry, *fixed)
            if (done := len(kept) // width) < len(turns):  # floats raised in this turn
                results = self._with_care(*carry, *fixed, *turns[done])
                kept += (*results[:-carried], carry[0])
                carry = results[-carried:]
        return kept, carry

    def _with_care(self, *arguments: Packed) -> tuple[Packed, ...]:
        """Python's floats raise where NumPy gives inf or NaN, so NumPy redoes such a call."""
        return tuple(map(pack, self._on_numpy(*arguments)))

    def many(self, *arguments: ArrayLike) -> list[Array]:
        """The function on arrays whose extra leading axes, broadcast together, count the runs."""
        given = [
            (np.asarray(argument, dtype=np.float64), node.shape)
            for node, argument in zip(self._inputs, arguments, strict=True)
        ]
        runs = np.broadcast_shapes(*(a.shape[: a.ndim - len(shape)] for a, shape in given))
        packed = [pack_runs(array, shape, runs) for array, shape in given]
        results = []
        for node, result in zip(self._outputs, self.packed(*packed), strict=True):
            array = gather(result, node.shape) if isinstance(result, tuple) else result
            results.append(np.broadcast_to(array, runs + node.shape))
        return results

    @cached_property
    def packed(self) -> Compiled:
        """`many` on values from `pack_runs`. Its results can be passed straight back in."""
        return function_of(Program(self._inputs, self._outputs, many=True))

    @cached_property
    def _on_floats(self) -> Compiled:
        return function_of(Program(self._inputs, self._outputs, floats=True))

    @cached_property
    def _on_numpy(self) -> Compiled:
        return function_of(Program(self._inputs, self._outputs))
