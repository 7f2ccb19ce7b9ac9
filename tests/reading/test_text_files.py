import csv
from io import StringIO

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_tables import tables, words

from tablereason import read_tables
from tablereason.errors import InputError, LimitError, SetupError
from tablereason.reading import open_document

ROWS = [["Town", "Orders", "Sales"], ["Köln", "007", "1.885,50"], ["Zürich", "12", "-"]]
CLEAN = "Town;Orders;Sales\nKöln;007;1.885,50\nZürich;12;-\n"
HEADER, FIRST, SECOND = CLEAN.splitlines()


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_tables(path, **options)

    return read


SAME_TABLE = {
    "UTF-8 with a mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "separate accents": CLEAN.replace("ö", "o\u0308"),
    "Windows line ends": CLEAN.replace("\n", "\r\n") + "\x1a",
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(";", "\t"),
    "pipes": CLEAN.replace(";", "|"),
    "spaces": CLEAN.replace(";", " "),
    "lined up": CLEAN.replace(";", "    "),
    "commas and quotes": CLEAN.replace("1.885,50", '"1.885,50" ').replace(";", " , "),
    "declared separator": "sep=:\n" + CLEAN.replace(";", ":"),
    "padded declaration": "SEP=:;;\n" + CLEAN.replace(";", ":"),
    "trailing separators": CLEAN.replace("\n", ";\n") + ";;;\n",
    "title": "Sales, by town;;\n;;\n" + CLEAN,
    "padded details": "Statement;;\nAccount;DE12 34;\nHolder;Ann Lee;\n" + CLEAN,
    "export details": "Account;12345\nDate;2024-01-31\n" + CLEAN,
    "comments": "# Exported: today\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n  \n"),
    "source line": CLEAN + "Source: own count\n",
    "sentence below": CLEAN + "Figures are provisional\n",
    "note with a separator": CLEAN + "\nFigures exclude VAT; see the annex.\n",
    "footer": CLEAN + "\nExported by;Ann Lee\n",
    "database console": CLEAN.replace(";", " | ").replace("\n", "\n-----+-----+-----\n", 1)
    + "(2 rows)\n",
    "saved again by Excel": "\n".join([HEADER, '"Köln;007;""1.885,50"""', SECOND]),
    "strung together": f"\ufeff{HEADER}\n{FIRST}\n\ufeff{HEADER}\n{SECOND}",
    "repeated header": "\n".join([HEADER, FIRST, HEADER, SECOND]),
    "protected zeros": CLEAN.replace("007", '="007"'),
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_csv_as_people_save_it(read, content):
    (table,) = read(content)
    assert (table.to_rows(), table.header_rows) == (ROWS, 1)


HTML_ROWS = ["<tr><td>" + "<td>".join(row) for row in ROWS]
PIPE_ROWS = [f"| {' | '.join(row)} |" for row in ROWS]
MARKUP = {
    "a.html": "<h2>Towns</h2><table>" + "<tr><td><td><td>".join(HTML_ROWS),
    "a.xls": "<html><table><tr><td colspan=3>Towns" + "".join(HTML_ROWS),
    "b.md": "# Towns\n\n<table><caption>Towns</caption>" + "".join(HTML_ROWS),
    "a.md": "# Towns\n\n{}\n|-|-|-|\n{}\n\n{}".format(*PIPE_ROWS),
    "a.txt": r"\begin{tabular}{lll} \multicolumn{3}{c}{Towns} \\"
    + r"\\".join(" & ".join(row) for row in ROWS),
}


@pytest.mark.parametrize("name", MARKUP)
def test_markup_with_a_title_and_blank_rows(read, name):
    (table,) = read(MARKUP[name], name)
    assert (table.to_rows(), table.header_rows, table.title) == (ROWS, 1, "Towns")


@pytest.mark.parametrize(
    ("content", "rows", "header_rows"),
    [
        ("Price\n1,5\n2,75\n", [["Price"], ["1,5"], ["2,75"]], 1),
        ("Name\nAnn Lee\nBob Ray\n", [["Name"], ["Ann Lee"], ["Bob Ray"]], 1),
        ("Ann,31\nBob,45\n", [["Ann", "31"], ["Bob", "45"]], 0),
        ("Town,2023\nUlm,45\n", [["Town", "2023"], ["Ulm", "45"]], 1),
        ("Age,10,20,30\nUlm,4,5,9\n", [["Age", "10", "20", "30"], ["Ulm", "4", "5", "9"]], 1),
        ("Name,Age\nAnn,1\n\nBob,\n", [["Name", "Age"], ["Ann", "1"], ["Bob", ""]], 1),
        ('a\tb\n"5" pipe\t2\n', [["a", "b"], ['"5" pipe', "2"]], 1),
        ("Land,Sum\nPeru,1\nChad,2\nIsle of Man,\n", None, 1),
        ("Item,Sum\nNet sales,1\nTax,2\nOther operating costs,\n", None, 1),
        ("Name,Age\nAnn,n/a\nBob,2\nCy,3\n", None, 1),
        ("Who,Sales,\nName,Q1,Q2\nAnn,1,2\nBob,3,4\n", None, 2),
        ("Name,Mass\n,kg\nAnn,61\nBob,83\n", None, 2),
    ],
)
def test_rows_and_headers(read, content, rows, header_rows):
    (table,) = read(content)
    assert table.to_rows() == (rows or [line.split(",") for line in content.splitlines()])
    assert table.header_rows == header_rows


def test_two_tables_in_one_file(read):
    staff = [["Name", "Age"], ["Ann", "31"], ["Bob", "45"]]
    first, second = read("Name;Age\nAnn;31\nBob;45\n\nTowns\n" + CLEAN)
    assert (first.to_rows(), second.to_rows(), second.title) == (staff, ROWS, "Towns")


def test_notes_stay_in_the_text_of_the_page():
    assert "Source: own count" in open_document(SAME_TABLE["source line"].encode()).text()


@pytest.mark.parametrize(
    ("town", "encoding"),
    [
        ("Köln", "cp1252"),
        ("Köln €", "latin1"),
        ("Köln", "mac_roman"),
        ("Łódź", "windows-1250"),
        ("Омск", "cp1251"),
        ("東京", "shift_jis"),
    ],
)
def test_a_code_page_is_named_and_never_guessed(read, town, encoding):
    text = f"Town;Orders\nLeeds;12\n{town};13\n"
    saved = text.encode(encoding.replace("latin1", "cp1252"))
    with pytest.raises(InputError, match="--encoding cp1252"):
        read(saved)
    for content in (saved, text):  # one option serves a mix of files
        assert read(content, encoding=encoding)[0].grid[2][0].text == town


def test_a_page_that_names_its_own_code_page(read):
    page = '<meta charset="windows-1250"><table><tr><td>Łódź<td>1</table>'
    for encoding in ("cp1250", "utf-8"):  # converters leave the old name in
        assert read(page.encode(encoding), "a.htm")[0].to_rows() == [["Łódź", "1"]]


def test_an_unknown_encoding(read):
    with pytest.raises(SetupError, match="no encoding"):
        read(CLEAN, encoding="russian")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Name,Amount\nAnn,1,234\nBob,55\n", "Row 2 .* has 3 fields, but its header has 2"),
        ('Name,Note\nAnn,"cut off', "cut off .* row 2"),
        ("<!DOCTYPE html><h1>Not found</h1>", "web page without a table"),
        ('[{"a": 1, "b": 2}]', "not in a format"),
        (bytes(range(256)), "not text in UTF-8"),
    ],
)
def test_a_doubtful_csv_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_too_many_cells(read):
    with pytest.raises(LimitError, match="5,000,000 cells"):
        read("a," * 5000 + "\n" + "b,c\n" * 1001)


@given(tables(words, min_size=2), st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-16"]))
def test_delimited_round_trip(table, delimiter, encoding):
    header = [f"Name {col}" for col in "abcde"[: table.n_cols]]
    csv.writer(text := StringIO(), delimiter=delimiter).writerows(
        [header, *csv.reader(StringIO(table.to_csv()))]
    )
    (parsed,) = read_tables(text.getvalue().encode(encoding))
    assert parsed.to_rows() == [header, *table.to_rows()]


@given(tables(min_size=2))
def test_pandas_round_trip(table):
    assert read_tables(table.to_pandas())[0].to_rows() == table.to_rows()


def test_a_frame_keeps_its_index_and_whole_numbers():
    frame = pandas.DataFrame(
        {"Orders": [3, None], "Day": pandas.to_datetime(["2024-01-31", None])},
        index=pandas.Index(["Ulm", "Bonn"], name="Town"),
    )
    assert read_tables(frame)[0].to_rows() == [
        ["Town", "Orders", "Day"],
        ["Ulm", "3", "2024-01-31"],
        ["Bonn", "", ""],
    ]
