"""The three controls that stay at hand in a presentation: rate, batch and standardizing."""

from msgspec.structs import replace

from gdstudio.gui.docks.form import Form
from gdstudio.gui.docks.rate import RateRows
from gdstudio.gui.session import Session
from gdstudio.notation import counted, read_whole
from gdstudio.problems.models import kind_of
from gdstudio.problems.problem import Fit


def rate_rows(form: Form, session: Session) -> None:
    def names() -> tuple[str, ...]:
        if not session.training.needs_rate:
            return ()
        return session.objective.names if isinstance(session.training.rate, dict) else ("",)

    def build(inner: Form) -> None:
        for name in names():
            RateRows(inner, session, name)

    form.varying(names, build)


def batch_row(form: Form, session: Session) -> None:
    def get() -> str:
        batch = session.training.batch
        return f"{batch:,}" if batch else f"all {counted(session.objective.rows, 'row')}"

    def put(text: str) -> None:
        whole = not text or text.lower().startswith("all")
        batch = None if whole else read_whole(text, "batch size")
        session.edit_training("Change the batch", batch=batch)

    tip = "How many rows each step is taken on, or all. They are reshuffled every epoch."
    form.text("Batch", tip, get, put, lambda: session.objective.rows)


def standardize_row(form: Form, session: Session) -> None:
    def fit() -> Fit | None:
        problem = session.experiment.problem
        return problem if isinstance(problem, Fit) and kind_of(problem.model) != "formula" else None

    def put(on: bool) -> None:
        problem = replace(session.experiment.problem, standardize=on)
        session.edit_problem("Switch standardizing", problem)

    tip = (
        "Train on inputs that are centred and divided by their spread. Results are converted "
        "back to the data's own units."
    )
    form.check("Standardize inputs", tip, lambda: getattr(fit(), "standardize", False), put, fit)
