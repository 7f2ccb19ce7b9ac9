from datetime import date
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest
from hypothesis import given, settings
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from random_tables import tables, words

from tablereason import Cell, Table, read_tables
from tablereason.errors import InputError, LimitError
from tablereason.reading import open_document
from tablereason.reading.sheets.number_formats import formatter

WORKBOOKS = Path(__file__).parent / "workbooks"


def workbook(cells):
    book = openpyxl.Workbook()
    for reference, value in cells.items():
        book.active[reference] = value
    book.save(buffer := BytesIO())
    return buffer.getvalue()


def archive(parts):
    with ZipFile(buffer := BytesIO(), "w", ZIP_DEFLATED) as file:
        for name, content in parts.items():
            file.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_hidden_sheet_is_read_only_when_it_is_named(suffix, caplog):
    file = WORKBOOKS / f"hidden.{suffix}"
    assert [table.page for table in read_tables(file)] == [1, 3]
    assert "--pages 2" in caplog.text
    assert read_tables(file, 2)[0].to_rows() == [["Name", "Pay"], ["Draft", "1"]]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_one_workbook_saved_by_libreoffice_in_three_formats(suffix):
    document = open_document((WORKBOOKS / f"libreoffice.{suffix}").read_bytes())
    sales, staff = document.tables()
    assert (sales.title, sales.header_rows) == ("Sales by branch", 2)
    assert sales.column_names() == ["Branch", "Revenue / Total", "Revenue / Share", "Opened"]
    assert sales.to_rows()[2:] == [
        ["Köln", "75,606.50", "114.0%", "2021-03-14"],
        ["North  gate\nEast", "(9,271.00)", "-14.0%", "2019-11-02"],
        ["007", "0.00", "0.0%", "TRUE"],
    ]
    assert [cell.exact for cell in sales.grid[3][:2]] == [None, None]
    assert float(sales.grid[3][2].exact) == pytest.approx(-9271 / (75606.5 - 9271) * 100)
    assert staff.to_rows()[1:] == [["Ann", "1", "1"], ["Ann", "1", "1"], ["Bob", "#DIV/0!", "2"]]
    assert (staff.page, staff.cells[0].page, document.label(2)) == (2, 2, "Staff")


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
@pytest.mark.parametrize("kept", [0.1, 0.6])
def test_a_cut_off_workbook(suffix, kept):
    data = (WORKBOOKS / f"libreoffice.{suffix}").read_bytes()
    with pytest.raises(InputError, match="damaged"):
        read_tables(data[: int(kept * len(data))])


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        ("General", 0.1 + 0.2, "0.3"),
        ("0.00", 1234.565, "1234.57"),
        ("0.00", -0.004, "0.00"),
        ("0.0%", 0.125, "12.5%"),
        ("000", 7, "007"),
        ("00000-0000", 123456789, "12345-6789"),
        ("0.00E+00", 1234.565, "1.23E+03"),
        ('0.0,,"M"', -9876543.21, "-9.9M"),
        ("# ?/?", 2.5, "2 1/2"),
        (r"#,##0.00\ [$€-407]", 1234.5, "1,234.50 €"),
        (r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)', -7, "$(7.00)"),
        (r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)', 0, "$-"),
        ('[>=1000]0.0,"k";0', 1234, "1.2k"),
        ("d-mmm-yy", 45000, "15-Mar-23"),
        ("dd.mm.yyyy h:mm AM/PM", 45000.5, "15.03.2023 12:00 PM"),
        ("[h]:mm", 1.75, "42:00"),
    ],
)
def test_numbers_as_displayed(code, value, text):
    assert formatter(code)(value) == text


@pytest.mark.parametrize(
    ("code", "value", "exact"),
    [
        ("0", 1.4, "1.4"),
        ("0;[Red]0", -7, "-7"),
        ('#,##0;(#,##0);"-"', 0, "0"),
        ("0%", 0.1234, "12.34"),
        ("0.00", 1.234, "1.2340"),
        ('0.0,,"M"', 2_000_000, "2"),
        ("dd/mm/yyyy", 44986, "2023-03-01"),
        ("d mmm h:mm", 44986.5, "2023-03-01 12:00:00"),
        ("General", 1.4, None),
        ("$#,##0.00;($#,##0.00)", -1234.5, None),
        ("0.0%", 0.07, None),
        ("yyyy-mm-dd", 44986, None),
        ("[h]:mm", 1.75, None),
        ("00000-0000", 123456789, None),
    ],
)
def test_the_value_behind_the_display(code, value, exact):
    book = openpyxl.Workbook()
    book.active.append(["Name", "Value"])
    book.active.append(["a", value])
    book.active["B2"].number_format = code
    book.save(buffer := BytesIO())
    cell = read_tables(buffer.getvalue())[0].cells[-1]
    assert (cell.exact, type(cell.text)) == (exact, str)


def test_values_that_need_care():
    raised = CellRichText("12", TextBlock(InlineFont(vertAlign="superscript"), "3"))
    cells = {"A1": "a", "B1": "b", "C1": "c", "A2": raised, "B2": "=1+1", "C2": date(2024, 1, 31)}
    assert read_tables(workbook(cells))[0].to_rows()[1] == ["12³", "=1+1", "2024-01-31"]


def test_tables_side_by_side_and_a_far_off_note():
    left = {"A1": "Town", "B1": "Orders", "A2": "Ulm", "B2": 1, "A3": "Bonn", "B3": 2}
    right = {"D1": "Name", "E1": "Age", "D2": "Ann", "E2": 31}
    document = open_document(workbook(left | right | {"XFD1048576": "Last changed in May."}))
    assert [table.to_rows() for table in document.tables()] == [
        [["Town", "Orders"], ["Ulm", "1"], ["Bonn", "2"]],
        [["Name", "Age"], ["Ann", "31"]],
    ]
    assert "Last changed in May." in document.text()


@settings(max_examples=60)
@given(tables(words, min_size=2))
def test_xlsx_round_trip(body):
    # A full first row and column: a sheet does not show rows in which no cell starts.
    cells = [Cell(1, col, f"Name {col}") for col in range(1, body.n_cols + 2)]
    cells += [Cell(row, 1, f"Row {row}") for row in range(2, body.n_rows + 2)]
    cells += [Cell(c.row + 1, c.col + 1, c.text, c.row_span, c.col_span) for c in body.cells]
    cells.sort(key=lambda cell: (cell.row, cell.col))
    table = Table(cells, body.n_rows + 1, body.n_cols + 1, title=body.title)
    table.to_xlsx(buffer := BytesIO())
    (parsed,) = read_tables(buffer.getvalue())
    assert (parsed.cells, parsed.title) == (table.cells, table.title)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (archive({"a.csv": "a,b"}), "archive or a document"),
        (archive({"xl/workbook.bin": "x"}), "XLSB"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password-protected"),
        (
            archive({"mimetype": ".spreadsheet", "META-INF/manifest.xml": "<encryption-data/>"}),
            "password-protected",
        ),
    ],
    ids=["zip", "xlsb", "protected xlsx", "protected ods"],
)
def test_what_is_not_read_is_named(data, cause):
    with pytest.raises(InputError, match=cause):
        read_tables(data)


def test_unpacked_size(monkeypatch):
    monkeypatch.setattr("tablereason.reading.sheets.packages.MAX_UNPACKED_BYTES", 10**6)
    with pytest.raises(LimitError, match="unpacks to more than 1 MB"):
        read_tables(archive({"sheet.xml": " " * 2 * 10**6}))
