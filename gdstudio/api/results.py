"""What the Python API hands back: a study as plain arrays, figures and files."""

from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from gdstudio.analysis.optimum import Optimum
from gdstudio.analysis.verdict import Status
from gdstudio.arrays import Array
from gdstudio.diagnosis.findings import Finding, findings_of
from gdstudio.errors import check_choice, check_range
from gdstudio.experiment import storage
from gdstudio.experiment.study import Result, Study
from gdstudio.experiment.view import View
from gdstudio.notation import counted, listed, number
from gdstudio.problems.curvature import Curvature
from gdstudio.training.trajectory import Trajectory
from gdstudio.work import complete

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gdstudio.figures.scene import Scene


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """One run. Entry 0 of each array is the start, and entry k the state after k updates."""

    name: str
    status: Status
    steps: int
    params: dict[str, float]  # at the end, in the data's own units
    loss: float  # at the end
    history: Array  # a row of parameters for each entry, in the data's own units
    rates: Array  # for each parameter, with `auto` worked out; NaN for a search
    first_within_1pct: int | None
    findings: list[Finding]  # the root cause first
    other_starts: list["Run"]
    _trajectory: Trajectory

    @cached_property
    def _exact(self) -> Trajectory:
        return complete(self._trajectory.exact())

    @property
    def losses(self) -> Array:
        """On all rows."""
        return _read_only(self._exact.loss)

    @property
    def gradient_sizes(self) -> Array:
        return _read_only(self._exact.gradient_size)

    @property
    def held_out_losses(self) -> Array | None:
        losses = self._exact.held_out_loss
        return None if losses is None else _read_only(losses)

    def __repr__(self) -> str:
        shown = [f"{name} = {number(value, 5)}" for name, value in self.params.items()]
        return (
            f"{self.name}: {self.status} after {counted(self.steps, 'step')}; "
            f"loss {number(self.loss)}; {listed(shown, 8)}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    study: Study
    view: View = field(default_factory=View)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.runs))

    @property
    def names(self) -> tuple[str, ...]:
        """The parameters, in the order of every array."""
        return self.study.objective.names

    @cached_property
    def runs(self) -> list[Run]:
        study = self.study
        return [
            self._run(study.names[i], study.results[i], findings_of(study, i)) for i in study.shown
        ]

    @property
    def optimum(self) -> Optimum | None:
        """Its `own` holds the best parameters in the data's own units. None if none is known."""
        return self.study.optimum

    @property
    def curvature(self) -> Curvature | None:
        """In the space trained in: at the optimum, or else at the first run's start."""
        return self.study.curvature

    def figure(
        self,
        name: str = "overview",
        *,
        frame: float | None = None,
        size: str = "",
        ground: str = "light",
    ) -> "Figure":
        """Any plot, as for --figure. It belongs to no pyplot window, and shows in a notebook."""
        from gdstudio.export.lettering import house_style
        from gdstudio.export.options import Options
        from gdstudio.export.sheet import Sheet

        options = Options(name, size, dpi=96, ground=ground)
        page = complete(Sheet.of(self._scene(frame), options).draw())

        def as_png() -> bytes:
            with house_style():
                page.savefig(file := BytesIO(), format="png", dpi=page.dpi)
            return file.getvalue()

        page._repr_png_ = as_png  # type: ignore[attr-defined]  # notebooks look for this method
        return page

    def export(
        self,
        path: str | PathLike[str],
        figure: str = "overview",
        *,
        frame: float | None = None,
        **options: Any,
    ) -> None:
        """Write whatever --export can. `options` are the fields of `export.options.Options`."""
        from gdstudio.export.options import Options
        from gdstudio.export.writing import export

        for name in options:
            check_choice(name, Options.__annotations__, "option")
        complete(export(Path(path), self._scene(frame), Options(figure, **options)))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the experiment, for `load` or the window. Results follow from it."""
        complete(storage.save(Path(path), self.study.experiment, self.view))

    def show(self) -> None:
        """Open the window on these runs, and wait until it is closed."""
        from gdstudio.gui.launch import show

        show(self.study.experiment, self.view)

    def _scene(self, frame: float | None) -> "Scene":
        from gdstudio.figures.scene import Scene

        check_range(frame or 0, 0, 1e15, "frame")
        return Scene(self.study, replace(self.view, playhead=frame, concealed=False))

    def _run(self, name: str, result: Result, findings: list[Finding]) -> Run:
        run, verdict = result.trajectory, result.verdict
        assert verdict
        others = enumerate(result.crowd, 2)
        return Run(
            name=name,
            status=verdict.status,
            steps=run.steps,
            params=dict(zip(self.names, run.own_params[-1].tolist(), strict=True)),
            loss=float(run.loss[-1]),
            history=_read_only(run.own_params),
            rates=_read_only(result.rates),
            first_within_1pct=verdict.first_within_1pct,
            findings=findings,
            other_starts=[self._run(f"{name}, start {n}", other, []) for n, other in others],
            _trajectory=run,
        )


def _read_only(array: Array) -> Array:
    """Figures and exports draw on the same numbers."""
    view = array.view()
    view.flags.writeable = False
    return view
