"""`gdstudio run`."""

import sys
import time
from argparse import Namespace
from collections.abc import Generator
from typing import TypeVar

from msgspec.structs import replace

from gdstudio.cli.arguments import add_output, experiment_parser
from gdstudio.cli.building import build
from gdstudio.cli.report import as_json, report_of
from gdstudio.errors import InputError
from gdstudio.experiment.lab import Lab
from gdstudio.experiment.storage import SUFFIX, save
from gdstudio.experiment.study import Study
from gdstudio.experiment.view import View
from gdstudio.files import check_writable
from gdstudio.notation import read_number, read_whole
from gdstudio.work import complete

T = TypeVar("T")


def run(arguments: list[str]) -> None:
    parser = experiment_parser("run", "Compute an experiment without a window, and print it.")
    add_output(parser)
    args = parser.parse_args(arguments)
    if args.save:
        if args.save.suffix.lower() != SUFFIX:
            raise InputError(f"Cannot save to {args.save}: its name must end in {SUFFIX}.")
        check_writable(args.save)
    if args.export:  # plotting is imported only when it is needed
        from gdstudio.export.options import Options
        from gdstudio.export.writing import check_export, export
        from gdstudio.figures.scene import Scene

        options = Options(args.figure, args.size, read_whole(args.dpi, "resolution"), args.ground)
        for path in args.export:
            check_export(path, options)
            if any(
                given and path.resolve() == given.resolve()
                for given in (args.file, args.data, args.test)
            ):
                raise InputError(
                    f"Cannot export to {path}: that would replace the file being read."
                )

    racers, args.optimizer = (args.optimizer, None) if args.race else (None, args.optimizer)
    experiment, view = build(args)
    view = _view(args, view, experiment.checked().names)
    lab = Lab()
    study = watched(lab.study(experiment))
    if args.race:
        from gdstudio.experiment.race import race
        from gdstudio.training.optimizers import COMMON

        budget = experiment.runs[0].training.steps if args.steps else None
        experiment = watched(race(study, 0, racers or COMMON, budget))
        study, view = watched(lab.study(experiment)), replace(view, selected=0)

    if args.save:
        watched(save(args.save, experiment, view))
    for path in args.export:
        watched(export(path, Scene(study, view), options))
    if args.json:
        print(as_json(report_of(study, args.history)))
    else:
        from gdstudio.cli.printing import as_text

        print(as_text(study, args.history))


def _view(args: Namespace, view: View, names: tuple[str, ...]) -> View:
    frame = None if args.frame is None else read_number(args.frame, "frame")
    view = replace(
        view, playhead=frame, unit=args.count or view.unit, shading=args.shading or view.shading
    )
    if args.plane is None:
        return view
    pair = tuple(name.strip() for name in args.plane.split(","))
    if args.plane != "path" and (len(pair) != 2 or len(set(pair) & set(names)) != 2):
        raise InputError(f"The plane must be path, or two of the parameters, not '{args.plane}'.")
    return replace(view, plane="path" if args.plane == "path" else pair)


def watched(work: Generator[object, None, T]) -> T:
    """Complete some work, showing its progress if it takes long and someone is watching."""
    if not sys.stderr.isatty():
        return complete(work)
    due = time.monotonic() + 0.5
    try:
        while True:
            latest = next(work)
            if time.monotonic() > due:
                due = time.monotonic() + 0.1
                share = f" {latest.progress:.0%}" if isinstance(latest, Study) else ""
                print(f"\rWorking…{share}  ", end="", file=sys.stderr, flush=True)
    except StopIteration as end:
        result: T = end.value
        return result
    finally:
        work.close()
        print("\r" + " " * 16 + "\r", end="", file=sys.stderr)
