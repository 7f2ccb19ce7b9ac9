import csv
import json
import pickle
import re
from io import BytesIO, StringIO

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_tables import AWKWARD, tables

from tablereason import read_tables
from tablereason.errors import LimitError
from tablereason.tables import Cell, Table, parse_html, parse_latex, parse_markdown
from tablereason.tables.layout import tidy
from tablereason.tables.spreadsheets import without_formula_guard

PEOPLE = [["Name", "Age"], ["Ann", "31"]]


def rows_of(parsed):
    return [table.to_rows() for table in parsed]


@given(tables())
def test_html_round_trip(table):
    (parsed,) = parse_html(table.to_html())
    assert (parsed.cells, parsed.title) == (table.cells, table.title)


@given(tables())
def test_latex_round_trip(table):
    (parsed,) = parse_latex(table.to_latex())
    assert (parsed.cells, parsed.title) == (table.cells, table.title)


@given(tables())
def test_markdown_round_trip(table):
    (parsed,) = parse_markdown(table.to_markdown())
    assert (parsed.to_rows(), parsed.title) == (table.to_rows(), table.title)


@given(tables())
def test_csv_round_trip(table):
    rows = list(csv.reader(StringIO(table.to_csv())))
    assert not any(text.startswith(("=", "@")) for row in rows for text in row)
    assert [[without_formula_guard(text) for text in row] for row in rows] == table.to_rows()


@given(tables())
def test_json_round_trip(table):
    table.bbox = table.cells[0].bbox = (1, 2.5, 3, 4)
    assert Table.from_dict(json.loads(json.dumps(table.to_dict()))) == table


MARKUP = [
    *["<table>", "<tr>", "<td rowspan=3>", "<td colspan=2>", "</table>", "|---|", "| a |\n"],
    *[r"\begin{tabular}{ll}", r"\multirow{2}{*}", r"\multirow{-2}{*}", r"\multicolumn{2}{c}"],
    *[r"\frac", r"\href", r"\sqrt", r"\end{tabular}", r"\caption"],
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(AWKWARD + MARKUP * 3), max_size=30).map("".join))
def test_any_text_gives_full_grids(text):
    for table in parse_html(text) + parse_markdown(text) + parse_latex(text):
        assert sum(c.row_span * c.col_span for c in table.cells) == table.n_rows * table.n_cols
        assert all(cell is not None for row in table.grid for cell in row)


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (parse_html, "Sure:\n```html\n<TABLE><tr><th>Name<th>Age<tr><td><b>Ann</b><td>31"),
        (parse_html, "<tr><td>Name</td><td>Age</td></tr><tr><td>Ann</td><td>31</td></tr>"),
        (
            parse_html,
            "<table><tr><td><table><tfoot><tr><td>Ann<td><i style='display: none'>0</i>31</tfoot>"
            "<tr><td>Name<script>x</script><td>Age</table></table>",
        ),
        (parse_markdown, "Sure:\n```\nName | Age\n:-- | --:\n**Ann** | `31`\n```\nThis | that."),
        (parse_markdown, "| Name | Age |\n| Ann | 31"),
        (parse_latex, "```\n\\begin{tabular}{|l|p{2cm}|}\\hline Name & Age\\\\[2pt] Ann & 31\n```"),
        (
            parse_latex,
            "\\begin{tabularx}{\\textwidth}{@{}lX@{}}\\toprule \\rowcolor{gray}\\textbf{Name} & Age"
            " \\\\ % a & b\n\\cmidrule(lr){1-2}\n% Bob & 2 \\\\\nAnn & $31$ \\\\ \\bottomrule",
        ),
    ],
)
def test_loosely_written_tables(parse, text):
    assert rows_of(parse(text)) == [PEOPLE]


@pytest.mark.parametrize("parse", [parse_html, parse_markdown, parse_latex])
@pytest.mark.parametrize("text", ["", "There is no table, a | b & c."])
def test_prose_has_no_tables(parse, text):
    assert parse(text) == []


def test_latex_keeps_bare_dollars_and_percent_signs():
    text = "\\begin{tabular}{lll} $2 to $5 & 53% & % \\\\\n $\\pm$1 & \\$3 & (in %) \\\\"
    assert rows_of(parse_latex(text)) == [[["$2 to $5", "53%", "%"], ["±1", "$3", "(in %)"]]]


@pytest.mark.parametrize(
    "body",
    [
        r"\multirow{2}{*}{A} & 1 \\ & 2",
        r"\multirow{2}{*}{A} & 1 \\ 2",
        r"& 1 \\ \multirow{-2}{*}{A} & 2",
    ],
)
def test_latex_multirow(body):
    (table,) = parse_latex(r"\begin{tabular}{ll}" + body)
    assert table.cells == [Cell(1, 1, "A", row_span=2), Cell(1, 2, "1"), Cell(2, 2, "2")]


def test_absurd_spans_end_at_the_edge():
    html = "<table><tr><td colspan=99999999999>T<tr><td rowspan=99999999>a<td>b<tr><td>c"
    assert rows_of(parse_html(html)) == [[["T", "T"], ["a", "b"], ["a", "c"]]]


def test_a_short_text_cannot_become_millions_of_cells():
    with pytest.raises(LimitError):
        parse_html("<table><tr>" + "<td colspan=1000>x" * 500 + "<tr><td>y" * 500)


def test_formulas_stay_text_and_numbers_stay_bare():
    texts = ["=1+1", "@SUM(A1)", "-2+3", "-36.50", "-", "+9%", "007", "#N/A"]
    table = Table.from_rows([texts])
    assert table.to_csv() == "'=1+1,'@SUM(A1),'-2+3,-36.50,-,+9%,007,#N/A\n"
    table.to_xlsx(buffer := BytesIO())
    (row,) = openpyxl.load_workbook(buffer).active.rows
    assert [(cell.value, cell.data_type) for cell in row] == [(text, "s") for text in texts]


def exported(*texts):
    """The cells below a header, as Excel stores them and as it shows them."""
    Table.from_rows([["2024"], *([text] for text in texts)]).to_xlsx(buffer := BytesIO())
    header, *values = (cell.value for (cell,) in openpyxl.load_workbook(buffer).active.rows)
    assert header == "2024"
    return values, [cell.text for cell in read_tables(buffer.getvalue())[0].cells[1:]]


FIGURES = {"12": 12, "1,234.50": 1234.5, "(12)": -12, "$(1,200)": -1200, "−0.50": -0.5, ".5": 0.5}
FIGURES |= {"+9.1%": 0.091, "(3)%": -0.03, "12 000 €": 12000, "1,23,456": 123456, "7³": 7}


def test_figures_become_numbers_that_show_as_written():
    assert exported(*FIGURES, "n/a") == ([*FIGURES.values(), "n/a"], [*FIGURES, "n/a"])
    assert exported("1.885,50", "2.100", "7")[0] == [1885.5, 2100, 7]


@pytest.mark.parametrize("odd", ["007", "4006381333931", "1.2.3", "0.1234567890123456", "1,5"])
def test_a_column_is_never_half_numbers(odd):
    assert exported("12.5", "3.5", odd)[0] == ["12.5", "3.5", odd]


@given(st.lists(st.text("0123456789.,-()%$ ", min_size=1).map(tidy).filter(bool), min_size=1))
def test_any_figure_shows_its_digits(texts):
    for text, shown in zip(texts, exported(*texts)[1], strict=True):
        assert re.sub("[.,]", "", shown) == re.sub("[.,]", "", text)


def test_a_workbooks_stored_value_survives_an_export():
    table = Table([Cell(1, 1, "Share"), Cell(2, 1, "12%", exact="12.4")], 2, 1)
    table.to_xlsx(buffer := BytesIO())
    assert read_tables(buffer.getvalue())[0].cells == table.cells


@pytest.mark.parametrize("head", ["<thead>{}</thead>", "{}"])
def test_a_section_row_is_no_header(head):
    body = "<tbody><tr><th colspan=2>Men<tr><th>Young<td>5"
    (table,) = parse_html(f"<table>{head.format('<tr><th>Age<th>Rate')}{body}")
    assert table.column_names() == ["Age", "Rate"]


def test_header_levels():
    (table,) = parse_html(
        "<table><tr><td rowspan=2>Club<td colspan=2>Cup<tr><td>Apps<td>Goals<tr><td>A<td>007<td>1"
    )
    assert table.column_names() == ["Club", "Cup / Apps", "Cup / Goals"]
    assert table.to_pandas()["Cup", "Apps"].tolist() == ["007"]


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (parse_html, "<table><tr><td>12<sup><a>34</a></sup><td>1<sup>st</sup>"),
        (parse_markdown, "| 12<sup>34</sup> | 1<sup>st</sup> |\n|-|-|"),
        (parse_latex, r"\begin{tabular}{ll} 12\textsuperscript{34} & 1\textsuperscript{st}"),
        (parse_latex, r"\begin{tabular}{ll} 12$^{34}$ & 1st"),
        (parse_latex, r"\begin{tabular}{ll} $12^{34}$ & 1st"),
    ],
)
def test_a_superscript_is_not_more_digits(parse, text):
    assert rows_of(parse(text)) == [[["12³⁴", "1st"]]]


@given(tables())
def test_pickle_round_trip(table):
    assert pickle.loads(pickle.dumps(table)) == table
