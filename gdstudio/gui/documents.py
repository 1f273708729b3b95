"""Opening and saving, and making sure that no work is lost on the way."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QMimeData, QObject, QSettings, Signal

from gdstudio.data.dataset import Dataset
from gdstudio.data.table import Reading, Table
from gdstudio.errors import InputError
from gdstudio.experiment.experiment import Experiment
from gdstudio.experiment.fresh import fresh_experiment, fresh_fit
from gdstudio.experiment.lessons import lesson
from gdstudio.experiment.storage import SUFFIX, decoding, save
from gdstudio.experiment.view import View
from gdstudio.files import read_bytes
from gdstudio.gui.dialogs.messages import TABLES, ask_to_save, choose_file
from gdstudio.gui.docks.sources import OWN, TYPED, key_of
from gdstudio.gui.session import Document
from gdstudio.gui.status import Status
from gdstudio.problems.fitting import FitObjective
from gdstudio.work import Work

_EXPERIMENTS = f"Experiments (*{SUFFIX})"
_MOST_RECENT = 8


class Documents(QObject):
    saved = Signal()

    def __init__(self, status: Status) -> None:
        super().__init__(status)
        self.status, self.session, self.window = status, status.session, status.window()

    @property
    def name(self) -> str:
        path = self.session.document.path
        return path.name if path else self.session.experiment.title or "Untitled"

    @property
    def recent(self) -> list[Path]:
        names = QSettings().value("recent", [], list)
        return [Path(name) for name in names] if isinstance(names, list) else []

    def when_safe(self, then: Callable[[], None], *, closing: bool = False) -> None:
        """Offer to save first. Play with a lesson is not asked about while undo can restore it."""
        session = self.session
        if session.unsaved and (closing or not self._only_played_with()):
            ask_to_save(self.window, self.name, partial(self.save, then=then), then)
        else:
            then()

    def _only_played_with(self) -> bool:
        """Whether this is a lesson into which no words, formula or data of the user's have gone."""
        now, document = self.session.experiment, self.session.document
        if not (document.lesson and document.kept):
            return False
        words = ("title", "notes", "question", "history")
        written = any(
            getattr(now, w) and getattr(now, w) != getattr(document.kept, w) for w in words
        )
        written |= not {m.text for m in now.bookmarks} <= {m.text for m in document.kept.bookmarks}
        own = key_of(now.problem) in (OWN, TYPED) and now.problem != document.kept.problem
        return not (written or own)

    def open_lesson(self, name: str) -> None:
        experiment, view = lesson(name)
        self._replace(experiment, view, Document(experiment, lesson=name))

    def choose_experiment(self) -> None:
        choose_file(self.window, "Open an experiment", _EXPERIMENTS, self.open)

    def choose_data(self) -> None:
        choose_file(self.window, "Open data", TABLES, self.open)

    def choose_held_out(self) -> None:
        choose_file(self.window, "Open held-out data", TABLES, partial(self.open, held_out=True))

    def open(self, path: Path, held_out: bool = False) -> None:
        """Open an experiment or a table, as its name says."""
        from gdstudio.data.reader import reading_steps

        if path.suffix.lower() != SUFFIX or held_out:
            self._import(path.name, partial(reading_steps, path), held_out, path)
            return

        def work() -> Work[tuple[Experiment, View]]:
            return (yield from decoding(read_bytes(path), str(path)))

        def opened(loaded: tuple[Experiment, View]) -> None:
            self._remember(path)
            self._replace(*loaded, Document(loaded[0], path))

        self.status.perform(f"Opening {path.name}", work(), opened)

    def take(self, offer: QMimeData | None) -> None:
        """Open what was dropped or pasted: a file, or the text of a table."""
        from gdstudio.data.reader import parse_table

        offer = offer or QMimeData()  # an empty clipboard may offer nothing at all
        files, text = [url.toLocalFile() for url in offer.urls() if url.isLocalFile()], offer.text()

        def read(reading: Reading) -> Iterator[Table]:
            yield parse_table(text, "Pasted data", reading)

        if files:
            self.open(Path(files[0]))
        elif text.strip():
            self._import("pasted data", read, False, None)
        else:
            self.status.say(
                "There is no table to paste. Copy some cells or lines of numbers first."
            )

    def save(self, *, elsewhere: bool = False, then: Callable[[], None] = lambda: None) -> None:
        if self.session.document.path and not elsewhere:
            self.save_to(self.session.document.path, then)
        else:
            name = "".join(c for c in self.name.removesuffix(SUFFIX) if c not in '\\/:*?"<>|')
            choose_file(
                self.window,
                "Save the experiment",
                _EXPERIMENTS,
                partial(self.save_to, then=then),
                name + SUFFIX,
            )

    def save_to(self, path: Path, then: Callable[[], None] = lambda: None) -> None:
        experiment, document = self.session.experiment, self.session.document

        def saved(_: None) -> None:
            document.kept, document.path, document.lesson = experiment, path, ""
            self._remember(path)
            self.status.say(f"Saved {path}.")
            self.saved.emit()
            then()

        self.status.perform(f"Saving {path.name}", save(path, experiment, self.session.view), saved)

    def _import(
        self,
        name: str,
        source: Callable[[Reading], Iterator[float | Table]],
        held_out: bool,
        path: Path | None,
        before: tuple[Dataset, Reading] | None = None,
    ) -> None:
        from gdstudio.gui.dialogs.importing import ImportDialog

        def use(data: Dataset) -> None:
            try:
                if held_out:
                    problem = replace(self.session.experiment.problem, holdout=data)
                    self.session.edit_problem("Hold out a file", problem)
                else:
                    experiment = replace(fresh_experiment(fresh_fit(data)), title=data.name)
                    experiment.checked()
                    again = partial(self._import, name, source, False, path, (data, dialog.reading))
                    self._replace(
                        experiment, View(), Document(experiment if path else None, reimport=again)
                    )
                    self._remember(path)
            except InputError as error:
                self.status.refused.emit(str(error))

        objective = self.session.objective
        like = objective.data if held_out and isinstance(objective, FitObjective) else None
        dialog = ImportDialog(self.status, name, source, like, before)
        dialog.chosen.connect(use)
        dialog.open()

    def _replace(self, experiment: Experiment, view: View, document: Document) -> None:
        view = replace(view, concealed=True, playhead=0.0) if experiment.question else view

        def go() -> None:
            if self.session.unsaved:
                self.status.say(f"Undo brings back {self.name}, with your changes.")
            self.session.open(
                f"Open {experiment.title or 'an experiment'}", experiment, view, document
            )

        self.when_safe(go)

    def _remember(self, path: Path | None) -> None:
        if path:
            paths = dict.fromkeys([path.resolve(), *self.recent])
            QSettings().setValue("recent", [str(p) for p in paths][:_MOST_RECENT])
