"""The things that can be minimized without opening a file, by the keys of their menu."""

from functools import cache

from gdstudio.data.dataset import Dataset
from gdstudio.experiment.fresh import fresh_fit
from gdstudio.experiment.lessons import lesson
from gdstudio.problems.generated import PATTERNS, Curve, Pattern
from gdstudio.problems.problem import Fit, Problem, Surface
from gdstudio.problems.surfaces import GALLERY

OWN, TYPED = "own", "typed"


@cache
def sources() -> dict[str, tuple[str, Problem | None]]:
    """Each with its title. Those without one are dividing lines."""
    problems = [lesson(name)[0].problem for name in ("four-rates", "mini-batches")]
    tables = [p.data for p in problems if isinstance(p, Fit) and isinstance(p.data, Dataset)]
    return {
        **{data.name: (data.name, fresh_fit(data)) for data in tables},
        "generated": ("Generated curve", fresh_fit(Curve())),
        **{shape: (f"Two classes: {shape}", fresh_fit(Pattern(shape))) for shape in PATTERNS},
        "line": ("", None),
        **{name: (classic.title, Surface(name)) for name, classic in GALLERY.items()},
        TYPED: ("Typed formula", Surface("x² + 3y² + 2sin(2x)")),
    }


def key_of(problem: Problem) -> str:
    if isinstance(problem, Surface):
        return problem.formula if problem.formula in GALLERY else TYPED
    if isinstance(problem.data, Dataset):
        _, sample = sources().get(problem.data.name, ("", None))
        return problem.data.name if isinstance(sample, Fit) and sample.data == problem.data else OWN
    return "generated" if isinstance(problem.data, Curve) else problem.data.shape
