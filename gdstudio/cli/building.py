"""From options to an experiment. Options override what a lesson or a file holds."""

import itertools
import re
from argparse import Namespace
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from gdstudio.data.dataset import Dataset
from gdstudio.data.table import SEPARATORS, Reading
from gdstudio.errors import InputError
from gdstudio.experiment.experiment import MOST_RUNS, Experiment, Run
from gdstudio.experiment.fresh import default_training, fresh_fit, with_model
from gdstudio.experiment.lessons import lesson
from gdstudio.experiment.storage import SUFFIX, load
from gdstudio.experiment.view import View
from gdstudio.notation import read_number, read_whole
from gdstudio.problems.models import kind_of
from gdstudio.problems.problem import Fit, Problem, Split, Surface
from gdstudio.training.settings import Rate, Training

_READING = ("sheet", "separator", "decimal", "header", "date_order")
_OF_A_FILE = ("x", "y", "where")
_OF_A_FIT = ("model", "activation", "loss", "l1", "l2", "standardize", "test", "split")


def build(args: Namespace) -> tuple[Experiment, View]:
    if args.file and args.file.suffix.lower() not in (SUFFIX, ".json") and not args.data:
        args.data, args.file = args.file, None
    if args.file and args.lesson:
        raise InputError("Give a file or a lesson, not both.")
    if args.data and args.surface is not None:
        raise InputError("Give data or a surface, not both.")
    saved = load(args.file) if args.file else lesson(args.lesson) if args.lesson else None

    problem = problem_of(args, saved[0].problem if saved else None)
    if saved:
        experiment, view = saved[0].with_problem(problem)[0], saved[1]
        if problem != saved[0].problem:  # its words and ranges were about another problem
            experiment = replace(experiment, notes="", question="", bookmarks=())
            view = replace(view, ranges={})
    else:
        training = Training() if gives_rate(args) else default_training(problem)
        experiment, view = Experiment(problem, (Run(training),)), View()
    experiment = replace(experiment, runs=runs_of(args, experiment.runs))
    experiment.checked()
    return experiment, view


def gives_rate(args: Namespace) -> bool:
    return any(_rate(text) != "auto" for text in args.lr or ())


def _refuse(args: Namespace, names: tuple[str, ...], reason: str) -> None:
    for name in names:
        if getattr(args, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} {reason}.")


def problem_of(args: Namespace, problem: Problem | None) -> Problem:
    if not args.data:
        _refuse(args, _OF_A_FILE, "chooses from a file, so it needs --data")
    if args.surface is not None:
        problem = Surface(args.surface)
    elif args.data:
        classes = kind_of(args.model or "") == "logistic" or args.loss == "log-loss"
        data = _dataset(args, args.data, classes)
        keep = isinstance(problem, Fit) and not data.classes
        problem = replace(problem, data=data, holdout=None) if keep and problem else fresh_fit(data)
    if problem is None:
        raise InputError("Say what to minimize with --data, --surface, --lesson or a file.")

    if isinstance(problem, Surface):
        _refuse(args, _OF_A_FIT, "applies to data, not to a surface")
        return replace(problem, **_numbers(args, noise="gradient noise"))
    _refuse(args, ("noise",), "applies to a surface; on data, use --batch")
    if args.model is not None:
        problem = with_model(problem, args.model)
    changes: dict[str, Any] = _numbers(args, l1="L1 penalty", l2="L2 penalty")
    for name in ("loss", "activation", "standardize"):
        if getattr(args, name) is not None:
            changes[name] = getattr(args, name)
    if args.test and args.split:
        raise InputError("Give --test or --split, not both.")
    if args.test:
        like = problem.data if isinstance(problem.data, Dataset) else problem.data.dataset()
        changes["holdout"] = _dataset(args, args.test, bool(like.classes), like)
    if args.split:
        seed = read_whole(args.seed or "0", "seed")
        changes["holdout"] = Split(read_number(args.split, "held-out share"), seed)
    return replace(problem, **changes)


def reading_of(args: Namespace) -> Reading:
    given = {name: getattr(args, name) for name in _READING}
    words = {name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t"}
    given["separator"] = words.get(given["separator"], given["separator"])
    return Reading(**given)


def _dataset(args: Namespace, path: Path, classes: bool, like: Dataset | None = None) -> Dataset:
    from gdstudio.data.columns import choose  # lessons and surfaces start faster without these
    from gdstudio.data.reader import read_table

    table = read_table(path, reading_of(args))
    where = [_pair(text, "--where", "dataset=I") for text in args.where or ()]
    if like:
        return choose(table, where=where, classes=classes, like=like)
    return choose(table, args.x or (), args.y, where, classes)


def runs_of(args: Namespace, runs: tuple[Run, ...]) -> tuple[Run, ...]:
    """Giving --optimizer, --lr or --batch sets it in every run; runs that become equal merge."""
    optimizers = [name.lower() for name in args.optimizer or ()]
    rates: list[Rate | None] = [_rate(text) for text in args.lr or ()]
    batches: list[int | None] = [read_whole(text, "batch size") for text in args.batch or ()]
    settings = dict(_pair(text, "--set", "momentum=0.9") for text in args.set or ())
    shared, unused = _shared(args), set(settings)
    made, combining = list[Run](), optimizers or rates or batches
    for run, optimizer, rate, batch in itertools.product(
        runs, optimizers or [None], rates or [None], batches or [None]
    ):
        training = run.training.using(optimizer, args.schedule)
        own = {k: read_number(v, k) for k, v in settings.items() if k in training.available}
        unused -= own.keys()
        changes = shared | {"settings": training.settings | own}
        changes |= {"rate": rate} if rate is not None and training.needs_rate else {}
        changes |= {"batch": batch} if batch is not None else {}
        if args.tol is not None and args.freeze is None and not shared["tolerance"]:
            changes["freeze"] = False
        training = replace(training, **changes)
        if not combining or all(training != other.training for other in made):
            name = "" if combining else run.name
            starts = read_whole(args.starts, "number of starts") if args.starts else run.starts
            made.append(Run(training, name, len(made), run.hidden, starts))
        if len(made) > MOST_RUNS:
            raise InputError(f"These options make more than {MOST_RUNS} runs, which is the limit.")
    if unused:  # let the first run say which settings there are
        replace(made[0].training, settings=dict.fromkeys(unused, 0.0))
    if gives_rate(args) and not any(run.training.needs_rate for run in made):
        raise InputError(f"The optimizer {made[0].training.optimizer} takes no learning rate.")
    return tuple(made)


def _shared(args: Namespace) -> dict[str, Any]:
    shared: dict[str, Any] = _numbers(args, clip="length to clip at")
    if args.tol is not None:
        shared["tolerance"] = read_number(args.tol, "tolerance")
    if args.steps is not None:
        shared["steps"] = read_whole(args.steps, "number of steps")
    if args.seed is not None:
        shared["seed"] = shared["start_seed"] = read_whole(args.seed, "seed")
    if args.mistake is not None:
        shared["mistake"] = args.mistake
    if args.freeze is not None:
        shared["freeze"] = args.freeze
    if args.start is not None:
        ends = {
            name: tuple(read_number(end, f"start of {name}") for end in text.split(":", 1))
            for name, text in _pairs(args.start, "--start", "w=0,b=0").items()
        }
        shared["start"] = {name: given[0] for name, given in ends.items() if len(given) == 1}
        if ranges := {name: given for name, given in ends.items() if len(given) == 2}:
            shared["start_ranges"] = ranges
    return shared


def _numbers(args: Namespace, **meanings: str) -> dict[str, float]:
    given = {name: getattr(args, name) for name in meanings}
    return {k: read_number(text, meanings[k]) for k, text in given.items() if text is not None}


def _rate(text: str) -> Rate:
    if "=" in text:
        pairs = _pairs(text, "--lr", "w=0.001,b=0.05")
        return {name: read_number(value, "learning rate") for name, value in pairs.items()}
    return "auto" if text.strip().lower() == "auto" else read_number(text, "learning rate")


def _pair(text: str, option: str, example: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise InputError(f"{option} takes names with values, as in {example}, not '{text}'.")
    return name.strip(), value.strip()


def _pairs(text: str, option: str, example: str) -> dict[str, str]:
    # A comma separates pairs only before a name, so w=0,5 keeps its decimal comma.
    pairs = [_pair(part, option, example) for part in re.split(r"[,;]\s*(?=[^\W\d])", text)]
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"{option} gives a name twice in '{text}'.")
    return dict(pairs)
