import pytest
from drawn_tables import STYLES, draw_table, face, scanned
from PIL import ImageOps

from tablereason.reading.vision import find_tables
from tablereason.tables import parse_html

SALES = [
    ["Branch", "Units", "Margin"],
    ["Harbour", "1,480", "12.5%"],
    ["Old Town", "878", "(3.0)"],
    ["Riverside", "2,720", "-"],
]
LEVELS = """<table>
<thead><tr><th rowspan=2>Branch<th colspan=2>Orders received<th rowspan=2>Staff
<tr><th>2024<th>2025</thead>
<tr><td>Harbour<td>480<td>615<td>12
<tr><td>Hills<td>878<td>902<td>7
<tr><td>Coast<td>233<td>250<td>9</table>"""
WRAPPED = [
    ["Code", "Meaning", "Days"],
    ["A7", "Goods were damaged on the way to the port", "14"],
    ["B2", "Paid late", "30"],
    ["C5", "The order was changed after it had left", "7"],
]


def only_table(image):
    (table,) = find_tables(image)
    return table


def layout(table):
    return [(c.row, c.col, c.row_span, c.col_span, c.text) for c in table.cells]


@pytest.mark.parametrize("style", STYLES)
def test_every_style_gives_the_rows(style):
    table = only_table(draw_table(SALES, style))
    assert (table.to_rows(), table.header_rows, table.title) == (SALES, 1, None)


@pytest.mark.parametrize(("name", "align"), [("tiro", "right"), ("cobo", "centre")])
def test_other_fonts_and_alignments(name, align):
    assert only_table(draw_table(SALES, "rules", face(name), align)).to_rows() == SALES


@pytest.mark.parametrize("style", ["grid", "booktabs", "dark-header"])
def test_two_header_levels_keep_their_spans(style):
    (drawn,) = parse_html(LEVELS)
    table = only_table(draw_table(drawn, style, align="centre"))
    assert layout(table) == layout(drawn)
    assert table.column_names()[1] == "Orders received / 2024"


@pytest.mark.parametrize(("style", "top"), [("grid", True), ("bare", False), ("booktabs", True)])
def test_wrapped_lines_are_one_cell(style, top):
    assert only_table(draw_table(WRAPPED, style, wrap=22, top=top)).to_rows() == WRAPPED


def test_header_and_first_row_on_one_stripe_are_two_rows():
    rows = [*SALES, ["Hills", "55", "8.1%"], ["Coast", "61", "9.4%"]]
    assert only_table(draw_table(rows, "late-zebra")).to_rows() == rows


@pytest.mark.parametrize(
    "spoil",
    [
        scanned,
        lambda image: scanned(image, angle=-6),
        lambda image: image.rotate(90, expand=True),
        lambda image: image.rotate(180),
        ImageOps.invert,
    ],
    ids=["scanned", "skewed", "sideways", "upside-down", "inverted"],
)
def test_spoilt_pictures(spoil):
    assert only_table(spoil(draw_table(SALES, font=face("helv", 20)))).to_rows() == SALES


@pytest.mark.parametrize("size", [10, 60])
def test_tiny_and_huge_text(size):
    image = draw_table(SALES, font=face("helv", size), padding=(size, size // 3))
    assert only_table(image).to_rows() == SALES


def test_boxes_are_in_the_pixels_of_the_original():
    (drawn,) = parse_html(LEVELS)
    image = draw_table(drawn)
    table = only_table(image.rotate(90, expand=True))
    for cell, original in zip(table.cells, drawn.cells, strict=True):
        left, top, right, bottom = original.bbox
        x, y = (top + bottom) / 2, image.width - (left + right) / 2
        holders = [
            c for c in table.cells if c.bbox[0] < x < c.bbox[2] and c.bbox[1] < y < c.bbox[3]
        ]
        assert holders == [cell]
