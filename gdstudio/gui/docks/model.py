"""The rows that choose a model and its loss."""

from gdstudio.experiment.fresh import has_classes, with_model
from gdstudio.gui.docks.essentials import standardize_row
from gdstudio.gui.docks.form import Form
from gdstudio.gui.docks.problem_fields import ProblemFields
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.losses import LOSSES
from gdstudio.problems.models import Typed, kind_of

_MODELS = {  # each kind's title, and the model that choosing it starts with
    "linear": ("Line: w·x + b", "linear"),
    "poly": ("Polynomial", "poly:2"),
    "logistic": ("Logistic", "logistic"),
    "net": ("Neural network", "net:8,8"),
    "formula": ("Typed formula", "a*{x} + b"),
}


def model_rows(form: Form, fields: ProblemFields) -> None:
    def kind() -> str:
        return kind_of(fields.problem.model)

    def inputs() -> int:
        objective = fields.session.objective
        return len(objective.data.inputs) if isinstance(objective, FitObjective) else 0

    def models() -> dict[str, str]:
        unfit = {"poly": inputs() > 1, "linear": has_classes(fields.problem.data)}
        titles = {k: title for k, (title, _) in _MODELS.items() if k == kind() or not unfit.get(k)}
        if "linear" in titles and inputs() > 1:
            titles["linear"] = "Linear"
        return titles

    def set_model(text: str, gesture: object = None) -> None:
        fields.session.edit_problem("Change the model", with_model(fields.problem, text), gesture)

    def choose(key: str) -> None:
        if key != kind():
            set_model(_MODELS[key][1].format(x="x" if inputs() == 1 else "x1"))

    def sizes() -> str:
        return str(fields.problem.model.partition(":")[2])

    def losses() -> dict[str, str]:
        if kind() == "logistic":
            return {"log-loss": LOSSES["log-loss"].title}
        classes = has_classes(fields.problem.data) or fields.problem.loss == "log-loss"
        return {name: loss.title for name, loss in LOSSES.items() if classes or name != "log-loss"}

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
        lambda: fields.problem.activation,
        lambda key: fields.set("activation", activation=key),
    )
    typed = form.part(lambda: kind() == "formula")
    tip = "Such as A*exp(-x/tau) + c. Names that are not inputs are parameters."
    typed.text(
        "",
        tip,
        lambda: fields.problem.model,
        lambda text: set_model(text, gesture="model"),
        live=True,
        name="Model formula",
    )
    typed.hint(lambda: _typed_names(fields))
    form.choice(
        "Loss",
        "How wrong a prediction counts as",
        losses,
        lambda: fields.problem.loss,
        lambda key: fields.set("loss", loss=key),
    )
    standardize_row(form, fields.session)


def _typed_names(fields: ProblemFields) -> str:
    objective = fields.session.objective
    assert isinstance(objective, FitObjective) and isinstance(objective.model, Typed)
    columns = ((name, objective.data.inputs[i]) for name, i in objective.model.columns)
    inputs = ", ".join(name if name == column else f"{name} = {column}" for name, column in columns)
    return f"Inputs: {inputs}\nParameters: {', '.join(objective.names)}"
