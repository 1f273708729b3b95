"""The table of plots. An entry here appears as a tab, in the export dialog and in `--figure`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from gdstudio.errors import InputError, check_choice
from gdstudio.experiment.study import Study
from gdstudio.figures import fit, holdout, landscape, maps, residuals, series, solid, spread
from gdstudio.figures.marks import Figure
from gdstudio.figures.scene import Scene
from gdstudio.problems.fitting import FitObjective

OVERVIEW = "overview"


@dataclass(frozen=True)
class Plot:
    title: str
    home: Literal["main", "data", "time"]  # which group of tabs it belongs to
    panels: dict[str, Callable[[Scene], Figure]]  # stacked, and named as in `View.ranges`
    applies: Callable[[Study], bool] = lambda study: True
    needs: str = ""  # what is missing where it does not apply


def _has_data(study: Study) -> bool:
    return isinstance(study.objective, FitObjective)


def _holds_out(study: Study) -> bool:
    return isinstance(study.objective, FitObjective) and study.objective.held_out is not None


def _has_plane(study: Study) -> bool:
    return len(study.objective.names) > 1


def _has_crowd(study: Study) -> bool:
    return any(study.results[i].crowd for i in study.shown)


PLOTS = {
    "landscape": Plot("Landscape", "main", {"landscape": landscape.landscape}),
    "3d": Plot("3D", "main", {"3d": solid.solid}, _has_plane, "two parameters or more"),
    "map": Plot("Map", "main", {"map": maps.map_of_runs}),
    "fit": Plot("Fit", "data", {"fit": fit.fit}, _has_data, "data"),
    "residuals": Plot("Residuals", "data", {"residuals": residuals.residuals}, _has_data, "data"),
    "holdout": Plot(
        "Held-out",
        "data",
        {"predictions": holdout.predictions, "errors": holdout.errors},
        _holds_out,
        "held-out rows",
    ),
    "spread": Plot("Starts", "data", {"spread": spread.spread}, _has_crowd, "many starts"),
    "loss": Plot("Loss", "time", {"loss": series.loss}),
    "gradient": Plot("Gradient", "time", {"gradient": series.gradient}),
    "parameters": Plot("Parameters", "time", {"parameters": series.parameters}),
}


def available(study: Study) -> list[str]:
    return [name for name, plot in PLOTS.items() if plot.applies(study)]


def columns_of(name: str, scene: Scene) -> list[list[Figure]]:
    """The figures of a plot or of the overview, as columns of panels."""
    check_choice(name, [OVERVIEW, *PLOTS], "figure")
    if name == OVERVIEW:
        names = [["landscape"], ["fit" if _has_data(scene.study) else "gradient", "loss"]]
    elif PLOTS[name].applies(scene.study):
        names = [[name]]
    else:
        raise InputError(f"The figure {name} needs {PLOTS[name].needs}.")
    return [[make(scene) for n in column for make in PLOTS[n].panels.values()] for column in names]
