"""Saying what to minimize, and running it.

Options have the names of those of `gdstudio run`, and go through the same code, so that their
defaults and their messages cannot differ.
"""

from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from gdstudio.api.frames import dataset_of
from gdstudio.api.results import Results
from gdstudio.autograd import Tensor
from gdstudio.cli import building
from gdstudio.cli.arguments import experiment_parser
from gdstudio.errors import InputError, check_choice
from gdstudio.experiment import experiment as settings
from gdstudio.experiment.fresh import default_training, fresh_fit
from gdstudio.experiment.lab import study_of
from gdstudio.experiment.view import View
from gdstudio.problems.models import input_names, kind_of
from gdstudio.problems.problem import Problem, Surface
from gdstudio.problems.tracing import formula_of
from gdstudio.training.settings import Training

Function = Callable[..., Tensor]
Rate = float | str | Mapping[str, float]


class FitOptions(TypedDict, total=False):
    loss: str
    standardize: bool
    activation: str
    l1: float
    l2: float
    split: float  # the share of the rows to hold out
    seed: int  # of that choice, and of the runs


class FileOptions(FitOptions, total=False):
    model: str
    x: str | int | Sequence[str | int]
    y: str | int
    where: Mapping[str, object]
    test: str | PathLike[str]
    sheet: str
    separator: str
    decimal: str
    header: bool
    date_order: str


@dataclass(frozen=True)
class Setup:
    """A problem, and the runs that came with it. `experiment` is the record that a file holds."""

    experiment: settings.Experiment
    view: View = field(default_factory=View)
    fresh: bool = False  # whether its one run is only the default

    def __repr__(self) -> str:
        return f"<Setup with the parameters {', '.join(self.names)}>"

    @property
    def names(self) -> tuple[str, ...]:
        """The parameters, in the order of every array."""
        return self.experiment.checked().names

    def run(
        self,
        optimizer: str | Iterable[str] | None = None,
        lr: Rate | Iterable[Rate] | None = None,
        *,
        batch: int | Iterable[int] | None = None,
        steps: int | None = None,
        tol: float | None = None,
        start: Mapping[str, float | tuple[float, float]] | None = None,
        starts: int | None = None,
        schedule: str | None = None,
        clip: float | None = None,
        freeze: bool | None = None,
        mistake: str | None = None,
        seed: int | None = None,
        **rule_settings: float,
    ) -> Results:
        """Several optimizers, rates or batches give one run for each combination.

        Further names are settings of the optimizer or the schedule, such as `momentum=0.8`. What
        is left out keeps its default, or its value in the file or the lesson.
        """
        args = _arguments(
            optimizer=optimizer, lr=lr, batch=batch, steps=steps, tol=tol, start=start,
            starts=starts, schedule=schedule, clip=clip, freeze=freeze, mistake=mistake, seed=seed,
            set=rule_settings or None,
        )  # fmt: skip
        experiment = self.experiment
        if self.fresh and building.gives_rate(args):  # that asks for an optimizer that takes one
            experiment = experiment.with_training(0, optimizer=Training().optimizer)
        experiment = replace(experiment, runs=building.runs_of(args, experiment.runs))
        return Results(study_of(experiment), self.view)

    def show(self) -> "Setup":
        """Open the window. Once it is closed, gives the experiment as it was left there."""
        from gdstudio.gui.launch import show

        return Setup(*show(self.experiment, self.view))


def fit(
    x: ArrayLike | Mapping[str, ArrayLike],
    y: ArrayLike,
    model: str | Function = "linear",
    *,
    test: tuple[Any, Any] | None = None,
    **options: Unpack[FitOptions],
) -> Setup:
    """Fit a model to rows of inputs `x`, which may be a data frame, and their targets `y`.

    `model` is as for --model, or a function such as `lambda x, a, b: a * x**b`. `test` is a
    held-out x and y.
    """
    args = _arguments(FitOptions, **options)
    classes = args.loss == "log-loss" or (isinstance(model, str) and kind_of(model) == "logistic")
    data = dataset_of(x, y, classes)
    args.model = model if isinstance(model, str) else formula_of(model, input_names(data.inputs))
    problem = fresh_fit(data)
    if test is not None:
        if args.split or len(test) != 2:
            raise InputError("Hold out rows with either test=(x, y) or split=SHARE.")
        problem = replace(problem, holdout=dataset_of(*test, classes, data))
    return _fresh(building.problem_of(args, problem), args)


def surface(function: str | Function, *, noise: float = 0.0) -> Setup:
    """Minimize a surface from the gallery, a formula, or a function with an argument for each
    parameter, such as `lambda x, y: x**2 + 10 * y**2`."""
    args = _arguments(noise=noise)
    formula = function if isinstance(function, str) else formula_of(function)
    return _fresh(building.problem_of(args, Surface(formula)), args)


def load(path: str | PathLike[str], **options: Unpack[FileOptions]) -> Setup:
    """Open a saved experiment or a table, as `gdstudio run FILE` does."""
    args = _arguments(FileOptions, **options)
    args.file = Path(path)
    return Setup(*building.build(args), fresh=args.file is None)  # a table moves to `args.data`


def lesson(name: str) -> Setup:
    """A built-in experiment, such as "four-rates"."""
    return Setup(*building.build(_arguments(lesson=name or " ")))


def _fresh(problem: Problem, args: Namespace) -> Setup:
    runs = building.runs_of(args, (settings.Run(default_training(problem)),))
    experiment = settings.Experiment(problem, runs)
    experiment.checked()
    return Setup(experiment, fresh=True)


def _arguments(allowed: Any = None, /, **options: Any) -> Namespace:
    """The options as the command line would have read them. `allowed` is their TypedDict."""
    words = []
    for name, value in options.items():
        if allowed:
            check_choice(name, allowed.__annotations__, "option")
        option = name.replace("_", "-")
        if name in ("standardize", "header", "freeze") and value is not None:
            words.append(f"--{option}" if value else f"--no-{option}")
        elif value is not None:
            words += [f"--{option}={text}" for text in _texts(name, value)]
    return experiment_parser("run", "").parse_args(words)


def _texts(name: str, value: Any) -> list[str]:
    if isinstance(value, Mapping):
        pairs = [f"{key}={':'.join(map(str, _several(part)))}" for key, part in value.items()]
        return pairs if name in ("set", "where") or not pairs else [",".join(pairs)]
    values = _several(value)
    if not values or (len(values) > 1 and name not in ("optimizer", "lr", "batch", "x")):
        wanted = 'names with values, as in {"w": 0, "b": 1}' if name == "start" else "a value"
        raise InputError(f"The option {name} takes {wanted}, not {value!r}.")
    return [_texts(name, v)[0] if isinstance(v, Mapping) and v else str(v) for v in values]


def _several(value: Any) -> list[Any]:
    return list(value) if np.iterable(value) and not isinstance(value, str) else [value]
