"""The defaults with which new data or a new model ends at the right answer."""

import numpy as np
from msgspec.structs import replace

from gdstudio.arrays import Array
from gdstudio.data.dataset import Dataset
from gdstudio.data.scaling import Scaling
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.generated import Pattern
from gdstudio.problems.losses import LOSSES
from gdstudio.problems.models import Linear, Network, kind_of
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Fit, Problem, Source
from gdstudio.training.settings import Training


def has_classes(data: Source) -> bool:
    return isinstance(data, Pattern) or (isinstance(data, Dataset) and bool(data.classes))


def fresh_fit(data: Source) -> Fit:
    if has_classes(data):
        model = "net:8,8" if isinstance(data, Pattern) else "logistic"
        return Fit(data, model, "log-loss", standardize=True)
    return Fit(data, standardize=True)


def with_model(fit: Fit, model: str) -> Fit:
    """Change the model, and the loss with it where the old one cannot apply."""
    kind, loss = kind_of(model), fit.loss
    if kind == "logistic":
        loss = "log-loss"
    elif loss == "log-loss" and not has_classes(fit.data):
        loss = "mse"
    return replace(fit, model=model, loss=loss)


def default_training(problem: Problem) -> Training:
    kind = kind_of(problem.model) if isinstance(problem, Fit) else ""
    if isinstance(problem, Fit) and kind == "formula" and LOSSES[problem.loss].squared:
        return Training("levenberg-marquardt")  # a formula's parameters can differ vastly in size
    return Training()


def fresh_experiment(problem: Problem) -> Experiment:
    """One default run, as the window starts it: plain descent, wherever that gets there."""
    training, objective = default_training(problem), objective_of(problem)
    if isinstance(objective, FitObjective) and isinstance(objective.model, Network):
        training = Training("adam", steps=2000)
    elif isinstance(objective, FitObjective) and isinstance(objective.model, Linear):
        training = _linear_training(objective)
    return Experiment(problem, (Run(training),))


def _linear_training(fit: FitObjective) -> Training:
    """Inputs that are alike, as the powers of a polynomial soon are, make a narrow valley."""
    loss, narrowness = fit.function.loss, _narrowness(fit.x)
    smooth = (loss.squared or fit.classifies) and not fit.function.l1
    if narrowness > 1e11 and loss is not LOSSES["mae"] and not fit.function.l1:
        return Training("levenberg-marquardt")  # rounding hides the valley from Newton and BFGS
    if narrowness > 1500:  # too narrow for 10,000 plain steps
        return Training("newton" if smooth else "bfgs")  # a Hessian shows nothing of kinks
    if narrowness > 30 and not smooth:  # among kinks, a run settles only if its steps shrink
        return Training("adam", schedule="cosine")
    return Training()


def _narrowness(x: Array) -> float:
    """The standardized inputs' condition number, without directions that change nothing."""
    sample = x[:: 1 + len(x) // 2000]
    bends = np.linalg.svd(Scaling.of(sample).apply(sample), compute_uv=False) ** 2
    return float(bends[0] / bends[bends > 1e-24 * bends[0]].min()) if bends[0] else 1.0
