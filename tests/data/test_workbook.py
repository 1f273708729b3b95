from zipfile import ZipFile

import pytest

from gdstudio.data.columns import choose
from gdstudio.data.reader import read_table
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


def test_a_cut_off_workbook_is_refused(workbook):
    path = workbook(Rides=RIDES)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match=r"t\.xlsx .* damaged"):
        read_table(path)
