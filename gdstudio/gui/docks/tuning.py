"""The rows for an optimizer's settings, the schedule, clipping and mistakes."""

from collections.abc import Callable, Mapping
from functools import partial

from msgspec.structs import replace

from gdstudio.experiment.experiment import Run
from gdstudio.gui.commands import append_run
from gdstudio.gui.docks.form import Form
from gdstudio.gui.docks.start import MOST_FIELDS
from gdstudio.gui.session import Session
from gdstudio.notation import exact, read_number
from gdstudio.training.mistakes import MISTAKES, mistakes_of
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.rules import Setting
from gdstudio.training.schedules import SCHEDULES

_SCHEDULES = {name: schedule.title for name, schedule in SCHEDULES.items()}
_SHORT_TITLES = {"initial_accumulator_value": "Initial sum", "momentum_decay": "Warm-up pace"}


def tuning_rows(form: Form, session: Session) -> None:
    form.check(
        "A rate for each parameter",
        "Give each parameter its own learning rate",
        lambda: isinstance(session.training.rate, dict),
        partial(_separate_rates, session),
        lambda: 1 < len(session.objective.names) <= MOST_FIELDS,
    )
    _setting_rows(form, session, lambda: OPTIMIZERS[session.training.optimizer].settings)
    form.choice(
        "Schedule",
        "How the rate changes during the run",
        lambda: _SCHEDULES,
        lambda: session.training.schedule,
        partial(_set_schedule, session),
    )
    _setting_rows(form, session, lambda: SCHEDULES[session.training.schedule].settings)
    form.text(
        "Clip at",
        "Shorten any longer gradient to this length",
        lambda: "" if session.training.clip is None else exact(session.training.clip),
        partial(_set_clip, session),
        blank="never",
    )
    form.choice(
        "Mistake",
        "Make a classic mistake on purpose, in a copy beside the right run",
        partial(_mistakes, session),
        lambda: session.training.mistake or "none",
        partial(_set_mistake, session),
    )


def _setting_rows(form: Form, session: Session, table: Callable[[], Mapping[str, Setting]]) -> None:
    def get(name: str) -> str:
        return exact(session.training.values[name])

    def put(name: str, text: str) -> None:
        settings = {k: v for k, v in session.training.settings.items() if k != name}
        if text:
            settings[name] = read_number(text, name)
        session.edit_training(f"Change {name}", settings=settings)

    def build(inner: Form) -> None:
        for name, setting in table().items():
            title = _SHORT_TITLES.get(name, name.replace("_", " ").capitalize())
            inner.text(title, setting.meaning, partial(get, name), partial(put, name))

    form.varying(lambda: tuple(table().items()), build)


def _separate_rates(session: Session, on: bool) -> None:
    rate = session.training.rate
    if isinstance(rate, dict):
        shared = min(rate.values())
    elif rate == "auto":
        shared = float(session.result.rates[0]) if session.result else 0.01
    else:
        shared = rate
    each = dict.fromkeys(session.objective.names, shared)
    session.edit_training("Change the rates", rate=each if on else shared)


def _set_schedule(session: Session, name: str) -> None:
    training = session.training.using(schedule=name)
    edited = session.experiment.with_run(session.selected, training=training)
    session.edit("Change the schedule", edited)


def _set_clip(session: Session, text: str) -> None:
    clip = read_number(text, "length to clip at") if text else None
    session.edit_training("Change the length to clip at", clip=clip)


def _mistakes(session: Session) -> dict[str, str]:
    names = mistakes_of(session.training.optimizer)
    return {"none": "None"} | {name: MISTAKES[name].title for name in names}


def _set_mistake(session: Session, name: str) -> None:
    mistake = "" if name == "none" else name
    if session.training.mistake:
        session.edit_training("Change the mistake", mistake=mistake)
    elif mistake:
        append_run(session, "Make a mistake", Run(replace(session.training, mistake=mistake)))
