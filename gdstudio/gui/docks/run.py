"""The dock for the selected run."""

from collections.abc import Callable, Mapping
from functools import partial

from msgspec.structs import replace

from gdstudio.experiment.experiment import Run
from gdstudio.experiment.names import run_names
from gdstudio.gui.docks.dock import Dock
from gdstudio.gui.docks.essentials import batch_row, rate_rows
from gdstudio.gui.docks.form import Form, When, always
from gdstudio.gui.docks.start import MOST_FIELDS, StartRows
from gdstudio.gui.session import Session
from gdstudio.notation import exact, read_number, read_whole
from gdstudio.training.mistakes import MISTAKES, mistakes_of
from gdstudio.training.optimizers import COMMON, OPTIMIZERS
from gdstudio.training.rules import Setting
from gdstudio.training.schedules import SCHEDULES

_TITLES = {name: optimizer.title for name, optimizer in OPTIMIZERS.items()}
_OPTIMIZERS = {name: _TITLES[name] for name in COMMON} | {"line": ""} | _TITLES


class RunDock(Dock):
    def __init__(self, session: Session) -> None:
        super().__init__("Run", session)
        form = self.form

        def needs_rate() -> bool:
            return session.training.needs_rate

        form.choice(
            "Optimizer",
            "How a gradient becomes a step",
            lambda: _OPTIMIZERS,
            lambda: session.training.optimizer,
            self._set_optimizer,
        )
        rate_rows(form, session)
        batch_row(form, session)
        form.text(
            "Steps",
            "The most updates to make",
            lambda: f"{session.training.steps:,}",
            self._setter("steps", "number of steps", read_whole),
        )

        self.start = StartRows(form.fold("Start"), session)

        more = form.fold("Settings, schedule, mistakes", needs_rate)
        more.check(
            "A rate for each parameter",
            "Give each parameter its own learning rate",
            lambda: isinstance(session.training.rate, dict),
            self._separate_rates,
            lambda: 1 < len(session.objective.names) <= MOST_FIELDS,
        )
        self._settings(more, lambda: OPTIMIZERS[session.training.optimizer].settings)
        schedules = {name: schedule.title for name, schedule in SCHEDULES.items()}
        more.choice(
            "Schedule",
            "How the rate changes during the run",
            lambda: schedules,
            lambda: session.training.schedule,
            self._set_schedule,
        )
        self._settings(more, lambda: SCHEDULES[session.training.schedule].settings)
        self._optional(
            more,
            "Clip at",
            "Shorten any longer gradient to this length",
            "clip",
            "length to clip at",
            "never",
        )
        more.choice(
            "Mistake",
            "Make a classic mistake on purpose, in a copy beside the right run",
            self._mistakes,
            lambda: session.training.mistake or "none",
            self._set_mistake,
        )

        stop = form.fold("Stopping, seed")
        tip = (
            "Stop once every part of the gradient is below this. 0 never stops. If empty, the "
            "run stops when no step could lower the loss any further."
        )
        self._optional(stop, "Tolerance", tip, "tolerance", "tolerance", "automatic")
        stop.check(
            "Rest a parameter that is under it",
            "A parameter whose own gradient is under the tolerance skips that step",
            lambda: session.training.freeze,
            lambda on: session.edit_training("Change resting", freeze=on),
            lambda: session.training.tolerance and needs_rate(),
        )
        stop.text(
            "Seed",
            "For the order of the batches, gradient noise and a network's first weights",
            lambda: str(session.training.seed),
            self._setter("seed", "seed", read_whole),
        )
        self.refresh()

    def refresh(self) -> None:
        name = run_names(self.session.experiment.runs)[self.session.selected]
        self.setWindowTitle(f"Run: {name}".replace("&", "&&"))
        self.toggleViewAction().setText("Run")
        super().refresh()

    def _setter(
        self, field: str, what: str, read: Callable[[str, str], float]
    ) -> Callable[[str], None]:
        return lambda text: self.session.edit_training(
            f"Change the {what}", None, **{field: read(text, what)}
        )

    def _optional(
        self,
        form: Form,
        title: str,
        tip: str,
        field: str,
        what: str,
        blank: str,
        when: When = always,
    ) -> None:
        def get() -> str:
            value = getattr(self.session.training, field)
            return "" if value is None else exact(value)

        def put(text: str) -> None:
            changes: dict[str, object] = {field: read_number(text, what) if text else None}
            if field == "tolerance" and not changes[field]:
                changes["freeze"] = False
            self.session.edit_training(f"Change the {what}", None, **changes)

        form.text(title, tip, get, put, when, blank=blank)

    def _set_optimizer(self, name: str) -> None:
        """A rate carries over only between optimizers for which it means the same."""
        session, old = self.session, self.session.training
        if name != old.optimizer:
            kinds = {
                (OPTIMIZERS[n].bound is None, OPTIMIZERS[n].search is None)
                for n in (name, old.optimizer)
            }
            training = replace(old.using(name), rate=old.rate if len(kinds) == 1 else "auto")
            session.edit(
                "Change the optimizer",
                session.experiment.with_run(session.selected, training=training),
            )

    def _set_schedule(self, name: str) -> None:
        session = self.session
        training = session.training.using(schedule=name)
        session.edit(
            "Change the schedule", session.experiment.with_run(session.selected, training=training)
        )

    def _mistakes(self) -> dict[str, str]:
        names = mistakes_of(self.session.training.optimizer)
        return {"none": "None"} | {name: MISTAKES[name].title for name in names}

    def _set_mistake(self, name: str) -> None:
        session = self.session
        training = replace(session.training, mistake="" if name == "none" else name)
        if session.training.mistake:
            session.edit_training("Change the mistake", mistake=training.mistake)
        elif training.mistake:
            session.edit(
                "Make a mistake",
                session.experiment.adding(Run(training)),
                select=len(session.experiment.runs),
            )

    def _separate_rates(self, on: bool) -> None:
        session, rate = self.session, self.session.training.rate
        if isinstance(rate, dict):
            shared = min(rate.values())
        else:
            shared = (
                rate
                if rate != "auto"
                else float(session.result.rates[0])
                if session.result
                else 0.01
            )
        session.edit_training(
            "Change the rates",
            rate=dict.fromkeys(session.objective.names, shared) if on else shared,
        )

    def _settings(self, form: Form, table: Callable[[], Mapping[str, Setting]]) -> None:
        def get(name: str) -> str:
            return exact(self.session.training.values[name])

        def put(name: str, text: str) -> None:
            settings = {k: v for k, v in self.session.training.settings.items() if k != name}
            settings |= {name: read_number(text, name)} if text else {}
            self.session.edit_training(f"Change {name}", settings=settings)

        def build(inner: Form) -> None:
            for name, setting in table().items():
                title = name.replace("_accumulator_value", "_sum").replace("_", " ").capitalize()
                inner.text(title, setting.meaning, partial(get, name), partial(put, name))

        form.varying(lambda: tuple(table().items()), build)
