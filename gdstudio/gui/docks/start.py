"""The rows that say where the selected run starts."""

from functools import partial
from typing import Any

from gdstudio.errors import InputError
from gdstudio.experiment.edits import with_start
from gdstudio.experiment.starts import randomized
from gdstudio.gui.docks.form import Form
from gdstudio.gui.session import Session
from gdstudio.notation import exact, read_number, read_range, read_whole, write_range

MOST_FIELDS = 12  # with more parameters, they do not get a field each
_TOO_MANY = "There are too many parameters to list. A network draws its start from the run's seed."


class StartRows:
    def __init__(self, form: Form, session: Session) -> None:
        self.session = session
        form.varying(self._names, self._values)
        form.hint(lambda: _TOO_MANY, lambda: not self._names())
        form.check(
            "Move the runs that start here too",
            "When off, dragging or typing a start moves one run alone",
            lambda: session.starts_together,
            partial(setattr, session, "starts_together"),
            lambda: len(session.experiment.runs) > 1,
        )
        form.action(
            "Re-roll a random start", "Draw a start from the ranges", self.reroll, self._names
        )
        form.varying(lambda: self._names() if session.training.start_ranges else (), self._ranges)
        form.text(
            "Many starts",
            "Repeat the run from this many random starts, and see the spread of their step counts",
            lambda: str(session.experiment.runs[session.selected].starts),
            self._many,
            self._names,
        )

    def _names(self) -> tuple[str, ...]:
        names = self.session.objective.names
        return names if len(names) <= MOST_FIELDS else ()

    def _set(self, what: str, **changes: Any) -> None:
        session = self.session
        together = session.starts_together
        session.edit(what, with_start(session.experiment, session.selected, together, **changes))

    def _values(self, form: Form) -> None:
        def get(index: int, name: str) -> str:
            start, result = self.session.training.start, self.session.result
            if name not in start and result:
                start = {name: self.session.objective.to_own(result.trajectory.params[0])[index]}
            return exact(float(f"{start[name]:.10g}")) if name in start else ""

        def put(name: str, text: str) -> None:
            start = {k: v for k, v in self.session.training.start.items() if k != name}
            if text:
                start[name] = read_number(text, f"start of {name}")
            self._set("Move the start", start=start)

        for i, name in enumerate(self._names()):
            tip = "In the data's own units. Empty it for the default."
            form.text(f"Start {name}", tip, partial(get, i, name), partial(put, name))

    def _ranges(self, form: Form) -> None:
        def get(name: str) -> str:
            ends = self.session.training.start_ranges.get(name)
            return write_range(*ends) if ends else ""

        def put(name: str, text: str) -> None:
            ranges = {k: v for k, v in self.session.training.start_ranges.items() if k != name}
            if text:
                ranges[name] = read_range(text, f"range of {name}")
            self._set("Change the start's range", start_ranges=ranges)

        for name in self._names():
            tip = "Random starts are drawn evenly from this range, such as -9 to 9"
            form.text(
                f"Range of {name}", tip, partial(get, name), partial(put, name), blank="not random"
            )

    def reroll(self) -> None:
        training, study, result = self.session.training, self.session.study, self.session.result
        if not (study and result):
            raise InputError("The runs are still being computed. Try again in a moment.")
        drawn = randomized(study.objective, training, result.trajectory.params[0], study.optimum)
        seed = training.start_seed + self.session.experiment.runs[self.session.selected].starts
        self._set(
            "Re-roll the start", start=drawn.start, start_ranges=drawn.start_ranges, start_seed=seed
        )

    def _many(self, text: str) -> None:
        starts = read_whole(text or "1", "number of starts")
        edited = self.session.experiment.with_run(self.session.selected, starts=starts)
        self.session.edit("Change the number of starts", edited)
