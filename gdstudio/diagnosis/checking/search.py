"""Searching for the loop that made a history."""

import math
from functools import cache, partial

import numpy as np

from gdstudio.diagnosis.checking.alignments import Alignment, alignments_of
from gdstudio.diagnosis.checking.matching import DOUBLE, HEAD, SINGLE, Match, match, misfit
from gdstudio.diagnosis.checking.records import Record
from gdstudio.diagnosis.checking.trials import Suspect, Trial, at_rate, rescaled, suspects_of
from gdstudio.experiment.experiment import Experiment
from gdstudio.experiment.study import Result
from gdstudio.work import Work

_RATES = [float(f"{m}e{e}") for e in range(-8, 1) for m in (1, 1.5, 2, 3, 4, 5, 6, 7, 8, 9)]
_BUDGET = 5e6  # numbers that one guess at the rate may handle


class Search:
    def __init__(self, record: Record, result: Result) -> None:
        self.record, self.error = record, SINGLE if record.single else DOUBLE
        self.alignments = cache(partial(alignments_of, record, result))

    def explain(self, ours: Trial, experiment: Experiment) -> Work[tuple[Suspect | None, Match]]:
        """The simplest change that reproduces the file, or else the match that goes furthest."""
        bases = [Suspect("", "", ours)]
        for suspect in (bases[0], *suspects_of(ours)):
            if found := (yield from self.reproduce(suspect.trial)):
                return suspect, found
        if other := rescaled(ours, experiment.problem):
            bases.append(other)
            if found := (yield from self.reproduce(other.trial)):
                return other, found
        for base in bases if ours.training.needs_rate else ():
            if explained := (yield from self.find_rate(base)):
                return explained
        closest, matches = [alignment for _, alignment in (yield from self.ranked(ours))], []
        for alignment in closest[:3] + [usual for usual in closest if usual.oddness < 2]:
            matches.append((yield from match(self.record, ours, alignment, self.error)))
        # A first row that is taken as the start agrees for free, so it counts for less.
        matches.sort(key=lambda m: (m.alignment.from_row / 2 - m.reach, m.alignment.oddness))
        return None, matches[0]

    def ranked(self, trial: Trial, oddest: int = 2) -> Work[list[tuple[float, Alignment]]]:
        scores = []
        for alignment in self.alignments(trial.objective.scaling):
            if alignment.oddness <= oddest:
                scores.append(((yield from misfit(self.record, trial, alignment)), alignment))
                yield
        return sorted(scores, key=lambda score: score[0])

    def reproduce(self, trial: Trial, oddest: int = 2) -> Work[Match | None]:
        for _, alignment in (yield from self.ranked(trial, oddest))[:3]:
            if (found := (yield from match(self.record, trial, alignment, self.error))).whole:
                return found
        return None

    def find_rate(self, base: Suspect) -> Work[tuple[Suspect, Match] | None]:
        """Try round rates, then a digit more at a time around those that come closest."""
        steps = self.alignments(base.trial.objective.scaling)[0].steps[:HEAD]
        if base.trial.objective.cost * int(steps[-1] + 1) > _BUDGET:
            return None
        rates = _RATES
        for digits in (2, 3, 4, 5):
            misfits = []
            for rate in rates:
                misfits.append((yield from self.ranked(at_rate(base, rate).trial, 1))[0][0])
            padded = np.array([np.inf, *misfits, np.inf])
            dips = np.flatnonzero((padded[1:-1] < padded[:-2]) & (padded[1:-1] <= padded[2:]))
            best = [rates[i] for i in sorted(dips, key=misfits.__getitem__)[:3]]
            for suspect in (at_rate(base, rate) for rate in best):
                if found := (yield from self.reproduce(suspect.trial, 1)):
                    return suspect, found
            if min(misfits) > 30 / 10**digits:  # further off than one more digit could mend
                break
            units = [(rate, 10.0 ** (math.floor(math.log10(rate)) + 1 - digits)) for rate in best]
            rates = sorted({float(f"{r + i * u:.6g}") for r, u in units for i in range(-7, 8)})
        return None
