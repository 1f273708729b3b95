"""`gdstudio run`."""

import dataclasses
from argparse import Namespace

from msgspec.structs import replace

from gdstudio.cli.arguments import add_output, experiment_parser
from gdstudio.cli.building import build, reading_of
from gdstudio.cli.exporting import add_exports, check_exports, view_of, write_exports
from gdstudio.cli.progress import watched
from gdstudio.cli.report import Outcome, as_json, report_of
from gdstudio.diagnosis.findings import findings_of
from gdstudio.diagnosis.repairs import repairs_of
from gdstudio.experiment.lab import Lab
from gdstudio.experiment.race import race
from gdstudio.experiment.storage import check_saveable, save
from gdstudio.experiment.study import Study
from gdstudio.training.optimizers import COMMON

# Without --fix nobody asked for repairs, so they must not hold up the answer.
_EFFORT = 2_000_000  # for all runs together, in estimated microseconds
_LARGEST = 50_000  # numbers in one evaluation of the loss


def run(arguments: list[str]) -> None:
    parser = experiment_parser("run", "Compute an experiment without a window, and print it.")
    add_output(parser)
    add_exports(parser)
    args = parser.parse_args(arguments)
    check_exports(args)
    if args.save:
        check_saveable(args.save)

    racers, args.optimizer = (args.optimizer, None) if args.race else (None, args.optimizer)
    experiment, view = build(args)
    drawn = view_of(args, view, experiment.checked().names)
    lab = Lab()
    study = watched(lab.study(experiment))
    if args.race:
        budget = experiment.runs[0].training.steps if args.steps else None
        study = watched(lab.study(watched(race(study, 0, racers or COMMON, budget))))
        drawn = replace(drawn, selected=0)
    outcome = _diagnosed(args, lab, study)

    if args.save:
        watched(save(args.save, outcome.study.experiment, replace(drawn, concealed=view.concealed)))
    write_exports(args, outcome.study, drawn)
    if args.history:
        outcome = dataclasses.replace(outcome, study=watched(outcome.study.exact()))
    if args.json:
        print(as_json(report_of(outcome, args.history)))
    else:
        from gdstudio.cli.printing import as_text

        print(as_text(outcome, args.history))


def _diagnosed(args: Namespace, lab: Lab, study: Study) -> Outcome:
    comparison, fixes = None, {}
    if args.compare:
        from gdstudio.diagnosis.checking.printouts import read_history
        from gdstudio.diagnosis.comparing import compare

        comparison = watched(compare(study, 0, read_history(args.compare, reading_of(args))))
        study = watched(lab.study(comparison.experiment))
    for index in study.shown if args.fix else ():
        if repairs := watched(repairs_of(study, index)):
            fixes[index] = repairs[0].label
            study = watched(lab.study(repairs[0].experiment))
    findings = {index: findings_of(study, index) for index in study.shown}
    troubled = [index for index in findings if findings[index]]
    offered = {
        index: [r.label for r in watched(repairs_of(study, index, _EFFORT / len(troubled)))]
        for index in troubled
        if study.objective.cost <= _LARGEST
    }
    return Outcome(study, findings, offered, fixes, comparison)
