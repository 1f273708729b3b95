"""The optimizers that try points go into a script as the very source that the app runs."""

import ast
import inspect
from collections.abc import Collection, Iterator

import numpy as np

from gdstudio.errors import InputError
from gdstudio.export.script_loss import Trace
from gdstudio.export.script_text import block, literal, vector
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.objective import Objective
from gdstudio.training import searches

_DESCEND = '''def descend(theta, search, steps, batches, memory=None):
    """Let a search choose each step. It works on NumPy's arrays."""
    theta = np.array(theta.tolist())
    for _ in range(steps):
        probe = Probe(next(batches))
        loss, gradient = probe.slope(theta)
        if np.isfinite(loss) and np.isfinite(gradient).all():
            theta, memory = search(probe, theta, loss, gradient, memory)
    return {result}, memory'''


def searching(objective: Objective, used: Collection[str], library: str) -> Iterator[str]:
    """The searches with these names, and all that they need."""
    source = _source_of(used)
    torch = library == "torch"
    at = "torch.tensor(theta)" if torch else "theta"
    methods = {
        "__init__(self, batch)": ["self.batch = batch"],
        "slope(self, theta)": [
            f"loss, gradient = loss_and_gradient({at}, *self.batch)",
            "return float(loss), gradient" + (".numpy()" if torch else ""),
        ],
        "loss(self, theta)": ["return self.slope(theta)[0]"],
    }

    def derivative(kind: str, of: str, along: str) -> str:
        if torch:
            return f"torch.autograd.functional.{kind}(lambda p: {of}(p, *self.batch), {at}).numpy()"
        return f"np.array([{along}(theta, d, *self.batch) for d in np.eye(len(theta))]).T"

    fit = objective if isinstance(objective, FitObjective) else None
    squares = fit if fit and fit.function.loss.squared and "probe.root" in source else None
    if squares:
        trace, function = Trace(objective, library), squares.function
        about = "The prediction for each row."
        yield trace.forward("predict", about, trace.prediction) if torch else trace.drift()
        weight = literal(2 * function.loss.factor)
        weight += "" if function.loss.summed else " / len(rows)"
        penalty = np.zeros(len(objective.names))  # its rows also make R square
        penalty[squares.penalized] = np.sqrt(2 * function.l2)
        methods["root(self, theta)"] = [
            '"""R, such that R.T @ R is Gauss and Newton\'s estimate of the Hessian."""',
            f"rows = {derivative('jacobian', 'predict', 'drift')}",
            f"rows = np.sqrt({weight}) * rows",
            f"penalty = {vector(penalty, 'np')}",
            'return np.linalg.qr(np.vstack([rows, np.diag(penalty)]), "r")',
        ]
    elif "probe.root" in source:
        methods["root(self, theta)"] = ["return None  # this loss is no sum of squares"]
    if "newton" in used or ("probe.hessian" in source and not squares):
        if not torch:
            yield Trace(objective, library).bend()
        rows = f"rows = {derivative('hessian', 'loss_of', 'bend')}"
        methods["hessian(self, theta)"] = [rows, "return rows / 2 + rows.T / 2"]

    defined = (block(f"\ndef {head}:", body) for head, body in methods.items())
    yield block("class Probe:", ['"""What a search may ask about a batch\'s loss."""', *defined])
    yield "Array = np.ndarray\nEPSILON = np.finfo(float).eps\n" + source
    yield _DESCEND.format(result=at)


def _source_of(names: Collection[str]) -> str:
    """These definitions, and those that they mention, in their module's order."""
    try:
        text = inspect.getsource(searches)
    except OSError as error:
        raise InputError("This copy of gdstudio lacks the source of its searches.") from error
    defined: dict[str, ast.stmt] = {}
    for node in ast.parse(text).body:
        match node:
            case ast.FunctionDef(name=n) | ast.ClassDef(name=n) | ast.Assign([ast.Name(n)]):
                defined[n] = node
    needed, waiting = set[str](), set(names)
    while waiting:
        needed.add(name := waiting.pop())
        mentioned = {n.id for n in ast.walk(defined[name]) if isinstance(n, ast.Name)}
        waiting |= (mentioned & defined.keys()) - needed
    lines = text.splitlines()
    return "\n".join(
        ("" if isinstance(node, ast.Assign) else "\n\n")
        + "\n".join(lines[node.lineno - 1 : node.end_lineno])
        for name, node in defined.items()
        if name in needed
    )
