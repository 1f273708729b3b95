"""Which settings a map varies."""

from msgspec import Struct


class MapAxes(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Named as on the command line. Where they do not apply to a run, it gets its usual axes."""

    x: str = ""
    y: str = ""  # if empty, the map is a curve along x

    @property
    def names(self) -> tuple[str, ...]:
        return (self.x, self.y) if self.y else (self.x,)
