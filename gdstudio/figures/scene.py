"""A study as seen through a view: what every plot is made from."""

from dataclasses import dataclass, replace
from functools import cached_property

from gdstudio.analysis.plane import Plane, pair_plane, path_plane
from gdstudio.experiment.study import Study
from gdstudio.experiment.view import Box, View
from gdstudio.figures.kept_ranges import kept_ranges
from gdstudio.figures.marks import Entry, Playhead
from gdstudio.figures.palette import LIGHT, Palette
from gdstudio.figures.shown import Shown


@dataclass(frozen=True, eq=False)
class Scene:
    study: Study
    view: View
    palette: Palette = LIGHT

    @cached_property
    def selected(self) -> Shown:
        """The selected run, even if it is hidden."""
        return self._shown(min(self.view.selected, len(self.study.results) - 1), selected=True)

    @cached_property
    def runs(self) -> list[Shown]:
        """The runs on show, with the selected one last so that it is drawn on top."""
        others = [self._shown(i) for i in self.study.shown if i != self.selected.index]
        return [*others, self.selected] if self.selected.index in self.study.shown else others

    @property
    def legend(self) -> list[Entry]:
        return [Entry(run.name, run.colour) for run in sorted(self.runs, key=lambda run: run.index)]

    def moment(self, playhead: Playhead) -> str:
        """Such as "step 14 of 2,000"."""
        end = self.study.end(self.view.unit)
        now = end if playhead is None else min(playhead, end)
        return f"{self.view.unit} {_count(now)} of {_count(end)}"

    def caption(self, playhead: Playhead, timed: bool = True) -> str:
        title = self.study.experiment.title
        if not timed:
            return title
        moment = self.moment(playhead)
        return f"{title}: {moment}" if title else moment.capitalize()

    @cached_property
    def plane(self) -> Plane:
        """What the landscape shows of two or more parameters."""
        objective, optimum, wanted = self.study.objective, self.study.optimum, self.view.plane
        names, path = objective.names, self.selected.trajectory.params
        pair = (0, 1)
        if isinstance(wanted, tuple) and set(wanted) <= set(names) and wanted[0] != wanted[1]:
            pair = names.index(wanted[0]), names.index(wanted[1])
        elif len(names) > 2 and (wanted == "path" or not optimum):
            return path_plane(path)
        through = optimum.point if optimum else path[0 if self.selected.diverged else -1]
        return pair_plane(objective, pair, through)

    def ranges_that_suit(self, study: Study, view: View) -> dict[str, Box]:
        """The view's ranges that carry over from this scene to a study of another problem."""
        return kept_ranges(view.ranges, self.study.objective, study)

    def _shown(self, index: int, selected: bool = False) -> Shown:
        study = self.study
        colour = self.palette.run(study.experiment.runs[index].colour)
        result, view = study.results[index], self.view
        if view.concealed:  # every plot then knows only what has happened so far
            so_far = result.trajectory.until(result.trajectory.step_at(view.playhead, view.unit))
            result = replace(result, trajectory=so_far, verdict=None, crowd=())
        return Shown(index, study.names[index], colour, selected, result, view.unit)


def _count(value: float) -> str:
    return f"{value:,.3f}".rstrip("0").rstrip(".")
