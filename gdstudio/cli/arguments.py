"""The options of `gdstudio run`. Their choices come from the tables that the window uses."""

import argparse
from pathlib import Path
from typing import NoReturn

from gdstudio.errors import InputError
from gdstudio.experiment.lessons import LESSONS
from gdstudio.problems.losses import LOSSES
from gdstudio.problems.surfaces import GALLERY
from gdstudio.training.mistakes import MISTAKES
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.schedules import SCHEDULES


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")

    def _parse_optional(self, text: str):  # type: ignore[no-untyped-def]
        # argparse would take -1e-3 or -x^2 for an option. All ours but -h have two dashes.
        is_value = text.startswith("-") and not text.startswith("--") and text != "-h"
        return None if is_value else super()._parse_optional(text)


def experiment_parser(command: str, description: str) -> Parser:
    """The options that describe an experiment."""
    parser = Parser(f"gdstudio {command}", description=description, allow_abbrev=False)
    parser.add_argument("file", nargs="?", type=Path, help="a saved experiment, or a data file")
    switch = argparse.BooleanOptionalAction

    add = parser.add_argument_group("the problem").add_argument
    add("--lesson", metavar="NAME", help=f"a built-in experiment: {', '.join(LESSONS)}")
    add("--surface", metavar="FORMULA", help=f"a function to minimize, or: {', '.join(GALLERY)}")
    add("--noise", metavar="SIZE", help="seeded noise added to a surface's gradient")
    add("--data", metavar="FILE", type=Path, help="a table of text, or a workbook")
    add("--x", metavar="COLUMN", action="append", help="an input, by name or number (repeatable)")
    add("--y", metavar="COLUMN", help="the target (default: the last numeric column)")
    add("--where", metavar="COLUMN=VALUE", action="append", help="keep only those rows")
    add("--model", help="linear (default), poly:N, logistic, net:8,8, or a formula")
    add("--activation", metavar="NAME", help="a network's: tanh (default) or relu")
    add("--loss", metavar="NAME", help=f"one of: {', '.join(LOSSES)}")
    add("--l1", metavar="WEIGHT", help="a penalty on the weights' sizes")
    add("--l2", metavar="WEIGHT", help="a penalty on the weights' squares")
    add("--standardize", action=switch, help="centre and scale the inputs (default for --data)")
    add("--test", metavar="FILE", type=Path, help="held-out rows with the same columns")
    add("--split", metavar="SHARE", help="hold out this share of the rows, chosen by --seed")

    add = parser.add_argument_group("reading a table, where its contents do not say").add_argument
    add("--sheet", metavar="NAME", help="a workbook's sheet")
    add("--separator", metavar="CHARACTER", help="what stands between cells")
    add("--decimal", choices=".,", metavar="MARK", help="the decimal mark: . or ,")
    add("--header", action=switch, help="whether the first row holds names")
    add("--date-order", choices=("dmy", "mdy"), help="how to read 01/02/2024")

    add = parser.add_argument_group(
        "the runs", "Repeating --optimizer, --lr or --batch gives one run for each combination."
    ).add_argument
    add("--optimizer", metavar="NAME", action="append", help=f"one of: {', '.join(OPTIMIZERS)}")
    add("--lr", metavar="RATE", action="append", help="auto (default), 0.01, or w=0.001,b=0.05")
    add("--batch", metavar="N", action="append", help="rows in each step (default: all)")
    add("--schedule", metavar="NAME", help=f"one of: {', '.join(SCHEDULES)}")
    add("--set", metavar="NAME=VALUE", action="append", help="an optimizer's or schedule's setting")
    add("--clip", metavar="LENGTH", help="shorten any longer gradient to this length")
    add("--start", metavar="w=0,b=0", help="in the data's own units; w=-9:9 draws from a range")
    add("--starts", metavar="N", help="repeat each run from this many random starts")
    add("--seed", metavar="N", help="for batches, noise and random starts (default: 0)")
    add("--steps", metavar="N", help="the most updates to make (default: 10,000)")
    add("--tol", metavar="T", help="stop once every part of the gradient is below T; 0 never stops")
    add("--freeze", action=switch, help="rest a parameter while its own gradient is below T")
    add("--mistake", metavar="NAME", help=f"make one on purpose: {', '.join(MISTAKES)}")
    add("--race", action="store_true", help="run the optimizers, each at its best rate")
    return parser


def add_output(parser: Parser) -> None:
    add = parser.add_argument_group("the output").add_argument
    add("--json", action="store_true", help="print JSON in place of the table")
    add("--history", action="store_true", help="include every step")
    add("--fix", action="store_true", help="apply each run's best repair, and report the result")
    add("--compare", metavar="FILE", type=Path, help="check your own history against the first run")
    add("--save", metavar="FILE.gdstudio", type=Path, help="write the experiment")
