"""Reading and changing the problem's fields, for the rows of its dock."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from gdstudio.gui.docks.form import Form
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

    def number(self, form: Form, title: str, what: str, tip: str, path: str) -> None:
        """A row for the field at `path`, such as "data.count". Messages call it `what`."""
        part, _, field = path.rpartition(".")
        read = read_whole if field in ("count", "seed") else read_number

        def get() -> str:
            return exact(attrgetter(path)(self.problem))

        def put(text: str) -> None:
            self.set(what, part, None, **{field: read(text, what)})

        form.text(title, tip, get, put, name=what.capitalize())

    def interval(self, form: Form, title: str, what: str, part: str) -> None:
        def get() -> str:
            interval = getattr(self.problem, part)
            return write_range(interval.low, interval.high)

        def put(text: str) -> None:
            low, high = read_range(text, what)
            self.set(what, part, low=low, high=high)

        tip = "The lowest and the highest x, such as -10 to 10"
        form.text(title, tip, get, put, name=what.capitalize())
