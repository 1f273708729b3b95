import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdstudio.data import table as limits
from gdstudio.data.columns import choose
from gdstudio.data.reader import parse_table, read_table, reading_steps
from gdstudio.data.table import Ambiguous, Reading, Table
from gdstudio.errors import InputError

RIDES = [[2.5, 1100], [-5, 21], [8, 28]]
NAMED = {
    "clean": "km,cost\n2.5,1100\n-5,21\n8,28\n",
    "old Mac line ends": "km,cost\r2.5,1100\r-5,21\r8,28",
    "tabs": "km\tcost\r\n2.5\t1100\r\n-5\t21\r\n8\t28\r\n",
    "aligned by tabs": "km\tcost\n2.5\t\t1100\n-5\t21\n8\t\t28\n",
    "aligned by spaces": "Rides in March\n  km  cost\n 2.5  1100 \n  -5    21\n   8    28\n",
    "space after the comma": "km, cost\n2.5, 1100\n-5, 21\n8, 28\n",
    "decimal commas": "km;cost;\n2,5;1.100;\n-5;21;\n8;28;\n",
    "decimal commas and spaces": "km cost\n2,5 1100,0\n-5,0 21,0\n8,0 28,0\n",
    "quoted decimal commas": 'km,cost\n"2,5",1100\n-5,21\n8,28\n',
    "quoted thousands": 'km,cost\n2.5,"1,100"\n-5,21\n8,28\n',
    "spaced thousands": "km;cost\n2,5;1\u202f100\n−5;21\n8;28\n",
    "accounting": "km,cost\n2.5,$1100\n(5),$21\n8,$28\n",
    "units in cells": "km,cost\n2.5 km,1100\n-5 km,21\n8 km,28\n",
    "title and blank rows": "Rides, March 2024\n\nkm,cost\n2.5,1100\n,\n-5,21\n \n8,28\n\n",
    "settings above": "Rider,Ann\nYear,2024\nkm,cost\n2.5,1100\n-5,21\n8,28\n",
    "comments": "# 2024, 3\nkm,cost\n2.5,1100\n# 1,2\n-5,21\n8,28\nSource: my bicycle\n",
    "units row and total": "km,cost\n[km],USD\n2.5,1100\n-5,21\n8,28\nTotal,1149\n",
    "Excel's separator line": "sep=;\nkm;cost\n2.5;1100\n-5;21\n8;28\n",
    "numpy.savetxt": "# km cost\n2.5e+00 1.1e+03\n-5.0e+00 2.1e+01\n8.0e+00 2.8e+01\n",
    "pandas": ",km,cost\n0,2.5,1100\n1,-5,21\n2,8,28\n",
    "R": '"km" "cost"\n"1" 2.5 1100\n"2" -5 21\n"3" 8 28\n',
    "Markdown": "| km | cost |\n|---|---|\n| 2.5 | 1100 |\n| -5 | 21 |\n| 8 | 28 |\n",
    "text with separators": 'note,km,cost\n"a, ""b""\nc",2.5,1100\nd; e,-5,21\nRoom 12,8,28\n',
    "notes in some rows": "km,cost,note\n2.5,1100\n-5,21,wet\n8,28\n",
}


def rows_of(text: str, **choices: object) -> object:
    return choose(parse_table(text, "t.csv", Reading(**choices))).rows.array.tolist()


@pytest.mark.parametrize("text", NAMED.values(), ids=NAMED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    table = parse_table(text, "t.csv")
    data = choose(table)
    assert (data.inputs, data.target, data.skipped_rows) == (("km",), "cost", 0)
    assert data.rows.array.tolist() == RIDES
    assert choose(parse_table(text, "t.csv", table.reading)) == data


@pytest.mark.parametrize(
    "text",
    ["2.5,1100\n-5,21\n8,28", "2,5;1100,0\n-5,0;21,0\n8,0;28,0", "Rides\n2.5 1100\n-5 21\n8 28"],
)
def test_a_file_without_names_keeps_its_first_row(text):
    assert rows_of(text) == RIDES


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("utf-8-sig", "m²"), ("utf-16", "m²"), ("cp1252", "Fläche m²"), ("cp1251", "Расстояние")],
)
def test_names_survive_other_encodings(tmp_path, encoding, name):
    path = tmp_path / "t.csv"
    path.write_bytes(f"{name};cost\n2,5;1100\n-5;21\n8;28\n".encode(encoding))
    assert choose(read_table(path)).inputs == (name,)


@pytest.mark.parametrize(
    ("first", "second", "days"),
    [
        ("2024-02-27", "2024-03-01", 3),  # 2024 is a leap year
        ("2024/2/27", "2024/3/1", 3),
        ("27/02/2024", "01/03/2024", 3),
        ("2/27/24", "3/1/24", 3),
        ("01.02.2024", "01.03.2024", 29),
        ("27-Feb-24", "1-Mar-24", 3),
        ('"Tue, February 27th, 2024"', '"Mar 1, 2024"', 3),
        ("2024-02", "2024-03", 29),
        ("Feb 2024", "Mar 2024", 29),
        ("2/27/2024 12:00 AM", "2/27/2024 6:00 PM", 0.75),
        ("2024-02-27T00:00:00Z", "2024-02-27T08:00:00+02:00", 0.25),
    ],
)
def test_dates_count_days_since_the_earliest(first, second, days):
    assert rows_of(f"day,y\n{second},7\n{first},5\n") == [[days, 7], [0, 5]]


@pytest.mark.parametrize(
    ("text", "field", "words", "outcomes"),
    [
        ("x;y\n1;2\n3;1,100", "decimal", ("Line 3", "1,100"), [[3, 1100], [3, 1.1]]),
        ("x\ty\n1\t980\n3\t1.100", "decimal", ("Line 3", "1.100"), [[3, 1.1], [3, 1100]]),
        ("x,y\n1/1/2024,1\n1/2/2024,2", "date_order", ("Line 3", "1/2/2024"), [[31, 2], [1, 2]]),
        ("1 200,5\n2 300,5", "separator", ("Line 2", "2 300,5"), [[2300, 5], [2, 300.5]]),
        ("2019,2020\n5,7", "header", ("Line 1", "2019"), [[5, 7], [5, 7]]),
        ("x,2020\n5,7", "header", ("Line 1", "2020"), [[5, 7], [5, 7]]),
    ],
)
def test_an_ambiguous_file_gets_a_question_that_each_choice_settles(text, field, words, outcomes):
    with pytest.raises(Ambiguous) as raised:
        parse_table(text, "t.csv")
    error = raised.value
    assert error.field == field
    assert all(word in error.question for word in (*words, "t.csv"))
    assert "--" + field.replace("_", "-") in str(error)
    assert [rows_of(text, **{field: value})[-1] for value, _ in error.choices] == outcomes


def test_average_is_a_total_unless_it_labels_several_rows():
    assert rows_of("who,x,y\nAnn,1,2\nBo,3,4\nAverage,2,3") == [[1, 2], [3, 4]]
    assert rows_of("grade,x,y\naverage,1,2\ngood,3,4\naverage,5,6") == [[1, 2], [3, 4], [5, 6]]


def test_the_header_choice_decides_whether_the_first_row_is_data():
    assert rows_of("1,2\n5,7", header=True) == [[5, 7]]
    assert rows_of("2019,2020\n5,7", header=False) == [[2019, 2020], [5, 7]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "empty"),
        ("x,y\n", "no rows of numbers"),
        ("x,y\n1,2\n3,4\n5,1,100\n7,8\n", "Line 4 .* 3 cells"),
        ("x,y\n1,5,2\n2,5,4\n", "2 names, but line 2 has 3 cells"),
        ('x,y\n1,2\n3,"4\n5,6\n', "Line 3 .* quotation mark"),
        ("1," * 2001, "2,000 columns"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(text, cause):
    with pytest.raises(InputError, match=cause) as raised:
        parse_table(text, "t.csv")
    assert "t.csv" in str(raised.value)


def test_what_is_not_a_readable_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.csv"):
        read_table(tmp_path / "nowhere.csv")
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_ROWS"])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    path = tmp_path / "t.csv"
    path.write_text(NAMED["clean"])
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=r"t\.csv .* limit"):
        read_table(path)


def test_the_preview_shows_cells_as_written_with_their_lines():
    table = parse_table('Title\nx;x;note\n1,50;2;"a\nb"\n\n3;NA;c\n4;5;d\n', "t.csv")
    assert [column.name for column in table.columns] == ["x", "x (2)", "note"]
    assert table.preview(2) == [("1,50", "2", "a b"), ("3", "NA", "c")]
    assert table.lines.tolist() == [3, 6, 7]
    assert table.reading == Reading(separator=";", decimal=",", header=True)


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_oddities_deep_in_a_long_file_are_treated_as_at_the_top(tmp_path, separator):
    rows = [['"a"', str(i), repr(i / 7)] for i in range(20_000)]
    rows[4_000][2] = "NA"
    rows[6_000][0] = "#"
    rows[8_000][0] = "Total"
    rows[10_000][2] = '"1,100.5"'
    rows[12_000][2] = "inf"
    rows[14_000][0] = '"' + "\n" * 2_000 + 'b"'  # longer than a block
    rows[19_000][2] = "?"
    path = tmp_path / "t.csv"
    path.write_text("".join(separator.join(row) + "\n" for row in [["c", "x", "y"], *rows]))
    *progress, table = reading_steps(path)
    assert len(progress) > 10
    assert progress == sorted(progress)
    assert (progress[0], progress[-1]) == (0, 1)
    data = choose(table)
    x = np.delete(np.arange(20_000), [4_000, 6_000, 8_000, 12_000, 19_000])
    assert np.array_equal(data.x[:, 0], x)
    assert np.array_equal(data.y, np.where(x == 10_000, 1100.5, x / 7))
    assert "Skipped 3 rows with a missing value: lines 4002, 12002, 21002." in data.notes


PIECES = [*'0123456789,;. \t"\n\n\n-#/x\0', "NA", "1e999", "2024-01-02", "1/2/24", "Total", "²"]


@given(st.binary() | st.lists(st.sampled_from(PIECES), min_size=8).map("".join).map(str.encode))
def test_any_bytes_give_a_table_or_a_refusal(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(data)
    try:
        table = read_table(path)
        assert isinstance(table, Table)
        assert len(table.preview(10**6)) == len(table.lines)
        choose(table)
    except InputError:
        pass


def test_odd_names_in_utf_8_are_kept_and_an_exported_guard_is_dropped(tmp_path):
    (path := tmp_path / "t.csv").write_text("距離 $x$,'=y\n1,2\n2,4\n", "utf-8")
    assert [column.name for column in read_table(path).columns] == ["距離 $x$", "=y"]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    ("cells", "hours"),
    [
        (["8:30", "23:15"], [8.5, 23.25]),
        (["12:30 AM", "12:45:00 pm"], [0.5, 12.75]),
        (["00:00:04.5", "100:06:00"], [0.00125, 100.1]),
        (["12:30", "25:30"], None),  # minutes and seconds, perhaps
        (["8:30", "late"], None),
    ],
)
def test_a_column_of_times_counts_hours(cells, hours, separator):
    text = f"at|km\n{cells[0]}|3\n{cells[1]}|7".replace("|", separator)
    numbers = parse_table(text, "t.csv").columns[0].numbers
    assert numbers is None if hours is None else numbers.tolist() == pytest.approx(hours)
