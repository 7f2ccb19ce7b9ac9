import numpy as np
import pytest
from drawn_tables import draw_table, face
from PIL import Image, ImageDraw, ImageFilter

from tablereason.reading.ocr import read_lines
from tablereason.reading.vision import find_tables

STOCK = [["Item", "Count"], ["Bolts", "120"], ["Nuts", "85"]]
STAFF = [["Name", "Team", "Age"], ["Ann", "Red", "31"], ["Tom", "Blue", "45"]]
PROSE = [
    "The stock was counted at the end of the year,",
    "and the staff were asked to check every shelf",
    "a second time before the books were closed.",
]


def page(*parts):
    """Pictures and lines of text, one below the other."""
    image, y = Image.new("RGB", (520, 620), "white"), 20
    for part in parts:
        if isinstance(part, str):
            ImageDraw.Draw(image).text((30, y), part, "black", face("helv"))
            y += 24
        else:
            image.paste(part, (10, y))
            y += part.height + 20
    return image


def bar_chart():
    image = page("Sales by quarter")
    pen = ImageDraw.Draw(image)
    for step in range(5):
        pen.text((30, 390 - 70 * step), str(25 * step), "black", face("helv"))
        pen.line((70, 400 - 70 * step, 480, 400 - 70 * step), "#cccccc")
    for index, top in enumerate((300, 180, 240, 130)):
        pen.rectangle((100 + 95 * index, top, 155 + 95 * index, 400), "#4472c4")
        pen.text((115 + 95 * index, top - 24), str(400 - top), "black", face("helv"))
        pen.text((115 + 95 * index, 410), f"Q{index + 1}", "black", face("helv"))
    return image


def photograph():
    patches = np.random.default_rng(0).integers(0, 256, (18, 24, 3), np.uint8)
    return Image.fromarray(patches).resize((480, 360)).filter(ImageFilter.DETAIL)


def test_tables_are_found_between_prose_with_their_captions():
    image = page("Table 1. Stock", draw_table(STOCK), *PROSE, "", draw_table(STAFF, "booktabs"))
    found = [(table.title, table.to_rows()) for table in find_tables(image)]
    assert found == [("Table 1. Stock", STOCK), (None, STAFF)]


def test_a_numbered_note_below_a_table_is_not_a_row():
    rows = [["Warehouse", "Count"], ["North harbour", "120"], ["South harbour", "85"]]
    image = page(draw_table(rows, "zebra").crop((0, 0, 300, 135)), "1)     Counted twice in spring")
    assert [table.to_rows() for table in find_tables(image)] == [rows]


def test_a_list_above_a_grid_is_not_part_of_it():
    steps = ("1.     Count the stock", "2.     Check it", "3.     Close the books")
    assert [table.to_rows() for table in find_tables(page(*steps, "", draw_table(STAFF)))] == [
        STAFF
    ]


def test_a_strip_of_the_line_above_is_not_a_row():
    image = page("Table 1. Stock", draw_table(STAFF).crop((0, 19, 220, 150)))
    (table,) = find_tables(image.crop((0, 31, 520, 200)))
    assert table.to_rows() == STAFF


@pytest.mark.parametrize(
    "draw",
    [
        bar_chart,
        photograph,
        page,
        lambda: page(*PROSE),
        lambda: page("1.     Count the stock", "2.     Check it", "3.     Close the books"),
        lambda: Image.new("RGB", (1, 1)),
    ],
    ids=["chart", "photograph", "blank", "prose", "list", "one-pixel"],
)
def test_no_table(draw):
    assert find_tables(draw()) == []


def test_lines_come_in_reading_order():
    assert [line.text for line in read_lines(page(*PROSE))] == PROSE
