from zipfile import ZipFile

import pytest
from numpy.testing import assert_allclose

from gdstudio.data.columns import choose
from gdstudio.data.reader import parse_table, read_table
from gdstudio.data.table import Ambiguous, Reading
from gdstudio.errors import InputError

RIDES = [[], ["km", "cost"], [1.234, 980], [None, 5], [2, "1,100.5"]]


def cell(place, value):
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
    return "" if value is None else f'<c r="{place}"><v>{value}</v></c>'


@pytest.fixture
def workbook(tmp_path):
    """Writes the least that makes an .xlsx file, with each table starting in column B."""

    def write(**sheets):
        path = tmp_path / "t.xlsx"
        kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        names = links = ""
        with ZipFile(path, "w") as book:
            for n, (name, rows) in enumerate(sheets.items(), 1):
                names += f'<sheet name="{name}" sheetId="{n}" r:id="s{n}"/>'
                links += (
                    f'<Relationship Id="s{n}" Type="{kind}/worksheet" Target="worksheets/{n}.xml"/>'
                )
                data = "".join(
                    f'<row r="{r}">{"".join(map(cell, (f"B{r}", f"C{r}"), row))}</row>'
                    for r, row in enumerate(rows, 1)
                )
                sheet = f"<worksheet><sheetData>{data}</sheetData></worksheet>"
                book.writestr(f"xl/worksheets/{n}.xml", sheet)
            root = f'<Relationship Id="w" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
            book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
            book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
            index = f'<workbook xmlns:r="{kind}"><sheets>{names}</sheets></workbook>'
            book.writestr("xl/workbook.xml", index)
        return path

    return write


def test_the_one_sheet_with_numbers_is_read_with_its_row_numbers(workbook):
    table = read_table(workbook(About=[["My rides"]], Rides=RIDES, Spare=[]))
    assert (table.sheets, table.reading.sheet) == (("About", "Rides", "Spare"), "Rides")
    assert table.lines.tolist() == [3, 4, 5]
    data = choose(table)
    assert (data.inputs, data.target, data.skipped_rows) == (("km",), "cost", 1)
    assert data.rows.array.tolist() == [[1.234, 980], [2, 1100.5]]


def test_stored_numbers_keep_their_value_beside_text_with_decimal_commas(workbook):
    path = workbook(Rides=[["km", "cost"], [1.234, "2,5"], [2, "3,5"]])
    for reading in Reading(), Reading(decimal=","):
        assert choose(read_table(path, reading)).rows.array.tolist() == [[1.234, 2.5], [2, 3.5]]


def test_several_sheets_with_numbers_get_a_question(workbook):
    path = workbook(March=RIDES, April=[[1, 2], [3, 4]])
    with pytest.raises(Ambiguous, match="--sheet") as raised:
        read_table(path)
    assert [value for value, _ in raised.value.choices] == ["March", "April"]
    assert choose(read_table(path, Reading(sheet="april"))).y.tolist() == [2, 4]
    with pytest.raises(InputError, match="March, April"):
        read_table(path, Reading(sheet="May"))


def test_an_ods_sheet_gives_the_numbers_of_its_csv(tmp_path):
    rows = [
        ("1.234", "2024-02-27", "PT08H30M00S", "PT23H15M00S"),
        ("2", "2024-03-01", "PT00H00M00S", "PT25H30M36S"),
    ]
    kinds = ("float", "value"), ("date", "date-value"), *[("time", "time-value")] * 2
    sheet = "".join(
        "<table:table-row>"
        + "".join(
            f'<table:table-cell office:value-type="{kind}" office:{key}="{value}"/>'
            for (kind, key), value in zip(kinds, row, strict=True)
        )
        + "</table:table-row>"
        for row in rows
    )
    with ZipFile(path := tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="A">{sheet}</table:table>')
    text = "1.234,2024-02-27,08:30:00,23:15:00\n2,2024-03-01,00:00:00,25:30:36"
    for table in read_table(path), parse_table(text, "t.csv"):
        assert_allclose(choose(table).rows.array, [[1.234, 0, 8.5, 23.25], [2, 3, 0, 25.51]])


def test_a_cut_off_xlsb_is_refused(tmp_path):
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
    root = f'<Relationship Id="w" Type="{kind}" Target="xl/workbook.bin"/>'
    with ZipFile(path := tmp_path / "t.xlsb", "w") as book:
        book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        book.writestr("xl/_rels/workbook.bin.rels", "<Relationships/>")
        book.writestr("xl/workbook.bin", b"\x83")
    with pytest.raises(InputError, match="damaged"):
        read_table(path)


def test_a_cut_off_workbook_is_refused(workbook):
    path = workbook(Rides=RIDES)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match=r"t\.xlsx .* damaged"):
        read_table(path)
