"""Fitting a table's columns into the width that there is."""

from collections.abc import Sequence


def fitted(needs: dict[int, int], optional: Sequence[Sequence[int]], room: int) -> dict[int, int]:
    """The columns to show, with widths that share out what room is left over.

    Each group of `optional` columns is shown whole if it still fits, or else left out. They are
    tried in order. The other columns are always shown, even if the table must then scroll.
    """
    shown = set(needs).difference(*optional)
    for group in optional:
        more = shown | (needs.keys() & group)
        if sum(needs[place] for place in more) <= room:
            shown = more
    spare = max(room - sum(needs[place] for place in shown), 0)
    return {
        place: needs[place] + (spare + i) // len(shown)  # these shares add up to `spare` exactly
        for i, place in enumerate(sorted(shown))
    }
