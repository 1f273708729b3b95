"""Reading and changing the problem's fields, for the rows of its dock."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from gdstudio.gui.docks.form import Form, When, always
from gdstudio.gui.session import Session
from gdstudio.notation import exact, read_number, read_range, read_whole, write_range
from gdstudio.problems.problem import Fit


@dataclass(frozen=True)
class ProblemFields:
    session: Session

    @property
    def problem(self) -> Any:
        """A Fit or a Surface: each row reads it only while it is the kind that the row is for."""
        return self.session.experiment.problem

    def data_is(self, *kinds: type) -> bool:
        return isinstance(self.problem, Fit) and isinstance(self.problem.data, kinds)

    def set(self, what: str, part: str = "", gesture: object = None, **changes: Any) -> None:
        """Change fields of the problem, or of its `part`."""
        if part:
            changes = {part: replace(getattr(self.problem, part), **changes)}
        self.session.edit_problem(f"Change the {what}", replace(self.problem, **changes), gesture)

    def number(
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
            lambda text: self.set(what, part, None, **{field: read(text, what)}),
            when,
            name=what.capitalize(),
        )

    def interval(self, form: Form, title: str, what: str, part: str, when: When = always) -> None:
        def get() -> str:
            interval = getattr(self.problem, part)
            return write_range(interval.low, interval.high)

        def put(text: str) -> None:
            low, high = read_range(text, what)
            self.set(what, part, low=low, high=high)

        form.text(
            title,
            "The lowest and the highest x, such as -10 to 10",
            get,
            put,
            when,
            name=what.capitalize(),
        )
