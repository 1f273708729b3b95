"""A study as a stand-alone program that repeats its runs and prints their final parameters.

No model, loss or optimizer is written out here: each comes from what the app itself runs. A user's
words enter only through `comment`, `Names.fresh` and `repr`.

The engine's graph is tidied by `script_terms` and spelt by `script_code`. With those, `script_loss`
writes the loss and its gradient, and `script_runs` the loops. `script_searches` copies the rest.
"""

import base64
from collections.abc import Iterator

import numpy as np

from gdstudio.errors import InputError
from gdstudio.experiment.study import Study
from gdstudio.export.script_loss import Trace, batch_names, has_flat_input
from gdstudio.export.script_runs import Loops, legs_of
from gdstudio.export.script_searches import searching
from gdstudio.export.script_text import block, comment, literal, printable, vector, wrapped
from gdstudio.notation import counted
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.models import Linear
from gdstudio.problems.objective import Objective
from gdstudio.problems.problem import Fit
from gdstudio.training.steppers import Searcher

MOST_LISTED = 2_000  # numbers of data that are written out as such
MOST_PACKED = 5_000_000  # numbers of data in all: a script of 53 MB

_BATCHES = '''def mini_batches(size, seed):
    """Reshuffle the rows for each epoch. Its last batch may be short."""
    rng = np.random.default_rng(seed)
    while True:
        order = rng.permutation(len(y))
        for first in range(0, len(y), size):
            rows = order[first : first + size]
            yield x[rows], y[rows]'''
_NOISES = '''def noises(size, seed):
    """For each step, a random tilt of the surface, which adds itself to the gradient."""
    rng = np.random.default_rng(seed)
    while True:
        yield [{}]'''
_AUTOGRAD = """def loss_and_gradient(theta{0}):
    theta = theta.detach().requires_grad_()  # a fresh leaf, so no old gradient is left in it
    loss = loss_of(theta{0})
    loss.backward()
    return loss.detach(), theta.grad"""
_EXTREME = '''def {}(a, b):
    """At a tie the whole gradient goes to b, where PyTorch's own would split it."""
    return torch.where((a {} b) | (a != a), a, b)'''
_IMPORTS = {
    "base64.": "import base64",
    "itertools.": "import itertools",
    "math.": "import math",
    "NamedTuple": "from typing import Any, NamedTuple",
}


def script_of(study: Study, flavour: str) -> str:
    """A program that needs only NumPy, or NumPy and PyTorch, for the runs on show."""
    objective, library = study.objective, "np" if flavour == "numpy" else "torch"
    fit = objective if isinstance(objective, FitObjective) else None
    if fit and (size := fit.data.rows.array.size) > MOST_PACKED:
        raise InputError(
            f"A script holds at most {MOST_PACKED:,} numbers of data, and {fit.data.name} has "
            f"{size:,}. Use fewer rows or columns."
        )
    loops = Loops(library)
    with np.errstate(all="ignore"):  # tracing computes with placeholders
        runs = ["\n".join(_run(study, index, loops)) for index in study.shown]
        functions = list(_functions(study, loops))
    functions.append(_report(objective))
    starts = [f"{name} = {text}" for text, name in loops.starts.items()]
    if objective.scaling:
        starts.insert(0, "# Starts and rates are those of the standardized problem.")
    code = "\n\n\n".join([*functions, "\n\n".join(["\n".join(starts), *runs])])
    data = "\n".join(_data(fit, library)) if fit else ""
    return _head(study, library, code, data) + f"\n\n\n{code}\n"


def _head(study: Study, library: str, code: str, data: str) -> str:
    """What the script is about, the imports and settings that its `code` needs, and its data."""
    needs, imports, setup = "NumPy", ["import numpy as np"], []
    if library == "torch":
        needs, imports = "PyTorch and NumPy", [*imports, "import torch"]
        setup.append("torch.set_default_dtype(torch.float64)")
    verdicts = [study.results[index].verdict for index in study.shown]
    wild = any(not verdict or verdict.status == "diverged" for verdict in verdicts)
    if wild or any(use in code for use in ("Probe", "np.exp", "np.where")):
        setup.append('np.seterr(all="ignore")  # overflow gives inf or nan, with no warning')
    title = f'"""An experiment from Gradient Descent Studio. It needs only {needs}."""'
    standard = [line for use, line in _IMPORTS.items() if use in code or use in data]
    paragraphs = map("\n".join, ([title], _about(study), standard, imports, setup, [data]))
    return "\n\n".join(filter(None, paragraphs))


def _about(study: Study) -> Iterator[str]:
    problem, objective = study.experiment.problem, study.objective
    yield from filter(None, [comment(study.experiment.title)])
    if not isinstance(problem, Fit):
        yield comment(f"Minimizes {problem.formula}.")
    elif isinstance(objective, FitObjective):
        target, inputs = objective.data.target, ", ".join(objective.data.inputs)
        yield comment(f"Predicts {target} from {inputs}, with the model {problem.model}.")


def _data(fit: FitObjective, library: str) -> Iterator[str]:
    data, model, scaling = fit.data, fit.model, fit.scaling
    table = data.rows.array
    rows = counted(len(table), "row") + (", without those held out" if fit.held_out else "")
    yield comment(f"{data.name}: {rows}. Columns: {', '.join([*data.inputs, data.target])}.")
    if data.classes:
        yield comment(f"The classes 0 and 1 are {' and '.join(data.classes)}.")
    if table.size <= MOST_LISTED:
        listed = (f"[{', '.join(map(literal, row))}]" for row in table.tolist())
        yield wrapped("data = np.array([", listed, "], dtype=float)")
    else:
        yield "# Too many to list, so the next line holds their bytes. np.loadtxt could replace it."
        packed = base64.b64encode(table.astype("<f8").tobytes()).decode()
        yield f'data = np.frombuffer(base64.b64decode("{packed}"), "<f8").reshape{table.shape}'
    flat = has_flat_input(fit)
    yield f"x, y = data[:, {'0' if flat else ':-1'}], data[:, -1]"
    if isinstance(model, Linear) and model.powers and not flat:
        yield f"x = x ** np.arange(1, {model.size + 1})  # a column for each power"
    if scaling:
        yield "\n# Standardize: centre each input, and divide it by its standard deviation."
        with np.errstate(all="ignore"):
            usual = np.allclose(model.features(data.x).std(axis=0) / scaling.spread, 1)
        if usual:
            yield "centre, spread = x.mean(axis=0), x.std(axis=0)"
        else:  # a constant column is left unscaled
            yield f"centre = {vector(scaling.centre, 'np')}"
            yield f"spread = {vector(scaling.spread, 'np')}"
        yield "x = (x - centre) / spread"
    if library == "torch":
        yield "x, y = torch.tensor(x), torch.tensor(y)"


def _functions(study: Study, loops: Loops) -> Iterator[str]:
    objective, library = study.objective, loops.library
    trace = Trace(objective, library)
    trained = [f"def {name}{text}" for text, name in loops.functions.items()]
    if library == "torch":
        loss = trace.forward("loss_of", f"The {objective.loss_label} at theta.", trace.loss)
        for name, sign in ("maximum", ">"), ("minimum", "<"):
            if f"{name}(" in "".join([loss, *trained]):
                yield _EXTREME.format(name, sign)
        yield loss
        yield _AUTOGRAD.format("".join(f", {name}" for name in batch_names(objective)))
    else:
        yield trace.loss_and_gradient()
    runs = [study.results[index].trajectory for index in study.shown]
    steppers = [leg.stepper for run in runs for leg in legs_of(run)]
    if any(stepper.batches.random for stepper in steppers):
        noise = f"rng.normal(0, size, {len(objective.names)})"
        noise = f"torch.tensor({noise})" if library == "torch" else noise
        yield _BATCHES if objective.rows else _NOISES.format(noise)
    yield from trained
    if searches := {s.search.__name__ for s in steppers if isinstance(s, Searcher)}:
        yield from searching(objective, searches, library)


def _report(objective: Objective) -> str:
    body = ["theta = np.array(theta.tolist())"]
    if scaling := objective.scaling:
        inputs, width = len(scaling.centre), scaling.width
        end = inputs * width
        body.append("# Back from standardized inputs to the data's own units.")
        if width == 1:
            body += [f"theta[:{end}] /= spread", f"theta[{end}] -= np.sum(centre * theta[:{end}])"]
        else:
            body += [
                f"weights = theta[:{end}].reshape({inputs}, {width}) / spread[:, None]",
                f"theta[:{end}] = weights.ravel()",
                f"theta[{end}:{end + width}] -= centre @ weights",
            ]
    body += [
        wrapped("names = [", map(_quoted, objective.names), "]"),
        'values = [f"{name} = {value:.12g}" for name, value in zip(names, theta)]',
        'print(f"{run}:", ", ".join(values))',
    ]
    return block("def report(run, theta):", body)


def _run(study: Study, index: int, loops: Loops) -> Iterator[str]:
    result = study.results[index]
    if result.crowd:
        yield f"# This is the first of {len(result.crowd) + 1} starts."
    if result.training.rate == "auto" and result.training.needs_rate:
        yield "# The rate is the one that the app chose."
    yield from loops.calls(result.trajectory)
    yield f"report({_quoted(study.names[index])}, theta)"


def _quoted(text: str) -> str:
    quoted = repr(printable(text))
    return quoted if '"' in quoted else f'"{quoted[1:-1]}"'
