"""Histories come from loops written out in NumPy, and files as people write them."""

import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdstudio.__main__ import main
from gdstudio.data.dataset import Dataset, Values
from gdstudio.data.reader import parse_table
from gdstudio.diagnosis.checking.printouts import read_history
from gdstudio.diagnosis.comparing import compare
from gdstudio.errors import InputError
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.lab import study_of
from gdstudio.problems.problem import Fit, Surface
from gdstudio.training.settings import Branch, Training
from gdstudio.work import complete

X, Y = np.array([2.0, 5, 8, 12]), np.array([11.0, 21, 28, 42])
Z = (X - X.mean()) / X.std()
RIDES = Dataset("rides", ("km",), "minutes", Values(np.column_stack([X, Y])))
STEP, W, B, LOSS = range(4)


@np.errstate(all="ignore")
def loop(steps=60, rate=0.01, start=(0, 0), bug="", x=X, kind=np.float64, beta=0.0, adam=False):
    """Rows of step, w, b and loss."""
    x, y, theta, rows = x.astype(kind), Y.astype(kind), np.array(start, kind), []
    stale = m = v = np.zeros(2, kind)

    def gradient():
        error = theta[0] * x + theta[1] - y
        return np.array([2 * (error * x).mean(), 2 * error.mean()])

    for t in range(1, steps + 2):
        rows.append([t - 1, *theta, ((theta[0] * x + theta[1] - y) ** 2).mean()])
        g = gradient() * {"wrong-sign": -1, "sum": 4, "half": 0.5, "half-sum": 2}.get(bug, 1)
        if bug == "not-zeroed":
            g = stale = stale + g
        if adam:
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
            a, b = (1, 1) if bug == "uncorrected" else (1 - 0.9**t, 1 - 0.999**t)
            theta = theta - rate * (m / a) / (np.sqrt(v / b) + 1e-8)
        elif bug in ("w first", "b first"):
            for i in (0, 1) if bug == "w first" else (1, 0):
                theta[i] -= rate * gradient()[i]
        else:
            m = beta * m + g
            theta = theta - rate * m
    return np.array(rows, float)


def written(rows, header="", fmt="%.18e", delimiter=","):
    text = io.StringIO()
    np.savetxt(text, rows, fmt, delimiter, header=header, comments="")
    return text.getvalue()


def check(text, problem=None, **training):
    experiment = Experiment(
        problem or Fit(RIDES), (Run(Training(**{"rate": 0.01, "steps": 2000} | training)),)
    )
    table = parse_table(text, "mine.csv") if isinstance(text, str) else text
    return complete(compare(study_of(experiment), 0, table))


def assert_draws(comparison, truth, tolerance=1e-3):
    """It agrees, and each row of the history is the true one for its step."""
    assert (comparison.first_difference, comparison.cause) == (None, ""), comparison.message
    history = comparison.experiment.history
    rows, places = history.rows.array, {"step": STEP, "w": W, "b": B, "loss": LOSS}
    expected = truth[rows[:, 0].astype(int)][:, [places[name] for name in history.columns]]
    assert rows == pytest.approx(expected, rel=tolerance, abs=tolerance)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("step,w,b,loss", [STEP, W, B, LOSS]),
        ("", [STEP, W, B, LOSS]),
        ("", [LOSS, B, W]),
        ("", [B, W]),
        ("", [STEP, LOSS]),
        ("", [LOSS]),
        ("# theta0,theta1,J", [B, W, LOSS]),
        ("Iteration,Cost,c,m", [STEP, LOSS, B, W]),
        (",intercept,slope", [STEP, B, W]),
        ("a,b", [B, W]),
        ("epoch,w,dw,train_loss,val_loss", [STEP, W, B, LOSS, B]),
    ],
)
@pytest.mark.parametrize("first", [0, 1])
def test_a_right_history_agrees_under_any_names_and_with_or_without_step_0(header, columns, first):
    comparison = check(written(loop()[first:, columns], header, "%.4f"))
    assert_draws(comparison, loop())
    assert comparison.experiment.history.rows.array[0, 0] == first
    assert ("no step 0" in comparison.message) == bool(first)


@pytest.mark.parametrize(
    ("rows", "shift"),
    [(slice(None), 1), (slice(1, None), -1), (slice(1, None, 100), -1), (slice(50, None, 50), 0)],
)
@pytest.mark.parametrize("columns", [[STEP, W, B], [STEP, LOSS], [W, B, LOSS], [LOSS]])
def test_steps_may_count_from_0_or_1_and_skip(rows, shift, columns):
    truth = loop(1000)
    comparison = check(written((truth + np.array([shift, 0, 0, 0]))[rows, columns], fmt="%.6g"))
    assert_draws(comparison, truth)
    assert comparison.experiment.history.rows.array[:, 0].tolist() == truth[rows, STEP].tolist()


@pytest.mark.parametrize("start", [(0, 0), (1.2345678, -0.7654321)])
def test_a_loss_from_before_the_update_may_stand_beside_parameters_from_after_it(start):
    truth = loop(start=start)
    comparison = check(written(np.column_stack([truth[1:, [W, B]], truth[:-1, LOSS]]), "w,b,loss"))
    assert_draws(comparison, loop(start=truth[1, [W, B]]) if any(start) else truth, 1e-9)
    assert "before" in comparison.message


@settings(max_examples=25)
@given(
    st.integers(0, 1000),
    st.sampled_from(["%.2f", "%.5f", "%.3g", "%.4e", "%.10f", "%s"]),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from([0.001, 0.01, 0.016, 0.017]),
)
def test_rounding_is_never_called_a_difference(seed, fmt, kind, rate):
    start = np.random.default_rng(seed).normal(size=2)
    comparison = check(written(loop(600, rate, start, kind=kind)[:, 1:], fmt=fmt), rate=rate)
    assert comparison.first_difference is None, comparison.message
    adopted = comparison.experiment.runs[0].training.start
    assert [adopted["w"], adopted["b"]] == pytest.approx(start, abs=0.006)


def test_float32_is_recognised():
    assert "float32" in check(written(loop(2000, kind=np.float32))).message
    assert "float32" not in check(written(loop(2000))).message


@pytest.mark.parametrize(("fmt", "error"), [("%.4f", 3e-4), ("%.18e", 1e-8)])
@pytest.mark.parametrize("column", [W, LOSS])
def test_the_first_step_beyond_the_rounding_is_named_with_both_values(fmt, error, column):
    rows = loop(200)
    right = rows[137, column]
    rows[137:, column] += error
    comparison = check(written(rows[1:], "step,w,b,loss", fmt))
    assert (comparison.first_difference, comparison.cause) == (137, "")
    theirs, ours = (float(part.split()[0][:-1]) for part in comparison.message.split(" has ")[1:3])
    assert ours == pytest.approx(right, abs=error / 3)
    assert theirs == pytest.approx(right + error, abs=error / 3)


@pytest.mark.parametrize(
    ("bug", "cause", "step"),
    [
        ("not-zeroed", "not-zeroed", 2),
        ("wrong-sign", "wrong-sign", 1),
        ("w first", "one-by-one", 1),
        ("b first", "one-by-one", 1),
        ("sum", "sum", 1),
        ("half", "half", 1),
    ],
)
@pytest.mark.parametrize("part", [np.s_[:, :], np.s_[1:, [B, W]], np.s_[:, LOSS]])
def test_the_mistake_that_reproduces_a_file_is_named(bug, cause, step, part):
    comparison = check(written(loop(30, bug=bug)[part], fmt="%.5f"))
    assert (comparison.cause, comparison.first_difference) == (cause, step), comparison.message


def test_adam_without_bias_correction_is_named():
    text = written(loop(rate=0.1, adam=True, bug="uncorrected"))
    assert check(text, optimizer="adam", rate=0.1).cause == "uncorrected"


def test_a_halved_loss_is_named_with_or_without_its_halved_gradient():
    both, alone = (check(written(loop(bug=bug) * (1, 1, 1, 0.5))) for bug in ("half", ""))
    assert (both.cause, alone.cause, alone.first_difference) == ("half", "loss-scale", 0)
    assert "0.5 times" in both.message


@pytest.mark.parametrize("rate", [0.003, 0.016, 0.00123])
@pytest.mark.parametrize("part", [np.s_[:, :], np.s_[1:, LOSS], np.s_[::10, [STEP, W, B]]])
def test_another_rate_is_found(rate, part):
    comparison = check(written(loop(rate=rate)[part], fmt="%.5f"))
    assert comparison.cause == "rate" and f"a rate of {rate}." in comparison.message


@pytest.mark.parametrize("standardize", [True, False])
def test_standardized_units_are_recognised_and_drawn_in_own_units(standardize):
    rows = loop(start=(1, 2), x=Z)
    comparison = check(written(rows), Fit(RIDES, standardize=standardize))
    assert comparison.cause == ("" if standardize else "standardized")
    assert "standardized units" in comparison.message
    w = rows[:, W] / X.std()
    own = np.column_stack([w, rows[:, B] - w * X.mean()])
    assert comparison.experiment.history.rows.array[:, 2:] == pytest.approx(own)


def test_a_plain_loop_is_told_from_a_standardized_run_at_an_automatic_rate():
    comparison = check(written(loop()), Fit(RIDES, standardize=True), rate="auto")
    assert comparison.cause == "not-standardized" and "rate of 0.01." in comparison.message


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_rows_that_overflow_agree_with_a_run_that_does_and_are_not_drawn(kind):
    comparison = check(written(loop(900, 0.1, kind=kind), "step,w,b,loss"), rate=0.1)
    assert_draws(comparison, loop(900, 0.1))
    assert "overflow" in comparison.message


def test_nan_differs_from_a_run_that_stays_finite():
    rows = loop()
    rows[20:, 1:] = np.nan
    assert check(written(rows)).first_difference == 20


def test_one_row_per_epoch_of_mini_batches():
    rng, theta, rows = np.random.default_rng(0), np.zeros(2), []
    for epoch in range(1, 21):
        for batch in rng.permutation(4).reshape(2, 2):
            error = theta[0] * X[batch] + theta[1] - Y[batch]
            theta = theta - 0.002 * np.array([2 * (error * X[batch]).mean(), 2 * error.mean()])
        rows.append([epoch, *theta])
    text = written(rows, "epoch,w,b", "%g")
    comparison = check(text, rate=0.002, batch=2)
    assert comparison.first_difference is None
    assert comparison.experiment.history.rows.array[:, 0].tolist() == list(range(2, 41, 2))
    assert "draws the same" in check(text, rate=0.002, batch=2, seed=1).message


def test_a_branch_is_followed_through_its_change_of_rate():
    before = loop(10)
    rows = np.vstack([before[:-1], loop(20, 0.002, before[-1, [W, B]])])[:, 1:]
    branch = Branch(Training(rate=0.01), 10)
    assert check(written(rows), rate=0.002, branch=branch).first_difference is None
    assert check(written(rows)).first_difference == 11


def test_a_chaotic_run_is_checked_only_as_far_as_rounding_allows():
    path = [0.3]
    for _ in range(300):
        path.append(path[-1] - 0.45 * (4 * path[-1] ** 3 - 4 * path[-1]))
    comparison = check(written(path), Surface("(x^2 - 1)^2"), rate=0.45)
    assert comparison.first_difference is None and "rounding alone" in comparison.message


def test_a_spreadsheet_with_decimal_commas():
    text = written(loop(), "Step;w;b;MSE", "%.10g", ";").replace(".", ",")
    assert_draws(check(text), loop(), 1e-8)


@pytest.mark.parametrize(
    "form",
    [
        lambda rows: "\n".join(
            f"step {s:.0f}: w={w:.4f}, b={b:.4f}, loss={j:.4f}" for s, w, b, j in rows
        ),
        lambda rows: (
            "Training\n"
            + "\n".join(f"Epoch [{s + 1:.0f}/60], Loss: {j:.4f}" for s, _, _, j in rows)
        ),
        lambda rows: (
            "\n".join(f"Iteration {r[0]:4.0f} | theta {r[[B, W]]} | J {r[3]}" for r in rows)
            + "\nDone in 3 s"
        ),
        lambda rows: "\n".join(
            f"{r[0]:.0f} {r[1:3]} tensor({r[3]:.4f}, grad_fn=<MseLossBackward0>)" for r in rows
        ),
        lambda rows: "\n".join(f"theta[0] = {b:.3f} theta[1] = {w:.3f}" for _, w, b, _ in rows),
        lambda rows: str(list(rows[:, LOSS])),
        lambda rows: str([tuple(row) for row in rows[:, 1:].tolist()]),
        lambda rows: str(rows[:, 1:]),
        lambda rows: written(rows[:, :3], ",0,1", ["%d", "%s", "%s"]),
        lambda rows: written(rows[:, LOSS], "0", "%s"),
    ],
)
def test_printed_lines_and_nameless_data_frames_are_read(form, tmp_path):
    (path := tmp_path / "out.txt").write_text(form(loop()))
    comparison = check(read_history(path))
    assert_draws(comparison, loop())
    assert len(comparison.experiment.history.rows.array) == 61


def test_losses_from_an_unknown_start_say_what_is_missing():
    comparison = check(written(loop(start=(1, 1))[:, LOSS]))
    assert comparison.first_difference == 0 and "your start" in comparison.message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (written(np.tile(loop(5)[:, 1:], 2)), "6 columns of values for 2 parameters"),
        (written(np.vstack([loop(5), loop(5)]), "step,w,b,loss"), "does not go up on line 8"),
        ("w,b\n1,2\n", "one row"),
        ("step\n1\n2\n", "0 columns"),
        ("step,loss\n0,5\n1e30,4\n", "too many"),
    ],
)
def test_a_file_that_cannot_be_understood_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        check(text)


def test_the_command_line_reports_the_comparison(tmp_path, capsys):
    (path := tmp_path / "mine.csv").write_text(written(loop(rate=0.001, bug="sum")))
    assert main(["run", "--lesson", "four-rates", "--compare", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["comparison"]["cause"] == "sum"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_printout_is_read_in_the_encodings_of_any_console(encoding, tmp_path):
    text = "".join(f"Itération {step}: coût = {8 / 2**step}\n" for step in range(4))
    (path := tmp_path / "log.txt").write_text(text, encoding)
    steps, loss = read_history(path).columns
    assert (steps.name, loss.numbers.tolist()) == ("Itération", [8, 4, 2, 1])
