"""`gdstudio map`, as a script would call it."""

import csv
import json

import numpy as np
import pytest

from gdstudio.__main__ import main

RIDES = ["--lesson", "four-rates"]
BOWL = ["--surface", "x^2", "--start", "x=1", "--steps", "10", "--tol", "0"]


def printed(capsys, *arguments):
    assert main(list(arguments)) == 0
    return capsys.readouterr().out


def test_the_grid_is_indexed_by_the_first_axis_and_rates_are_spaced_by_ratio(capsys):
    axes = "--axis", "lr=0.1:1.6:5", "--axis", "start.x=1:3:3"
    report = json.loads(printed(capsys, "map", *BOWL, *axes, "--json"))
    rates, starts = np.array([0.1, 0.2, 0.4, 0.8, 1.6]), np.array([1, 2, 3])
    np.testing.assert_allclose(report["axes"]["lr"], rates)
    np.testing.assert_allclose(report["axes"]["start.x"], starts)
    expected = np.outer((1 - 2 * rates) ** 10, starts) ** 2  # each step multiplies x by 1 − 2·rate
    np.testing.assert_allclose(report["loss"], expected)
    assert report["steps"] == [[10] * 3] * 5
    assert [row[0] == "diverged" for row in report["status"]] == [False] * 4 + [True]


def test_a_pixel_is_what_run_reports_and_overflow_is_null(capsys):
    options = *RIDES, "--json"
    report = json.loads(printed(capsys, "map", *options, "--axis", "lr=0.001:0.1:13"))
    for i in 0, 6, 12:
        rate = repr(report["axes"]["lr"][i])
        (run,) = json.loads(printed(capsys, "run", *options, "--lr", rate))["runs"]
        for key in "status", "loss", "steps", "first_within_1pct":
            assert report[key][i] == pytest.approx(run[key])
    assert report["loss"][12] is None


def test_the_table_names_the_quickest_run(capsys):
    text = printed(capsys, "map", *BOWL, "--axis", "lr=0.125:2:3")
    assert "3 runs: 1 converged, 1 unfinished, 1 diverged." in text
    assert "Quickest: lr 0.5, in 1 step." in text


def test_exports_show_the_given_axes(capsys, tmp_path):
    picture, table = tmp_path / "map.svg", tmp_path / "map.csv"
    axes = "--axis", "start.x=700:900:2", "--axis", "lr=0.25:1:3"
    printed(capsys, "map", *BOWL, *axes, "--export", str(picture), "--export", str(table))
    for words in "start of x", "learning rate", ">800<", "steps to converge":
        assert words in picture.read_text(encoding="utf-8")
    rows = list(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines()))
    assert [float(row["start.x"]) for row in rows] == [700] * 3 + [900] * 3
    assert float(rows[0]["loss"]) == pytest.approx((700 * 0.5**10) ** 2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "--axis once or twice"),
        ("--axis lr=1:2:2 --axis start.w=1:2:2 --axis start.b=1:2:2", "once or twice"),
        ("--axis lr=1:2", "NAME=FROM:TO:COUNT"),
        ("--axis lr=1:2:2 --axis lr=1:2:2", "twice"),
        ("--axis lr=0:1:5", "learning rate must be above 0"),
        ("--axis lr=1:nan:5", "must be a number"),
        ("--axis lr=1:2:0", "count of the axis lr"),
        ("--axis lr=1:2:2.5", "whole number"),
        ("--axis momentum=0:1:5", "no axis 'momentum'"),
        ("--axis start.z=0:1:5", "start.w"),
        ("--optimizer momentum --axis momentum=0:1.5:5", "momentum must be from"),
        ("--axis batch=0:4:5", "batch size"),
        ("--axis lr=1:2:9000 --axis start.w=1:2:9000", "too large"),
        ("--optimizer newton --axis start.w=1:2:900 --axis start.b=1:2:900", "too large"),
        ("--optimizer newton --axis lr=1:2:2", "no axis 'lr'"),
        ("--lr 1 --lr 2 --axis start.w=1:2:2", "one run"),
    ],
)
def test_a_bad_grid_is_refused_in_plain_words(capsys, options, words):
    assert main(["map", *RIDES, *options.split()]) == 2
    assert words in capsys.readouterr().err
