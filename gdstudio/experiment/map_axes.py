"""Which settings a map varies."""

from msgspec import Struct


class MapAxes(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    x: str = "lr"
