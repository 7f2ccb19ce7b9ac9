import pymupdf
import pytest
from PIL import ImageOps
from text_pdfs import text_pdf

from tablereason import read_tables
from tablereason.errors import InputError, LimitError
from tablereason.reading import open_document
from tablereason.reading.drawing import draw_table
from tablereason.reading.pdf.text_layer import is_garbled
from tablereason.tables import Table

HEADER = ["Branch", "Orders", "Revenue", "Margin"]
BODY = [
    ["Harbour", "148", "75,606", "12%"],
    ["Northgate", "878", "9,271", "7%"],
    ["Riverside", "272", "16,455", "31%"],
    ["Hillcrest", "518", "59,915", "9%"],
]
ROWS = [HEADER, *BODY]
PROSE = (
    "Sales grew in every quarter of the year, and the board therefore proposes a higher dividend "
    "than in any of the five years before it."
)
LEFT, WIDTH, HEIGHT = 72, 100, 18


def add_table(page, rows, top=100, ruled=True, right_aligned=False):
    for r, row in enumerate(rows):
        for c, text in enumerate(row):
            x, y = LEFT + c * WIDTH, top + r * HEIGHT
            if ruled:
                page.draw_rect((x, y, x + WIDTH, y + HEIGHT), width=0.5)
            if right_aligned and r and c:
                x += WIDTH - 16 - pymupdf.get_text_length(text, fontsize=10)
            page.insert_text((x + 3, y + 13), text, fontsize=10)


def write(page, text, y, x=LEFT, **style):
    page.insert_text((x, y), text, **{"fontsize": 10, **style})


def rows_of(pdf, **options):
    return [table.to_rows() for table in read_tables(pdf.tobytes(), **options)]


@pytest.fixture
def pdf():
    with pymupdf.open() as pdf:
        yield pdf


@pytest.mark.parametrize("ruled", [True, False])
@pytest.mark.parametrize("right_aligned", [True, False])
def test_a_table_and_its_caption(pdf, ruled, right_aligned):
    write(page := pdf.new_page(), "Table 1: Sales by branch", 90)
    add_table(page, ROWS, ruled=ruled, right_aligned=right_aligned)
    write(page, PROSE, 260, fontsize=8)
    (table,) = read_tables(pdf.tobytes())
    assert (table.to_rows(), table.title) == (ROWS, "Table 1: Sales by branch")


def test_captions_below_their_tables(pdf):
    page = pdf.new_page()
    for number, top in enumerate([100, 225], 1):
        add_table(page, ROWS, top)
        write(page, f"Table {number}: Sales", top + 108)
    assert [t.title for t in read_tables(pdf.tobytes())] == ["Table 1: Sales", "Table 2: Sales"]


def test_accounts_with_dollar_signs_at_the_left_of_their_columns(pdf):
    write(page := pdf.new_page(), f"{PROSE[-60:]} Sales were (in millions):", 95)
    add_table(page, ROWS, ruled=False, right_aligned=True)
    write(page, "Sales in the year ended 31 May", 100 + 6 * HEIGHT + 60)
    for x in (2, 3):
        write(page, "$", 100 + HEIGHT + 13, LEFT + x * WIDTH - 10)
    (table,) = read_tables(pdf.tobytes())
    assert table.to_rows()[1:] == [["Harbour", "148", "$ 75,606", "$ 12%"], *BODY[1:]]
    assert table.title == "Sales were (in millions):"


def test_a_footnote_mark_is_not_another_digit(pdf):
    add_table(page := pdf.new_page(), ROWS)
    right = LEFT + WIDTH + 3 + pymupdf.get_text_length("148", fontsize=10)
    write(page, "2", 100 + HEIGHT + 9, right, fontsize=6)
    assert rows_of(pdf)[0][1][1] == "148²"


def test_merged_cells(pdf):
    add_table(page := pdf.new_page(), [["", "Orders", "Revenue", "Margin"], *BODY])
    page.draw_rect((LEFT + WIDTH, 82, LEFT + 4 * WIDTH, 100), width=0.5)
    page.draw_rect((LEFT, 82, LEFT + WIDTH, 118), width=0.5, fill=(1, 1, 1))
    write(page, "Branch", 104, LEFT + 3)
    write(page, "This year", 95, LEFT + 2.3 * WIDTH)
    (table,) = read_tables(pdf.tobytes())
    assert [(c.text, c.row_span, c.col_span) for c in table.cells[:2]] == [
        ("Branch", 2, 1),
        ("This year", 1, 3),
    ]
    assert table.header_rows == 2


@pytest.mark.parametrize(
    ("second", "above", "expected"),
    [
        ([HEADER, *BODY[2:]], "", [ROWS]),
        (BODY[2:], "", [ROWS]),
        ([HEADER, *BODY[2:]], "Table 1 (continued)", [ROWS]),
        ([HEADER, *BODY[2:]], "Table 2: Last year", [ROWS[:3], [HEADER, *BODY[2:]]]),
        ([HEADER, *BODY[2:]], PROSE, [ROWS[:3], [HEADER, *BODY[2:]]]),
    ],
)
def test_a_table_over_two_pages(pdf, second, above, expected):
    add_table(page := pdf.new_page(), ROWS[:3], top=700)
    write(page, "Annual report, page 1", 810)
    add_table(page := pdf.new_page(), second, top=80)
    write(page, above, 70, fontsize=8)
    tables = read_tables(pdf.tobytes())
    assert [table.to_rows() for table in tables] == expected
    assert (tables[0].page, tables[-1].cells[-1].page) == (1, 2)


def ink_share(image, box):
    histogram = image.crop(box).convert("L").histogram()
    return sum(histogram[:128]) / sum(histogram)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("scanned", [False, True])
def test_boxes_line_up_with_the_picture(pdf, rotation, scanned):
    add_table(page := pdf.new_page(width=560, height=260), ROWS[:4])
    if scanned:
        picture = page.get_pixmap(dpi=150)
        pdf.delete_page(0)
        (page := pdf.new_page(width=560, height=260)).insert_image(page.rect, pixmap=picture)
    page.set_cropbox((20, 30, 540, 240))
    page.set_rotation(rotation)
    document = open_document(pdf.tobytes())
    (table,) = document.tables()
    assert table.to_rows() == ROWS[:4]
    image = document.image()
    ink = ImageOps.invert(image).point(lambda level: 255 * (level > 100)).getbbox()
    assert document.to_pixels(1, table.bbox) == pytest.approx(ink, abs=8)
    left, top, right, bottom = document.pixel_box(table.grid[1][0])
    assert sorted([right - left, bottom - top]) == pytest.approx([37.5, 208], abs=8)
    assert ink_share(image, (left + 6, top + 6, right - 6, bottom - 6)) > 0.02


def test_a_garbled_text_layer_is_read_from_pixels(pdf):
    add_table(page := pdf.new_page(width=560, height=260), ROWS)
    private_use = (
        b"1 begincodespacerange <00> <FF> endcodespacerange "
        b"1 beginbfrange <21> <7E> <E021> endbfrange"
    )
    pdf.update_object(mapping := pdf.get_new_xref(), "<<>>")
    pdf.update_stream(mapping, b"begincmap " + private_use + b" endcmap")
    pdf.xref_set_key(page.get_fonts()[0][0], "ToUnicode", f"{mapping} 0 R")
    data = pdf.tobytes()
    assert "Harbour" not in pymupdf.open(stream=data)[0].get_text()
    document = open_document(data)
    assert [table.to_rows() for table in document.tables()] == [ROWS]
    assert "Harbour" in document.text()


def test_shuffled_letters_are_garbled():
    text = " ".join(f"{word}{end}" for word in PROSE.split() for end in ("ing", "ed", "ers"))
    shifted = "".join(chr(ord(c) + 1) if "a" <= c < "z" else c for c in text)
    assert (is_garbled(text), is_garbled(shifted)) == (False, True)


def test_a_table_pasted_as_a_picture(pdf, tmp_path):
    write(page := pdf.new_page(), PROSE, 60, fontsize=8)
    draw_table(Table.from_rows(ROWS))[0].save(tmp_path / "table.png")
    page.insert_image((72, 100, 400, 260), filename=tmp_path / "table.png")
    assert rows_of(pdf) == [ROWS]


@pytest.mark.parametrize("layer", ["stamp", "invisible"])
def test_a_scan_with_real_text_on_it(pdf, layer):
    add_table(page := pdf.new_page(width=560, height=400), ROWS)
    picture, words = page.get_pixmap(dpi=150), page.get_text("words")
    pdf.delete_page(0)
    (page := pdf.new_page(width=560, height=400)).insert_image(page.rect, pixmap=picture)
    if layer == "stamp":
        write(page, PROSE, 390, 20, fontsize=7)
    for left, _, _, bottom, text, *_ in words if layer == "invisible" else ():
        write(page, text, bottom - 3, left, render_mode=3)
    assert rows_of(pdf) == [ROWS]


def test_values_typed_into_a_form(pdf):
    add_table(page := pdf.new_page(), [*ROWS[:4], [*BODY[3][:3], ""]])
    field = pymupdf.Widget()
    field.field_type, field.field_name, field.field_value = pymupdf.PDF_WIDGET_TYPE_TEXT, "m", "9%"
    field.rect, field.text_fontsize = pymupdf.Rect(375, 174, 470, 189), 10
    page.add_widget(field)
    assert rows_of(pdf) == [ROWS]


def test_prose_in_columns_and_a_chart_are_not_tables(pdf):
    page = pdf.new_page()
    for left in (50, 310):
        assert page.insert_textbox((left, 60, left + 235, 400), PROSE * 8, fontsize=9) > 0
    for index in range(5):
        page.draw_line((90, 450 + 40 * index), (500, 450 + 40 * index), width=0.3)
        write(page, str(80 - 20 * index), 453 + 40 * index, 70)
        page.draw_rect((110 + 80 * index, 580 - 25 * index, 150 + 80 * index, 610), fill=(0, 0, 1))
        write(page, str(2020 + index), 625, 118 + 80 * index)
    document = open_document(pdf.tobytes())
    assert (document.tables(), len(document.figures(1))) == ([], 1)


def test_a_password(pdf, tmp_path, monkeypatch):
    monkeypatch.setenv("TABLEREASON_CACHE_DIR", str(tmp_path))
    add_table(pdf.new_page(), ROWS)
    data = pdf.tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="open", owner_pw="own")
    with pytest.raises(InputError, match="Give its password"):
        read_tables(data)
    with pytest.raises(InputError, match="password is wrong"):
        read_tables(data, password="shut")
    assert read_tables(data, password="open")[0].to_rows() == ROWS
    assert not list(tmp_path.iterdir())


def test_a_cut_off_pdf():
    data = text_pdf([PROSE] * 3)
    with pytest.raises(InputError, match="cut off"):
        read_tables(data[: len(data) * 2 // 3])


def test_page_limits(monkeypatch):
    data = text_pdf([PROSE] * 3)
    with pytest.raises(InputError, match="no page 4"):
        read_tables(data, "2-4")
    monkeypatch.setattr("tablereason.reading.pages.MAX_PAGES", 2)
    with pytest.raises(LimitError, match="more than 2 pages"):
        open_document(data)


def test_a_long_listing_needs_no_layout_model(pdf, monkeypatch):
    monkeypatch.setattr("tablereason.reading.pdf.backend.Pdf.regions", lambda *_: 1 / 0)
    body = [[f"Branch {n}", str(n * 7), f"{n * 1234:,}", f"{n}%"] for n in range(1, 73)]
    for start in (0, 36):
        write(page := pdf.new_page(), "Annual report", 30)
        add_table(page, [HEADER, *body[start : start + 36]], 70, ruled=False, right_aligned=True)
    assert rows_of(pdf) == [[HEADER, *body]]


def test_wrapped_names_and_labels(pdf):
    page = pdf.new_page()
    add_table(page, [["", "", "Odds", ""]], top=88, ruled=False)
    add_table(page, [["Group", "No.", "ratio", "(95% CI)"], ["Men"]], ruled=False)
    add_table(page, [["   Town", "12", "1.1", "(1.0-1.2)"]] * 3, top=136, ruled=False)
    write(page, "   and country", 196, LEFT + 3)
    write(page, "Women", 208, LEFT + 3)
    add_table(page, [["   Town", "15", "1.3", "(1.1-1.5)"]] * 2, top=212, ruled=False)
    for y in (88, 118, 250):
        page.draw_line((LEFT, y), (LEFT + 4 * WIDTH, y))
    ((header, *body),) = rows_of(pdf)
    assert header == ["Group", "No.", "Odds ratio", "(95% CI)"]
    assert [row[0] for row in body[2:6]] == ["Town", "Town and country", "Women", "Town"]


def test_names_and_units_stay_with_their_columns_in_accounts(pdf):
    def line(y, *phrases):
        for text, right in phrases:
            write(page, text, y, right - pymupdf.get_text_length(text, fontsize=8), fontsize=8)

    page = pdf.new_page()
    line(100, ("Year ended June 30,", 440), ("Change", 524))
    page.draw_line((370, 104), (450, 104), width=0.5)
    page.draw_line((455, 104), (565, 104), width=0.5)
    line(114, ("2031", 400), ("2030", 445), ("2031 vs. 2030", 505), ("2030 vs. 2029", 564))
    page.draw_line((370, 118), (565, 118), width=0.5)
    line(128, ("(in thousands)", 498))
    for number, (label, *figures) in enumerate(BODY):
        write(page, label, y := 144 + 14 * number, 40, fontsize=8)
        line(y, *zip([*figures, "5%"], (404, 449, 505, 564), strict=True))
    (table,) = read_tables(pdf.tobytes())
    assert table.to_rows()[1:3] == [
        ["", "2031", "2030", "2031 vs. 2030", "2030 vs. 2029"],
        ["", *["(in thousands)"] * 4],
    ]
