"""The built-in lessons. Each is an ordinary saved experiment, numbered in teaching order."""

from functools import cache
from pathlib import Path

import msgspec

from gdstudio.errors import check_choice
from gdstudio.experiment.experiment import Experiment
from gdstudio.experiment.storage import SUFFIX, load
from gdstudio.experiment.view import View
from gdstudio.files import RESOURCES

FIRST = "four-rates"
LESSONS: dict[str, Path] = {
    path.stem.partition("-")[2]: path for path in sorted(RESOURCES.glob(f"lessons/*{SUFFIX}"))
}


@cache
def lesson(name: str) -> tuple[Experiment, View]:
    check_choice(name, LESSONS, "lesson")
    return load(LESSONS[name])


@cache
def lesson_title(name: str) -> str:
    """Read without preparing the lesson's problem, since a menu needs them all at launch."""
    title: str = msgspec.json.decode(LESSONS[name].read_bytes())["experiment"]["title"]
    return title
