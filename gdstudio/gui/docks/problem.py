"""The dock that says what is minimized."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Signal

from gdstudio.data.dataset import Dataset
from gdstudio.experiment.edits import moving_to
from gdstudio.experiment.fresh import has_classes, with_model
from gdstudio.experiment.summary import curvature_text, optimum_text
from gdstudio.gui.docks.dock import Dock
from gdstudio.gui.docks.essentials import standardize_row
from gdstudio.gui.docks.form import Form, When, always
from gdstudio.gui.docks.sources import OWN, key_of, sources
from gdstudio.gui.session import Session
from gdstudio.notation import exact, read_number, read_range, read_whole, write_range
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.generated import Curve, Pattern
from gdstudio.problems.losses import LOSSES
from gdstudio.problems.models import Typed, kind_of
from gdstudio.problems.problem import Fit, Interval, Split, Surface
from gdstudio.problems.surfaces import GALLERY

_MODELS = {
    "linear": ("Line: w·x + b", "linear"),
    "poly": ("Polynomial", "poly:2"),
    "logistic": ("Logistic", "logistic"),
    "net": ("Neural network", "net:8,8"),
    "formula": ("Typed formula", "a*{x} + b"),
}
_HELD_OUT = {type(None): "none", Interval: "interval", Split: "split", Dataset: "file"}


class ProblemDock(Dock):
    wants_held_out_file = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__("Problem", session)
        form = self.form
        form.choice(
            "Minimize",
            "Data to fit, or a surface to descend",
            self._sources,
            lambda: key_of(self.problem),
            self._choose,
        )
        form.action(
            "Choose other columns…",
            "Go back to the table that this data came from",
            lambda: session.document.reimport and session.document.reimport(),
            lambda: session.document.reimport and key_of(self.problem) == OWN,
        )
        self._surface_rows(form.part(lambda: isinstance(self.problem, Surface)))
        fit = form.part(lambda: isinstance(self.problem, Fit))
        self._model_rows(fit)
        form.hint(lambda: curvature_text(session.study) if session.study else None)
        self._generator_rows(
            form.fold("Generated data", lambda: self._data_is(Curve, Pattern), unfolded=True)
        )
        self._extra_rows(form.fold("Held-out data, penalty", lambda: isinstance(self.problem, Fit)))
        best = form.fold("Best values")
        best.hint(lambda: optimum_text(session.study, 7, "\n") if session.study else None)
        best.hint(
            lambda: " ".join(self.problem.data.notes),
            lambda: self._data_is(Dataset) and self.problem.data.notes,
        )
        self.refresh()

    @property
    def problem(self) -> Any:
        """A Fit or a Surface: each row reads it only while it is the kind that the row is for."""
        return self.session.experiment.problem

    def _data_is(self, *kinds: type) -> bool:
        return isinstance(self.problem, Fit) and isinstance(self.problem.data, kinds)

    def _set(self, what: str, part: str = "", gesture: object = None, **changes: Any) -> None:
        """Change fields of the problem, or of its `part`."""
        if part:
            changes = {part: replace(getattr(self.problem, part), **changes)}
        self.session.edit_problem(f"Change the {what}", replace(self.problem, **changes), gesture)

    def _number(
        self, form: Form, title: str, what: str, tip: str, path: str, when: When = always
    ) -> None:
        part, _, field = path.rpartition(".")
        read: Callable[[str, str], float] = (
            read_whole if field in ("count", "seed") else read_number
        )
        form.text(
            title,
            tip,
            lambda: exact(getattr(getattr(self.problem, part) if part else self.problem, field)),
            lambda text: self._set(what, part, None, **{field: read(text, what)}),
            when,
            name=what.capitalize(),
        )

    def _sources(self) -> dict[str, str]:
        own = {OWN: self.problem.data.name} if key_of(self.problem) == OWN else {}
        return own | {key: title for key, (title, _) in sources().items()}

    def _choose(self, key: str) -> None:
        if key != key_of(self.problem) and (problem := sources()[key][1]):
            self.session.edit("Change the problem", moving_to(self.session.experiment, problem))
            self.session.look(ranges={}, playhead=None, unit="step", concealed=False)

    def _surface_rows(self, form: Form) -> None:
        def is_bowl() -> bool:
            return bool(self.problem.formula == "bowl")

        def formula() -> str:
            classic = GALLERY.get(self.problem.formula)
            return classic.formula if classic else str(self.problem.formula)

        tip = "Any function, such as 2x^2 + ln(1 + y²). Every free name is a parameter."
        form.text(
            "",
            tip,
            formula,
            lambda text: self._set("formula", "", "formula", formula=text),
            lambda: not is_bowl(),
            live=True,
            name="Formula",
        )
        self._number(
            form,
            "Stretch",
            "stretch",
            "How many times steeper it is across than along",
            "stretch",
            is_bowl,
        )
        self._number(
            form,
            "Rotation",
            "rotation",
            "How far the bowl is turned, in degrees",
            "rotation",
            is_bowl,
        )
        self._number(
            form,
            "Noise",
            "gradient noise",
            "The standard deviation of seeded noise added to each gradient",
            "noise",
        )

    def _model_rows(self, form: Form) -> None:
        def kind() -> str:
            return kind_of(self.problem.model)

        def inputs() -> int:
            objective = self.session.objective
            return len(objective.data.inputs) if isinstance(objective, FitObjective) else 0

        def models() -> dict[str, str]:
            unfit = {"poly": inputs() > 1, "linear": has_classes(self.problem.data)}
            titles = {k: t for k, (t, _) in _MODELS.items() if not unfit.get(k) or k == kind()}
            return titles | ({"linear": "Linear"} if "linear" in titles and inputs() > 1 else {})

        def set_model(text: str, gesture: object = None) -> None:
            self.session.edit_problem("Change the model", with_model(self.problem, text), gesture)

        def choose(key: str) -> None:
            if key != kind():
                set_model(_MODELS[key][1].format(x="x" if inputs() == 1 else "x1"))

        def sizes() -> str:
            return str(self.problem.model.partition(":")[2])

        def losses() -> dict[str, str]:
            classes = has_classes(self.problem.data) or self.problem.loss == "log-loss"
            names = (
                ["log-loss"]
                if kind() == "logistic"
                else [n for n in LOSSES if classes or n != "log-loss"]
            )
            return {name: LOSSES[name].title for name in names}

        form.choice("Model", "What makes a prediction from the inputs", models, kind, choose)
        form.text(
            "Degree",
            "The highest power of the input",
            sizes,
            lambda text: set_model(f"poly:{text}"),
            lambda: kind() == "poly",
        )
        network = form.part(lambda: kind() == "net")
        network.text(
            "Layers",
            "The width of each hidden layer, such as 8,8",
            sizes,
            lambda text: set_model(f"net:{text}"),
        )
        network.choice(
            "Activation",
            "The bend in each hidden unit",
            lambda: {"tanh": "tanh", "relu": "ReLU"},
            lambda: self.problem.activation,
            lambda key: self._set("activation", activation=key),
        )
        typed = form.part(lambda: kind() == "formula")
        tip = "Such as A*exp(-x/tau) + c. Names that are not inputs are parameters."
        typed.text(
            "",
            tip,
            lambda: self.problem.model,
            lambda text: set_model(text, "model"),
            live=True,
            name="Model formula",
        )
        typed.hint(self._typed_names)
        form.choice(
            "Loss",
            "How wrong a prediction counts as",
            losses,
            lambda: self.problem.loss,
            lambda key: self._set("loss", loss=key),
        )
        standardize_row(form, self.session)

    def _typed_names(self) -> str:
        objective = self.session.objective
        assert isinstance(objective, FitObjective) and isinstance(objective.model, Typed)
        columns = ((name, objective.data.inputs[i]) for name, i in objective.model.columns)
        inputs = ", ".join(
            name if name == column else f"{name} = {column}" for name, column in columns
        )
        return f"Inputs: {inputs}\nParameters: {', '.join(objective.names)}"

    def _generator_rows(self, form: Form) -> None:
        curve = form.part(lambda: self._data_is(Curve))
        curve.text(
            "True function",
            "What the points follow, such as 2x + 50",
            lambda: self.problem.data.function,
            lambda text: self._set("true function", "data", "truth", function=text),
            live=True,
        )
        self._interval(curve, "x from, to", "interval", "data")
        self._number(form, "Count", "count of rows", "How many points there are", "data.count")
        self._number(
            form,
            "Noise",
            "noise",
            "Half the width of uniform noise, or the standard deviation of normal noise",
            "data.noise",
        )
        more = form.fold("Kind of noise, seed")
        more.choice(
            "Noise is",
            "How the noise is spread",
            lambda: {"uniform": "Uniform", "normal": "Normal"},
            lambda: self.problem.data.noise_kind,
            lambda key: self._set("noise", "data", noise_kind=key),
            lambda: self._data_is(Curve),
        )
        self._number(more, "Seed", "data's seed", "Another seed gives other noise", "data.seed")

    def _interval(self, form: Form, title: str, what: str, part: str, when: When = always) -> None:
        def get() -> str:
            interval = getattr(self.problem, part)
            return write_range(interval.low, interval.high)

        def put(text: str) -> None:
            low, high = read_range(text, what)
            self._set(what, part, low=low, high=high)

        form.text(
            title,
            "The lowest and the highest x, such as -10 to 10",
            get,
            put,
            when,
            name=what.capitalize(),
        )

    def _extra_rows(self, form: Form) -> None:
        def kind() -> str:
            return _HELD_OUT[type(self.problem.holdout)]

        def kinds() -> dict[str, str]:
            interval = {"interval": "Another interval"} if self._data_is(Curve) else {}
            file = self.problem.holdout.name if kind() == "file" else "From a file…"
            return {"none": "Nothing", **interval, "split": "A random share", "file": file}

        def choose(key: str) -> None:
            if key == "file":
                self.wants_held_out_file.emit()
            elif key != kind():
                self._set(
                    "held-out data", holdout={"interval": Interval(), "split": Split()}.get(key)
                )

        form.choice(
            "Hold out", "Rows that training never sees, to test the fit on", kinds, kind, choose
        )
        self._interval(
            form, "x from, to", "held-out interval", "holdout", lambda: kind() == "interval"
        )
        split = form.part(lambda: kind() == "split")
        self._number(split, "Share", "held-out share", "Between 0 and 1", "holdout.share")
        self._number(
            split, "Seed", "split's seed", "Another seed holds out other rows", "holdout.seed"
        )
        self._number(
            form, "L1 penalty", "L1 penalty", "Adds this times the sum of the weights' sizes", "l1"
        )
        self._number(
            form,
            "L2 penalty",
            "L2 penalty",
            "Adds this times the sum of the weights' squares",
            "l2",
        )
