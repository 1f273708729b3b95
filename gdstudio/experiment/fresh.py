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
    training = default_training(problem)
    objective = objective_of(problem)
    if isinstance(objective, FitObjective) and isinstance(objective.model, Network):
        training = Training("adam", steps=2000)
    elif isinstance(objective, FitObjective) and isinstance(objective.model, Linear):
        smooth = objective.quadratic or (objective.classifies and not objective.function.l1)
        training = Training("newton") if smooth and _entangled(objective.x) else training
    return Experiment(problem, (Run(training),))


def _entangled(x: Array) -> bool:
    """Whether the inputs are so alike that even standardized they make a valley too narrow for
    10,000 plain steps, as the powers of a polynomial soon do."""
    sample = x[:: 1 + len(x) // 2000]
    sizes = np.linalg.svd(Scaling.of(sample).apply(sample), compute_uv=False) ** 2
    return bool(((sizes < sizes[0] / 1500) & (sizes > 1e-24 * sizes[0])).any())
