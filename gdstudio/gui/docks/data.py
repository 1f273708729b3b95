"""The rows for generated data, and for what guards against overfitting."""

from collections.abc import Callable

from gdstudio.data.dataset import Dataset
from gdstudio.gui.docks.form import Form
from gdstudio.gui.docks.problem_fields import ProblemFields
from gdstudio.problems.generated import Curve
from gdstudio.problems.problem import Interval, Split

_HELD_OUT = {type(None): "none", Interval: "interval", Split: "split", Dataset: "file"}


def generator_rows(form: Form, fields: ProblemFields) -> None:
    curve = form.part(lambda: fields.data_is(Curve))
    curve.text(
        "True function",
        "What the points follow, such as 2x + 50",
        lambda: fields.problem.data.function,
        lambda text: fields.set("true function", "data", gesture="truth", function=text),
        live=True,
    )
    fields.interval(curve, "x from, to", "interval", "data")
    fields.number(form, "Count", "count of rows", "How many points there are", "data.count")
    tip = "Half the width of uniform noise, or the standard deviation of normal noise"
    fields.number(form, "Noise", "noise", tip, "data.noise")
    more = form.fold("Kind of noise, seed")
    more.choice(
        "Noise is",
        "How the noise is spread",
        lambda: {"uniform": "Uniform", "normal": "Normal"},
        lambda: fields.problem.data.noise_kind,
        lambda key: fields.set("noise", "data", noise_kind=key),
        lambda: fields.data_is(Curve),
    )
    fields.number(more, "Seed", "data's seed", "Another seed gives other noise", "data.seed")


def overfitting_rows(form: Form, fields: ProblemFields, choose_file: Callable[[], None]) -> None:
    def kind() -> str:
        return _HELD_OUT[type(fields.problem.holdout)]

    def kinds() -> dict[str, str]:
        interval = {"interval": "Another interval"} if fields.data_is(Curve) else {}
        file = fields.problem.holdout.name if kind() == "file" else "From a file…"
        return {"none": "Nothing", **interval, "split": "A random share", "file": file}

    def choose(key: str) -> None:
        if key == "file":
            choose_file()
        elif key != kind():
            fields.set("held-out data", holdout={"interval": Interval(), "split": Split()}.get(key))

    form.choice(
        "Hold out", "Rows that training never sees, to test the fit on", kinds, kind, choose
    )
    interval = form.part(lambda: kind() == "interval")
    fields.interval(interval, "x from, to", "held-out interval", "holdout")
    split = form.part(lambda: kind() == "split")
    fields.number(split, "Share", "held-out share", "Between 0 and 1", "holdout.share")
    tip = "Another seed holds out other rows"
    fields.number(split, "Seed", "split's seed", tip, "holdout.seed")
    for title, field, summed in ("L1 penalty", "l1", "sizes"), ("L2 penalty", "l2", "squares"):
        tip = f"Adds this times the sum of the weights' {summed}"
        fields.number(form, title, title, tip, field)
