import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdstudio.data.reader import read_table
from gdstudio.export.tables import write_csv
from gdstudio.work import complete


def cells(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def test_the_steps_read_back_with_every_digit(rides, write):
    scene = rides(("slow; careful", 'wild, "very"'))
    columns = {column.name: column for column in read_table(write("a.csv", scene)).columns}
    runs = [result.trajectory for result in scene.study.results]
    assert list(columns["run"].cells()) == ["slow; careful"] * 101 + ['wild, "very"'] * 101
    assert columns["loss"].numbers.tolist() == [loss for run in runs for loss in run.loss]
    assert columns["w"].numbers[:2] == pytest.approx([0, 0.001 * 427.5])


@settings(max_examples=30)
@given(st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1))
def test_any_numbers_read_back_exactly(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    complete(write_csv(path, iter([("m²", "距離"), *rows])))
    table = read_table(path)
    assert [column.name for column in table.columns] == ["m²", "距離"]
    assert list(zip(*(column.numbers for column in table.columns), strict=True)) == rows


def test_no_name_becomes_a_formula(rides, write):
    names = ("=1+1", "+A1", "-A1", "@SUM(1)", " =x", "\t=x")
    scene = rides((*names, "-1", "$a_<b"), ("=x", "@y"), steps=0)
    expected = [*(f"'{name}" for name in names), "-1", "$a_<b"]
    assert [row[0] for row in cells(write("a.csv", scene))[1:]] == expected
    assert cells(write("b.csv", scene, "epochs"))[0][1:] == expected
    assert cells(write("c.csv", scene, "data"))[:2] == [["'=x", "'@y"], ["2.0", "11.0"]]


def test_an_overflow_does_not_become_a_formula(tmp_path):
    complete(write_csv(tmp_path / "a.csv", iter([("a", "b", "c"), (-np.inf, np.inf, -1e-9)])))
    assert cells(tmp_path / "a.csv")[1] == ["'-inf", "inf", "-1e-09"]


def test_a_spreadsheet_is_told_of_names_beyond_ascii(rides, write):
    assert write("a.csv", rides(("é",))).read_bytes().startswith(b"\xef\xbb\xbfrun,")
    assert write("a.csv", rides()).read_bytes().startswith(b"run,")
