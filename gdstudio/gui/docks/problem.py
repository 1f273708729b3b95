"""The dock that says what is minimized."""

from PySide6.QtCore import Signal

from gdstudio.data.dataset import Dataset
from gdstudio.experiment.edits import moving_to
from gdstudio.experiment.summary import curvature_text, optimum_text
from gdstudio.gui.docks.data import generator_rows, overfitting_rows
from gdstudio.gui.docks.dock import Dock
from gdstudio.gui.docks.form import Form
from gdstudio.gui.docks.model import model_rows
from gdstudio.gui.docks.problem_fields import ProblemFields
from gdstudio.gui.docks.sources import OWN, key_of, sources
from gdstudio.gui.session import Session
from gdstudio.problems.generated import Curve, Pattern
from gdstudio.problems.problem import Fit, Surface
from gdstudio.problems.surfaces import GALLERY


class ProblemDock(Dock):
    wants_held_out_file = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__("Problem", session)
        form, fields = self.form, ProblemFields(session)
        form.choice(
            "Minimize",
            "Data to fit, or a surface to descend",
            lambda: _titles(fields),
            lambda: key_of(fields.problem),
            self._choose,
        )
        form.action(
            "Choose other columns…",
            "Go back to the table that this data came from",
            lambda: session.document.reimport and session.document.reimport(),
            lambda: session.document.reimport and key_of(fields.problem) == OWN,
        )
        _surface_rows(form.part(lambda: isinstance(fields.problem, Surface)), fields)
        model_rows(form.part(lambda: isinstance(fields.problem, Fit)), fields)
        form.hint(lambda: curvature_text(session.study) if session.study else None)
        made = form.fold("Generated data", lambda: fields.data_is(Curve, Pattern), unfolded=True)
        generator_rows(made, fields)
        guards = form.fold("Held-out data, penalty", lambda: isinstance(fields.problem, Fit))
        overfitting_rows(guards, fields, self.wants_held_out_file.emit)
        best = form.fold("Best values")
        best.hint(lambda: optimum_text(session.study, 7, "\n") if session.study else None)
        best.hint(
            lambda: " ".join(fields.problem.data.notes),
            lambda: fields.data_is(Dataset) and fields.problem.data.notes,
        )
        self.refresh()

    def _choose(self, key: str) -> None:
        if key != key_of(self.session.experiment.problem) and (problem := sources()[key][1]):
            self.session.edit("Change the problem", moving_to(self.session.experiment, problem))
            self.session.look(ranges={}, playhead=None, unit="step", concealed=False)


def _titles(fields: ProblemFields) -> dict[str, str]:
    own = {OWN: fields.problem.data.name} if key_of(fields.problem) == OWN else {}
    return own | {key: title for key, (title, _) in sources().items()}


def _surface_rows(form: Form, fields: ProblemFields) -> None:
    def is_bowl() -> bool:
        return bool(fields.problem.formula == "bowl")

    def formula() -> str:
        classic = GALLERY.get(fields.problem.formula)
        return classic.formula if classic else str(fields.problem.formula)

    tip = "Any function, such as 2x^2 + ln(1 + y²). Every free name is a parameter."
    form.text(
        "",
        tip,
        formula,
        lambda text: fields.set("formula", gesture="formula", formula=text),
        lambda: not is_bowl(),
        live=True,
        name="Formula",
    )
    bowl = form.part(is_bowl)
    tip = "How many times steeper it is across than along"
    fields.number(bowl, "Stretch", "stretch", tip, "stretch")
    tip = "How far the bowl is turned, in degrees"
    fields.number(bowl, "Rotation", "rotation", tip, "rotation")
    tip = "The standard deviation of seeded noise added to each gradient"
    fields.number(form, "Noise", "gradient noise", tip, "noise")
