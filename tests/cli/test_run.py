import json
import os
import subprocess
import sys

import numpy as np
import pytest

from gdstudio.__main__ import main

RIDES = "km,minutes\n2,11\n5,21\n8,28\n12,42\n"
RAW = "--data rides.csv --no-standardize "


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rides.csv").write_text(RIDES)


@pytest.fixture
def run(capsys):
    def call(options):
        assert main(["run", *options.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return call


def test_the_best_line_and_the_curvature_are_reported(run):
    report = run(RAW)
    assert report["optimum"]["params"] == pytest.approx({"w": 222 / 73, "b": 363 / 73})
    assert report["curvature"]["eigenvalues"] == pytest.approx(
        [0.45608308531711517, 120.04391691468288]
    )
    assert report["curvature"]["max_stable_lr"] == pytest.approx(2 / 120.04391691468288)


@pytest.mark.parametrize("options", ["rides.csv", RAW, "rides.csv --model a*km+c --lr auto"])
def test_the_defaults_end_at_the_answer_in_the_datas_units(run, options):
    (result,) = run(options)["runs"]
    assert list(result["params"].values()) == pytest.approx([222 / 73, 363 / 73], rel=1e-6)
    assert result["status"] == "converged"


def test_an_automatic_rate_is_no_reason_to_leave_levenberg_marquardt(run):
    rates = ["auto", "0.01"]
    used = [run(f"rides.csv --model a*km+c --lr {lr}")["runs"][0]["optimizer"] for lr in rates]
    assert used == ["levenberg-marquardt", "gd"]


@pytest.mark.parametrize("optimizer", ["gd", "adam"])
@pytest.mark.parametrize(("unit", "offset"), [(1e-6, 1e-5), (1e5, 1e6)])
def test_a_network_learns_a_target_in_any_units(run, tmp_path, optimizer, unit, offset):
    x = np.linspace(0, 6, 30)
    y = offset + unit * np.sin(x)
    np.savetxt(tmp_path / "wave.csv", np.column_stack([x, y]))
    (result,) = run(f"wave.csv --model net:8,8 --optimizer {optimizer} --steps 3000")["runs"]
    assert result["loss"] < 0.05 * y.var()


def test_an_l1_penalty_ends_near_its_soft_threshold(run, tmp_path):
    (tmp_path / "t.csv").write_text("p,q,y\n1,1,3.1\n1,-1,2.9\n-1,1,-2.9\n-1,-1,-3.1\n")
    (result,) = run("t.csv --l1 1")["runs"]  # unpenalized 3 and 0.1, each shrunk by a half
    assert list(result["params"].values()) == pytest.approx([2.5, 0, 0], abs=2e-3)


def test_on_a_large_problem_repairs_wait_to_be_asked_for(run, tmp_path, capsys):
    x = np.random.default_rng(0).logistic(size=(60_000, 2))
    np.savetxt(tmp_path / "large.csv", np.column_stack([x[:, 0], x.sum(axis=1) > 0]), "%.3f")
    options = "large.csv --model logistic --lr 1e-4 --steps 20"
    assert main(["run", *options.split()]) == 0
    assert "Try: --fix" in capsys.readouterr().out
    (result,) = run(options + " --fix")["runs"]
    assert result["params"] == pytest.approx({"w": 1, "b": 0}, abs=0.03)


def test_repeated_options_give_a_run_for_each_combination(run):
    runs = run(RAW + "--lr 0.001 --lr 0.01 --batch 2 --batch 3 --steps 5")["runs"]
    assert [r["name"] for r in runs] == [
        f"rate {r}, batch {b}" for r in (0.001, 0.01) for b in (2, 3)
    ]


def test_options_override_a_lesson(run):
    assert [r["steps"] for r in run("--lesson four-rates --steps 7")["runs"]] == [7] * 4
    (only,) = run("--lesson four-rates --lr 0.016")["runs"]
    assert only["first_within_1pct"] == 450


def test_an_overflow_is_null_and_still_a_result(run):
    (result,) = run(RAW + "--lr 1 --history")["runs"]
    assert (result["status"], result["loss"], result["history"]["loss"][0]) == (
        "diverged",
        None,
        777.5,
    )
    assert len(result["history"]["params"]["w"]) == result["steps"] + 1


def test_held_out_errors_are_in_the_datas_units(run, tmp_path):
    (tmp_path / "test.csv").write_text("minutes,km\n10,0\n100,30\n")
    errors = [10 - 363 / 73, 100 - 30 * 222 / 73 - 363 / 73]
    held = run("--data rides.csv --test test.csv")["runs"][0]["holdout"]
    assert (held["max_abs_error"], held["mean_abs_error"]) == pytest.approx(
        (max(errors), sum(errors) / 2)
    )


def test_a_saved_experiment_gives_the_same_numbers_without_its_data_file(run, tmp_path):
    first = run(
        "rides.csv --batch 3 --optimizer adam --start w=-9:9 --seed 4 --steps 50 --save a.gdstudio"
    )
    (tmp_path / "rides.csv").unlink()
    assert run("a.gdstudio") == first


def test_a_value_may_start_with_a_minus_sign(run):
    assert run("--surface -x^2+y --start x=3,y=2 --steps 0")["runs"][0]["start_loss"] == -7


def test_the_table_says_how_the_data_was_used(capsys):
    assert main(["run", "rides.csv"]) == 0
    text = capsys.readouterr().out
    assert "standardized" in text
    assert "w = 3.0411 ± 0.16, b = 4.9726 ± 1.2" in text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "--data"),
        ("--data nowhere.csv", "nowhere.csv"),
        ("--lesson nine", "four-rates"),
        (RAW + "--lr -1", "learning rate"),
        (RAW + "--lr nan", "learning rate"),
        (RAW + "--lr w=0.1", "rate of b"),
        (RAW + "--steps 1e12", "steps"),
        (RAW + "--steps 2.5", "whole number"),
        (RAW + "--batch 0", "batch"),
        (RAW + "--start q=1", "'q'"),
        (RAW + "--set beta1=0.5", "beta1"),
        (RAW + "--optimizer adam --set beta1=2", "beta1"),
        (RAW + "--optimizer newton --lr 1", "no learning rate"),
        (RAW + "--freeze", "tolerance"),
        (RAW + "--export no/such/plot.png", "no/such"),
        (RAW + "--export plot.bmp", ".png"),
        (RAW + "--export rides.csv", "file being read"),
        (RAW + "--export a.png --figure holdout", "held-out"),
        (RAW + "--save rides.csv", ".gdstudio"),
        (RAW + "--unknown", "--unknown"),
        ("--surface rosenbrok", "rosenbrock"),
        ("--surface bowl --batch 3", "batch"),
        ("--surface bowl --loss mae", "--loss"),
    ],
)
def test_bad_input_gets_one_message_and_touches_no_file(options, words, capsys, tmp_path):
    assert main(["run", *options.split()]) == 2
    said = capsys.readouterr()
    assert words in said.err
    assert (said.out, said.err.count("\n")) == ("", 1)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("rides.csv", RIDES)]


def test_the_command_line_needs_neither_qt_nor_matplotlib():
    code = (
        "import sys; from gdstudio.__main__ import main; main(['run', '--lesson', "
        "'four-rates']); sys.exit('PySide6' in sys.modules or 'matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_window_points_to_the_command_line(monkeypatch, capsys):
    for name in {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & os.environ.keys():
        monkeypatch.delenv(name)
    assert main([]) == 2
    assert "gdstudio run" in capsys.readouterr().err


def test_a_repair_that_adds_steps_does_not_claim_to_be_done_in_fewer(run):
    (result,) = run("--surface x^4+y^4")["runs"]  # its loss is low long before x and y are
    label = result["findings"][0]["repairs"][0]
    assert int(label.split()[-2].replace(",", "")) > result["steps"]
