import pytest

from gdstudio.data.columns import choose, default_columns
from gdstudio.data.reader import parse_table
from gdstudio.errors import InputError


def table(text):
    return parse_table(text, "t.csv")


RIDES = table("id,km,wind,minutes,wet\n1,2,?,11,Yes\n2,5,3,21,no\n3,8,calm,28,yes\n4,12,1,42,NA\n")


@pytest.mark.parametrize(
    ("text", "inputs", "target"),
    [
        ("No,a,b,note\n1,5,2,p\n2,7,9,q", ("a",), "b"),
        ("a,b,id\n5,2,1\n7,9,2", ("a",), "b"),
        ("id,b\n1,2\n2,9", ("id",), "b"),
        ("id,a,b\n1,5,2\n3,7,9", ("id", "a"), "b"),
        ("day,a,b\n1,5,2\n2,7,9", ("day", "a"), "b"),
        ("1,5,2\n2,7,9", ("column 2",), "column 3"),
    ],
)
def test_the_last_numbers_are_the_target_and_the_rest_inputs_except_an_index(text, inputs, target):
    assert default_columns(table(text)) == (inputs, target)


def test_columns_are_found_by_exact_name_then_loosely_then_by_number():
    data = choose(table("t,T,Mass,y\n1,2,3,4"), x=["T", " mass ", "1"], y="4")
    assert data.rows.array.tolist() == [[2, 3, 1, 4]]


def test_a_row_is_skipped_only_for_a_column_in_use():
    data = choose(RIDES, x=["km"])
    assert (data.y.tolist(), data.skipped_rows) == ([11, 21, 28, 42], 0)
    assert "Columns not used: id, wind, wet." in data.notes
    data = choose(RIDES)
    assert (data.y.tolist(), data.skipped_rows) == ([21, 42], 2)
    assert data.notes[-2:] == (
        "Skipped 2 rows with a missing value: lines 2, 4.",
        "Could not read wind on line 4; the first has 'calm'.",
    )


def test_a_short_row_between_spaces_is_skipped_rather_than_shifted():
    data = choose(table("a b c\n1 2 3\n4 6\n7 8 9"), x=["a"], y="b")
    assert (data.y.tolist(), data.skipped_rows) == ([2, 8], 1)


@pytest.mark.parametrize(
    ("where", "minutes"),
    [
        ([("wet", "yes")], [11, 28]),
        ([("id", "2.0")], [21]),
        ([("id", "1"), ("id", "2")], [11, 21]),
        ([("id", "1"), ("id", "2"), ("wet", "no")], [21]),
    ],
)
def test_where_keeps_the_matching_rows(where, minutes):
    data = choose(RIDES, x=["km"], where=where)
    assert (data.y.tolist(), data.skipped_rows) == (minutes, 0)


def test_the_label_that_sorts_last_is_class_one():
    data = choose(RIDES, x=["km"], classes=True)
    assert (data.classes, data.y.tolist(), data.skipped_rows) == (("no", "Yes"), [1, 0, 1], 1)
    data = choose(table("x,y\n1,10\n2,9\n3,9.0"), classes=True)
    assert (data.classes, data.y.tolist()) == (("9", "10"), [1, 0, 0])


def test_held_out_rows_share_columns_labels_and_day_zero():
    train = choose(table("day,y\n2024-03-01,a\n2024-03-05,b"), classes=True)
    held_out = choose(table("Y,day\nb,2024-02-28\nb,2024-03-11"), like=train)
    assert held_out.rows.array.tolist() == [[-2, 1], [10, 1]]
    with pytest.raises(InputError, match="classes a and b"):
        choose(table("day,y\n2024-03-01,c"), like=train)
    with pytest.raises(InputError, match="dates"):
        choose(table("day,y\n5,a"), like=train)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"x": ["miles"]}, "no column 'miles'.* minutes"),
        ({"x": ["0"]}, "no column '0'"),
        ({"y": "wet"}, "text.* line 2 has 'Yes'"),
        ({"x": ["km"], "y": "km"}, "only once"),
        ({"where": [("wet", "damp")]}, "damp.* Yes, no"),
        ({"where": [("id", "1")]}, "No row"),
        ({"y": "minutes", "classes": True}, "two classes"),
    ],
)
def test_a_choice_that_cannot_work_is_refused_with_its_cause(choices, cause):
    with pytest.raises(InputError, match=cause) as raised:
        choose(RIDES, **choices)
    assert "t.csv" in str(raised.value)
