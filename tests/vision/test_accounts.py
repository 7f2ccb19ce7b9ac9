"""Financial statements: signs that stand apart, spacer rows, headings off their figures."""

import pytest
from drawn_tables import draw_table, face
from PIL import Image, ImageDraw

from tablereason.reading.vision import find_tables

YEARS = ["", "2023", "2024"]
BODY = [
    ["Sales", "$ 12,039", "$ 17,272"],
    ["Costs", "6,450", "9,876"],
    ["Taxes", "882", "740"],
    ["Profit", "$ 4,707", "$ 6,656"],
]


def statement(rows, gutter=30, pitch=30):
    """Headings are centred, signs flush left and figures flush right. None is a spacer row."""
    image = Image.new("RGB", (560, pitch * len(rows) + 30), "white")
    pen, font = ImageDraw.Draw(image), face("tiro", 18)
    for number, row in enumerate(rows):
        y = 25 + pitch * number
        for column, text in enumerate(row or []):
            left, right = 180 * column + gutter - 10, 180 * column + 170
            sign, _, figure = text.rpartition(" ")
            if column == 0:
                pen.text((10, y), text, "black", font, anchor="lm")
            elif number == 0:
                pen.text(((left + right) / 2, y), text, "black", font, anchor="mm")
                pen.line((left, y + pitch // 2, right, y + pitch // 2), "black")
            else:
                pen.text((left, y), sign, "black", font, anchor="lm")
                pen.text((right, y), figure, "black", font, anchor="rm")
    return image


def rows_of(image):
    (table,) = find_tables(image)
    return table.to_rows()


@pytest.mark.parametrize("gutter", [30, 9])
def test_a_currency_sign_belongs_to_the_amount_on_its_right(gutter):
    assert rows_of(statement([YEARS, *BODY], gutter)) == [YEARS, *BODY]


def test_a_heading_that_ends_before_its_figures_begin_is_theirs():
    rows = [YEARS, ["Shops", "467", "474"], ["Depots", "10", "13"], ["All", "477", "487"]]
    assert rows_of(statement(rows)) == rows


def test_a_rule_above_a_total_does_not_merge_the_labels_beside_it():
    image = statement([YEARS, *BODY], pitch=22)
    ImageDraw.Draw(image).line((200, 101, 530, 101), "black")
    assert rows_of(image) == [YEARS, *BODY]


def test_spacer_rows_do_not_part_a_table():
    spaced = [YEARS, None, None, *BODY, None, None, *BODY[1:]]
    assert rows_of(statement(spaced)) == [row for row in spaced if row]


@pytest.mark.parametrize(
    "rows",
    [
        [["Country", "Symbol", "Rate"], ["Canada", "$", "1.35"], ["Britain", "£", "0.79"]],
        [["Shirt", "Size", "Stock"], ["Plain", "S", "25"], ["Striped", "S", "40"]],
        [["Group", "Cases", "%"], ["Fever", "120", "45.2"], ["Cough", "146", "54.8"]],
    ],
    ids=["currencies", "sizes", "shares"],
)
def test_symbols_in_a_column_of_their_own_stay_there(rows):
    assert rows_of(draw_table(rows, "booktabs", face("helv"))) == rows
