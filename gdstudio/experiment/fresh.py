"""The defaults with which new data or a new model ends at the right answer."""

from msgspec.structs import replace

from gdstudio.data.dataset import Dataset
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.problems.generated import Pattern
from gdstudio.problems.losses import LOSSES
from gdstudio.problems.models import kind_of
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
    """One default run, as the window starts it. A network learns far faster with Adam."""
    network = isinstance(problem, Fit) and kind_of(problem.model) == "net"
    training = Training("adam", steps=2000) if network else default_training(problem)
    return Experiment(problem, (Run(training),))
