"""A fair race: several optimizers on the same start and batches, each at its own best rate."""

from collections.abc import Sequence

from msgspec.structs import replace

from gdstudio.analysis.rates import auto_rate, best_rate
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.study import Study
from gdstudio.work import Work

BUDGET = 1000  # steps, unless the run itself has fewer


def race(
    study: Study, index: int, optimizers: Sequence[str], budget: int | None = None
) -> Work[Experiment]:
    """Add a run for each optimizer, modelled on run `index`, and hide the runs from before."""
    model, objective = study.results[index], study.objective
    start = model.trajectory.params[0]
    steps = budget or min(model.training.steps, BUDGET)
    runs = tuple(replace(run, hidden=True) for run in study.experiment.runs)
    racers: list[Run] = []
    for name in optimizers:
        training = replace(
            model.training.using(name), steps=steps, rate="auto", mistake="", branch=None
        )
        if training.needs_rate:
            around = yield from auto_rate(
                objective, training, start, study.optimum, study.curvature
            )
            rate = yield from best_rate(objective, training, start, study.optimum, around)
            training = replace(training, rate=rate)
        racers.append(Run(training, colour=len(racers)))
    # The racers take the first colours, which are the easiest to tell apart.
    earlier = tuple(replace(run, colour=len(racers) + i) for i, run in enumerate(runs))
    both = replace(study.experiment, runs=(*earlier, *racers))
    return both.reordered([*range(len(earlier), len(both.runs)), *range(len(earlier))])
