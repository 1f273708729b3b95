import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gdstudio as gd
from gdstudio.__main__ import main
from gdstudio.problems.parser import parse
from gdstudio.problems.tracing import formula_of

KM, MINUTES = np.array([2, 5, 8, 12]), np.array([11, 21, 28, 42])


class Frame:
    """As much of a data frame as every library's has."""

    def __init__(self, **columns):
        self.columns, self._data = list(columns), columns

    def __getitem__(self, name):
        return self._data[name]


def test_the_manuals_examples_print_what_it_says(tmp_path, monkeypatch, capsys):
    text = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", code, re.MULTILINE)
    assert {path.suffix for path in tmp_path.iterdir()} == {".pdf", ".svg", ".py", ".gdstudio"}


def test_nothing_is_imported_before_it_is_needed():
    code = """
import sys, gdstudio
assert "numpy" not in sys.modules
from gdstudio import Tensor
assert "gdstudio.api" not in sys.modules and "msgspec" not in sys.modules
assert all(hasattr(gdstudio, name) for name in gdstudio.__all__) and not hasattr(gdstudio, "other")
print(gdstudio.lesson("four-rates").run())
assert not {"PySide6", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-X", "utf8", "-c", code], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (KM.tolist(), tuple(MINUTES)),
        (KM[:, None], MINUTES[:, None]),
        (Frame(km=KM), MINUTES),
        ({"km": KM}, MINUTES.astype(np.float32)),
    ],
)
def test_a_line_through_any_kind_of_array_is_that_of_least_squares(x, y):
    (run,) = gd.fit(x, y).run().runs
    assert run.status == "converged"
    assert_allclose([run.params["w"], run.params["b"]], np.polyfit(KM, MINUTES, 1), rtol=1e-6)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: gd.fit([1, np.nan, 3], [1, 2, 3]), "x has a missing .* index 1"),
        (lambda: gd.fit([1, 2], [1, None]), "y has a missing"),
        (lambda: gd.fit(np.ma.masked_equal([1, 9], 9), [1, 2]), "x has a missing"),
        (lambda: gd.fit([1, 2, 3], [1, 2]), "3 rows, but y has 2"),
        (lambda: gd.fit([1, 2], [[1, 2], [3, 4]]), "one column"),
        (lambda: gd.fit([[1, 2], [3]], [1, 2]), "equal length"),
        (lambda: gd.fit(Frame(town=["a", "b"]), [1, 2]), "town must hold real numbers"),
        (lambda: gd.fit([1j, 2], [1, 2]), "real numbers"),
        (lambda: gd.fit([], []), "needs rows"),
        (lambda: gd.fit([1, 2, 3], list("abc"), "logistic"), "two classes"),
        (lambda: gd.fit(KM, MINUTES, standardise=True), "no option 'standardise'"),
        (lambda: gd.fit(KM, MINUTES, test=([[1, 2]], [1])), "same columns"),
        (lambda: gd.fit(KM, MINUTES).run(lr=-1), "learning rate"),
        (lambda: gd.fit(KM, MINUTES).run(lr=[]), "takes a value"),
        (lambda: gd.fit(KM, MINUTES).run(steps=[1, 2]), "takes a value"),
        (lambda: gd.fit(KM, MINUTES).run(start=[1, 2]), "names with values"),
        (lambda: gd.fit(KM, MINUTES).run(momentum=0.5), "no setting 'momentum'"),
        (lambda: gd.surface("bowl").run().save("bowl.txt"), "must end in"),
        (lambda: gd.surface("bowl").run().figure(frame=-1), "frame must be 0 or more"),
        (lambda: gd.surface("bowl").run().export("a.png", width=3), "no option 'width'"),
        (lambda: gd.surface(3), "formula or a function"),
        (lambda: gd.lesson("none"), "four-rates"),
    ],
)
def test_bad_input_is_refused_in_plain_words(make, words):
    with pytest.raises(gd.InputError, match=words):
        make()


def test_labels_become_classes_and_held_out_columns_are_matched_by_name():
    x, y = Frame(a=[0, 0, 0, 1, 1, 1], b=[0] * 6), ["no", "no", "yes", "no", "yes", "yes"]
    (run,) = gd.fit(x, y, "logistic", test=({"b": [0], "a": [1]}, ["yes"])).run().runs
    assert run.params["w1"] == pytest.approx(math.log(4))  # the odds go from 1:2 to 2:1
    assert run.held_out_losses[-1] == pytest.approx(-math.log(2 / 3))


@pytest.mark.parametrize(
    ("problem", "settings", "words"),
    [
        ({}, {}, ""),
        ({"model": "a*x^b"}, {}, "--model a*x^b"),
        ({"model": "a*x^b"}, {"lr": 1e-4, "steps": 9}, "--model a*x^b --lr 1e-4 --steps 9"),
        (
            {"standardize": False, "split": 0.25, "seed": 4},
            {"lr": [{"w": 0.001, "b": 0.1}, np.float64(0.002)], "batch": 2, "steps": 30}
            | {"optimizer": ("gd", "adam"), "beta1": 0.5, "start": {"w": (-2, -1), "b": -1e-7}},
            "--no-standardize --split 0.25 --seed 4 --lr w=0.001,b=0.1 --lr 0.002 --batch 2 "
            "--steps 30 --optimizer gd --optimizer adam --set beta1=0.5 --start w=-2:-1,b=-1e-7",
        ),
    ],
)
def test_arrays_files_and_the_command_line_agree(problem, settings, words, tmp_path, capsys):
    np.savetxt(path := tmp_path / "rides.csv", np.column_stack([KM, MINUTES]), "%d", ",")
    assert main(["run", str(path), "--json", *words.split()]) == 0
    expected = [(r["name"], r["params"]) for r in json.loads(capsys.readouterr().out)["runs"]]
    for setup in gd.fit(KM, MINUTES, **problem), gd.load(path, **problem):
        assert [(run.name, run.params) for run in setup.run(**settings).runs] == expected


def swallowing(x):
    try:
        return x * math.exp(x)
    except Exception:
        return x


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x if x > 1e9 else x**2,
        lambda x: x if gd.where(x > 0, 1, 0) else -x,
        lambda x: x if x.floor() == 7 else x**2,
        lambda x: max(x, 2 * x),
        lambda x: x * float(x),
        lambda x: x + math.sin(2 * x),
        lambda x: x * (x + 1).data,
        lambda x: x * x.detach(),
        lambda x: x * (x * x).item(),
        lambda x: x + np.where(x > 0, 1, 2),
        swallowing,
    ],
)
def test_a_function_that_looks_at_a_value_is_refused(function):
    with pytest.raises(gd.InputError, match="looks at a Tensor's value"):
        gd.surface(function)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda x, a: a * (x - x.mean()), "that row alone"),
        (lambda x, a: a * x / len(x), "that row alone"),
        (lambda x, a: a * x[::-1], "that row alone"),
        (lambda x, a: a * x + np.random.default_rng().random(), "random"),
        (lambda x, a: (a * x).sum(), "a prediction for each row"),
        (lambda x, a, b: a * x, "does not depend on 'b'"),
        (lambda x, e: e * x, "Rename"),
        (lambda x, a: a[0] * x, "one parameter"),
        (lambda x, a: sum((a * x + i) ** 2 for i in range(400)), "2,000 characters"),
    ],
)
def test_a_function_that_no_formula_can_say_is_refused(model, words):
    with pytest.raises(gd.InputError, match=words):
        gd.fit(KM, MINUTES, model)


def test_vectors_and_matrices_inside_a_function_are_written_out():
    matrix, pull = np.array([[3.0, 1], [1, 2]]), np.array([1.0, -4])

    def bowl(a, b):
        v = gd.stack([a, b])
        return v @ matrix @ v / 2 - (pull * v).sum()

    assert_allclose(gd.surface(bowl).run().optimum.own, np.linalg.solve(matrix, pull))


def joined(parts):
    rules = [
        lambda p, q: p + q,
        lambda p, q: p - q,
        lambda p, q: p * q,
        lambda p, q: -p / (q**2 + 1),
    ]
    rules += [lambda p, q: (p < q) + (p >= 0.5), gd.minimum, lambda p, q: (p**3).tanh() ** 2]
    rules += [lambda p, q: 2 ** -abs(p) * (q.sigmoid() ** -0.5) ** 1 / 2]
    return st.builds(
        lambda rule, f, g: lambda a, b: rule(f(a, b), g(a, b)), st.sampled_from(rules), parts, parts
    )


LEAVES = [lambda a, b: a, lambda a, b: b, lambda a, b: gd.Tensor(-1.5), lambda a, b: 1e-7 * a]


@given(st.recursive(st.sampled_from(LEAVES), joined, max_leaves=4))
def test_a_functions_formula_has_its_values(part):
    def function(a, b):
        return part(a, b) + a * b

    a, b = gd.Tensor(0.7), gd.Tensor(-1.3)
    assert parse(formula_of(function))({"a": a, "b": b}).item() == function(a, b).item()


@pytest.mark.parametrize(
    ("formula", "minimum"),
    [
        ("cosh(x - 500)", [500]),
        ("cosh(x - 500) + cosh(y + 300)", [500, -300]),
        ("(x - 500)^4 + (y - 3)^2", [500, 3]),
        ("x*sin(x)", None),
    ],
)
def test_a_minimum_far_from_the_origin_is_found_if_there_is_one(formula, minimum):
    optimum = gd.surface(formula).run(steps=0, lr=1).optimum
    assert (optimum and optimum.own.tolist()) == (minimum and pytest.approx(minimum, abs=1e-3))


def test_moving_a_surface_does_not_change_when_a_run_counts_as_close():
    runs = [gd.surface(f"cosh(x - {at})").run(lr=0.1, start={"x": at + 2}) for at in (0, 40, 500)]
    steps = [results.runs[0].first_within_1pct for results in runs]
    assert steps == [steps[0]] * 3 and steps[0] > 10


def test_a_figure_is_matplotlibs_and_shows_in_a_notebook():
    from matplotlib.figure import Figure

    figure = gd.surface(lambda x, y: x**2 + 3 * y**2).run(lr=0.1).figure("landscape", frame=3)
    assert isinstance(figure, Figure) and figure.axes[0].get_xlabel() == "x"
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_the_window_opens_on_the_experiment_and_gives_it_back(tmp_path):
    code = """
import gdstudio as gd
from gdstudio.gui.launch import application
from PySide6.QtCore import QTimer

def edit_and_close():
    (window,) = [w for w in app.topLevelWidgets() if w.isVisible()]
    window.session.edit_training("Steps", steps=window.session.training.steps // 10)
    window.close_now()

app, setup = application(), gd.surface(lambda u, v: u**2 + v**4)
for _ in range(2):
    QTimer.singleShot(0, edit_and_close)
    setup = setup.show()
print(setup.names, setup.run(tol=0).runs[0].steps)
"""
    home = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA")}
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | home,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stdout) == (0, "('u', 'v') 100\n"), done.stderr
