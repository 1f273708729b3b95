"""The Python API: a Setup says what to minimize, and running it gives Results."""

from gdstudio.api.results import Results, Run
from gdstudio.api.setups import Setup, fit, lesson, load, surface

__all__ = ["Results", "Run", "Setup", "fit", "lesson", "load", "surface"]
