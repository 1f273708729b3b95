"""Long work is a generator that yields every few milliseconds and returns its result.

The window's worker can then interleave it with other work, or cancel it by simply not going on.
"""

from collections.abc import Generator
from typing import TypeVar

T = TypeVar("T")
Work = Generator[None, None, T]


def complete(work: Generator[object, None, T]) -> T:
    try:
        while True:
            next(work)
    except StopIteration as end:
        result: T = end.value
        return result


def quietly(work: Generator[object, None, T]) -> Work[T]:
    """The same work, pausing as often, but keeping its partial results to itself."""
    try:
        while True:
            next(work)
            yield
    except StopIteration as end:
        result: T = end.value
        return result
