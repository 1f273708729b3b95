"""Scripts are run, and what they print is held to the app's own last parameters."""

import ast
import contextlib
import io
import re
import subprocess
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from numpy.testing import assert_allclose

from gdstudio.data.dataset import Dataset, Values
from gdstudio.errors import InputError
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import Lab, study_of
from gdstudio.export import scripts
from gdstudio.export.scripts import script_of
from gdstudio.problems.formula import ARITY, FUNCTIONS
from gdstudio.problems.losses import LOSSES
from gdstudio.problems.problem import Fit, Split, Surface
from gdstudio.problems.surfaces import GALLERY
from gdstudio.training.mistakes import MISTAKES
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.schedules import SCHEDULES
from gdstudio.training.settings import Branch, Training

NO_TORCH = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")


@pytest.fixture(params=["numpy", pytest.param("torch", marks=NO_TORCH)])
def flavour(request):
    return request.param


def table(*inputs, rows=11, classes=False):
    rng = np.random.default_rng(1)
    x = rng.uniform(0.5, 3, (rows, len(inputs)))
    y = np.sin(x).sum(axis=1) + rng.normal(0, 0.3, rows)
    y = y > np.median(y) if classes else y
    return Dataset("table", inputs, "target", Values(np.column_stack([x, y])))


def short(optimizer="gd", **changes):
    steps = 3 if OPTIMIZERS[optimizer].search else 25
    return Training(optimizer, **({"rate": 0.01, "steps": steps, "tolerance": 0.0} | changes))


def study(problem, *trainings):
    return study_of(Experiment(problem, tuple(Run(t) for t in trainings)))


def printed(script):
    with contextlib.redirect_stdout(io.StringIO()) as out, np.errstate(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="torch")
        exec(script, {})
    return out.getvalue().splitlines()


def check(study, flavour, lines=None, rtol=1e-8):
    script = script_of(study, flavour)
    for line, index in zip(lines or printed(script), study.shown, strict=True):
        names, values = zip(*re.findall(r"(\w+) = ([^,]+)", line.rpartition(": ")[2]), strict=True)
        assert names == study.objective.names
        expected = study.results[index].trajectory.own_params[-1]
        assert_allclose(np.array(values, float), expected, rtol=rtol, atol=1e-10, err_msg=line)
    return script


LINE = Fit(table("x"))
PROBLEMS = {
    "line": LINE,
    "standardized line": replace(LINE, standardize=True, l1=0.1, l2=0.2, holdout=Split()),
    "many inputs": Fit(table("a", "b", "c"), loss="half-sse", standardize=True, l2=0.1),
    "polynomial": Fit(table("x"), "poly:3", standardize=True),
    "logistic": Fit(table("a", "b", classes=True), "logistic", "log-loss", True, l1=0.01),
    "network": Fit(table("a", "b", rows=40), "net:3,2", standardize=True, l2=0.001),
    "thin network": Fit(table("x"), "net:1,1", "huber", True, activation="relu", l2=0.1),
    "formula": Fit(table("x"), "a*exp(-b*x) + 0.1x", l2=0.01),
    "formula of columns": Fit(table("p", "q", "r"), "a*p + b*x3^2 + c", "huber"),
    "one parameter": Surface("curve"),
    "noisy surface": Surface("himmelblau", noise=0.5),
    "three parameters": Surface("(a - 1)^2 + (b + a)^4 + cosh(c - b)"),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_optimizer_ends_where_the_app_does(name, flavour):
    check(study(PROBLEMS[name], *map(short, OPTIMIZERS)), flavour, rtol=1e-6)


@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_agrees_on_mini_batches_with_a_short_last_one(loss, flavour):
    fit = Fit(table("x", classes=True), loss=loss)
    runs = short(batch=4, seed=3), short("adam", batch=1), short("newton", batch=6)
    check(study(fit, *runs), flavour, rtol=1e-6)


def test_schedules_settings_clipping_and_resting_agree(flavour):
    runs = [short("adam", schedule=name, batch=4) for name in SCHEDULES]
    runs += [short(rate=0.15, schedule="plateau", batch=4, settings={"patience": 0})]
    runs += [short(schedule="step", settings={"every": 4}), short(clip=0.2)]
    runs += [short(rate={"w": 0.01, "b": 0.2}, tolerance=0.3, freeze=True, steps=200)]
    for name, optimizer in OPTIMIZERS.items():
        runs += [short(name, settings=dict.fromkeys(optimizer.settings, 0.6))]
    with np.errstate(divide="ignore"):  # as RAdam's unused branch does at beta2 = 0.6
        check(study(LINE, *runs), flavour)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistakes_are_made_in_the_script_too(mistake, flavour):
    run = short("adam", mistake=mistake, batch=3, schedule="inverse", clip=1.0)
    check(study(LINE, run), flavour)


def test_branches_hand_on_their_state_their_count_and_their_batches(flavour):
    adam = short("adam", batch=4, schedule="exponential")
    momentum = short("momentum", batch=3, branch=Branch(adam, 7))
    runs = [
        replace(adam, rate=0.1, branch=Branch(adam, 10)),
        short("adamw", schedule="cosine", branch=Branch(adam, 10)),
        short("nesterov", branch=Branch(momentum, 15)),
        short("adam", branch=Branch(momentum, 7)),
        short("adam", branch=Branch(momentum, 3)),
        short("bfgs", steps=3, branch=Branch(short("bfgs"), 2)),
        short("line-search", steps=12, branch=Branch(adam, 10)),
        short(branch=Branch(short("momentum", steps=5, branch=Branch(short("bfgs"), 1)), 20)),
        short(branch=Branch(adam, 0)),
    ]
    check(study(LINE, *runs), flavour)


def test_every_function_and_every_classic_surface_has_the_same_gradient(flavour, monkeypatch):
    monkeypatch.setattr("gdstudio.experiment.lab.find_optimum", lambda *_: iter(()))  # it is slow
    calls = [f"{f}({', '.join(['a*b', 'b', 'a'][: ARITY[f]])})" for f in FUNCTIONS]
    formulas = [" + ".join(calls), "2^a - (a > b) - (a < 1)*(b > 0) + ((a < 1) + (b < 1))*a^b"]
    formulas += ["-a^2 - -b/(a*b) - (a - b) + (-2)^2*a^-1.5 + exp(a < 1)*b", "floor(a) + (b > 0)"]
    formulas += ["max(a, b)^2 + min(b, a)*3 + where(1 > 0, a, b) + where(a, 1, 2)^-1*b"]
    for formula in formulas:
        runs = [short(steps=3, start={"a": 0.5, "b": b}) for b in (0.5, 0.7)]
        check(study(Surface(formula), *runs), flavour)
    for name in GALLERY:
        check(study(Surface(name), short(rate=1e-4), short("newton", steps=2)), flavour)


@settings(max_examples=25)
@given(
    st.recursive(
        st.sampled_from(["a", "b", "x", "2", "-1", "0.5", "1009"]),
        lambda parts: st.one_of(
            st.builds("({}){}({})".format, parts, st.sampled_from("+-*<"), parts),
            st.builds("{}({})".format, st.sampled_from(["-", "tanh", "abs", "atan"]), parts),
            st.builds("({})/(3 + ({})^2)".format, parts, parts),
        ),
        max_leaves=8,
    )
)
def test_any_formula_keeps_its_meaning(formula):
    fit = Fit(table("x"), f"a*x + b + ({formula})", "half-sse")
    objective = Experiment(fit).checked()
    made = {}
    exec("import numpy as np\n" + scripts.Trace(objective, "np").loss_and_gradient(), made)
    theta = np.array([0.3, -1.7])
    loss, gradient = made["loss_and_gradient"](theta, objective.x[:, 0], objective.data.y)
    assert_allclose([loss, *gradient], np.hstack(objective.slope(theta)), rtol=1e-10)


def test_a_run_ends_where_it_did_and_the_script_says_why():
    runs = [Training(rate=0.1), Training(rate=0.1, tolerance=1e-3), Training(rate=50.0)]
    ended = study(LINE, *runs, short(steps=0))
    script = script_of(ended, "numpy")
    assert f"stopping rule ended this run after {ended.results[0].trajectory.steps:,}" in script
    assert "steps=10000, rate=0.1, tolerance=0.001" in script
    assert "overflows" in script
    check(ended, "numpy")


def test_hidden_runs_are_left_out_and_unfinished_ones_go_as_far_as_they_have_got():
    runs = Run(short(), hidden=True), Run(short("adam", rate=1e-4, steps=10**6))
    partial = next(filter(None, Lab().study(Experiment(LINE, runs))))
    script = check(partial, "numpy")
    assert "still being computed" in script and "gradient_descent" not in script


def test_a_constant_input_is_left_unscaled(flavour):
    rows = table("a", "b").rows.array.copy()
    rows[:, 0] = 0.1
    data = replace(table("a", "b"), rows=Values(rows))
    check(study(Fit(data, standardize=True), short(start={"w1": 2.0})), flavour)


def test_large_data_is_packed_and_too_much_is_refused(monkeypatch):
    large = study(Fit(table("x", rows=5000), standardize=True), short(batch=700))
    assert len(check(large, "numpy").splitlines()) < 100
    monkeypatch.setattr(scripts, "MOST_PACKED", 9999)
    with pytest.raises(InputError, match="at most 9,999 numbers"):
        script_of(large, "numpy")


def test_parameters_may_have_any_name(flavour):
    names = ["lambda", "lambda_", "np", "torch", "rate", "theta", "loss", "n", "len", "error"]
    names += ["d_np", "θ", "None", "noise", "maximum", "direction", "product"]
    formula = " + ".join(f"max({name} - {i}, -99)^2" for i, name in enumerate(names))
    check(study(Surface(formula, noise=0.1), short(), short("newton", steps=1)), flavour)
    columns = table("x", "y", "class", "a b", "__debug__", "2nd", "n")
    model = "x + y + class*lambda + a b*np + __debug__*prediction + 2nd + n"
    check(study(Fit(columns, model), short()), flavour)


def test_a_users_words_never_become_code():
    words = "\"\"\"'''\\\nraise SystemExit\r\0\u2028 coding: utf-7 {x} \\"
    data = replace(table(words), name=words, target=words, classes=(words, words))
    plain = Experiment(Fit(table("x")), (Run(short(), "name"),))
    worded = Experiment(Fit(data), (Run(short(), words),), title=words)

    def skeleton(experiment):
        script = check(study_of(experiment), "numpy")
        return [type(node) for node in ast.walk(ast.parse(script.encode()))]

    assert skeleton(worded) == skeleton(plain)


def test_a_script_is_short_and_runs_on_its_own(tmp_path):
    fitted = study(replace(LINE, standardize=True), Training())
    script = script_of(fitted, "numpy")
    assert len(script.splitlines()) < 70 and "gdstudio" not in script
    manual = (Path(__file__).parents[2] / "docs/scripts.md").read_text(encoding="utf-8")
    assert manual.split("```")[1].removeprefix("python") in script
    (path := tmp_path / "line.py").write_text(script, encoding="utf-8")
    done = subprocess.run([sys.executable, "-I", path], capture_output=True, text=True, check=True)
    assert not done.stderr
    check(fitted, "numpy", done.stdout.splitlines())
    (line,) = done.stdout.splitlines()
    best = np.polyfit(LINE.data.x[:, 0], LINE.data.y, 1)
    assert_allclose([float(v) for v in re.findall(r"= ([^,]+)", line)], best, rtol=1e-6)
