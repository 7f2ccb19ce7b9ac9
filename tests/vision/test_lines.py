"""What drawn lines say about a table, and where rows begin without them."""

from dataclasses import replace

import pytest
from drawn_tables import draw_table, face
from PIL import Image, ImageDraw, ImageFilter

from tablereason.reading.vision import find_tables
from tablereason.reading.vision.page import survey
from tablereason.reading.vision.straighten import straighten
from tablereason.tables import parse_html

STAFF = [["Name", "Team", "Age"], ["Ann", "Red", "31"], ["Tom", "Blue", "45"]]


def rows_of(image):
    (table,) = find_tables(image)
    return table.to_rows()


def typed(rows, lefts, rules=(), pitch=28, bold=0):
    """Plain lines of text, with a rule below those numbered in `rules`."""
    image = Image.new("RGB", (lefts[-1] + 130, pitch * len(rows) + 30), "white")
    pen = ImageDraw.Draw(image)
    for number, row in enumerate(rows):
        y, font = 25 + pitch * number, face("hebo" if number < bold else "helv")
        for left, text in zip(lefts, row, strict=True):
            pen.text((left, y), text, "black", font, anchor="lm")
        if number in rules:
            pen.line((5, y + pitch // 2, image.width - 5, y + pitch // 2), "black")
    return image


def test_dotted_borders_are_lines():
    assert rows_of(draw_table(STAFF, "dotted", face("helv"))) == STAFF


@pytest.mark.parametrize("size", [18, 27])
def test_the_feet_of_digits_are_no_dotted_line(size):
    rows = [["Item", "Value"], ["Goodwill", "1,620.22"], ["Loans", "22,202.2"]]
    assert not survey(straighten(draw_table(rows, "bare", face("helv", size)))).shapes


@pytest.mark.parametrize("place", [0, 3])
def test_an_empty_outer_column_in_a_grid_is_kept(place):
    rows = [[*row[:place], "", *row[place:]] for row in STAFF]
    assert rows_of(draw_table(rows)) == rows


def test_a_frame_around_a_grid_makes_no_columns():
    image = draw_table(STAFF)
    ImageDraw.Draw(image).rectangle((2, 2, image.width - 3, image.height - 3), outline="black")
    assert rows_of(image) == STAFF


def test_a_lone_line_in_a_roomy_grid_is_a_row():
    rows = [*STAFF, ["Eve", "", ""]]
    assert rows_of(draw_table(rows, padding=(12, 32))) == rows


def test_a_first_record_is_no_header_though_a_cell_reaches_into_it():
    (drawn,) = parse_html(
        "<table><tr><th>Town<th rowspan=2>Hall<th>Seats<tr><td>Oslo<td>480"
        "<tr><td>Bern<td>East<td>615<tr><td>Rome<td>West<td>902</table>"
    )
    assert find_tables(draw_table(drawn))[0].header_rows == 1


def test_underlines_do_not_part_wrapped_lines():
    rows = [["No", "Paper"], ["21", "Merger terms and conditions"], ["22", "Annual accounts"]]
    rows += [["23", "Minutes of the annual session"]]
    image = draw_table(rows, "bare", face("helv"), wrap=17, top=True)
    page = survey(straighten(image))
    for phrase in page.phrases[2:]:
        left, _, right, bottom = page.view.original_box(replace(phrase, bottom=phrase.baseline))
        if right - left > 60:
            ImageDraw.Draw(image).line((left, bottom + 1, right, bottom + 1), "black")
    assert [row[0] for row in rows_of(image)] == ["No", "21", "22", "23"]


def test_rules_around_section_titles_do_not_make_each_section_one_row():
    methods = [[name, "Local", "Open"] for name in ("Alder", "Birch", "Cedar", "Elm", "Fir")]
    rows = [["Method", "Scope", "Licence"], ["Early", "", ""], *methods, ["Late", "", ""], *methods]
    assert len(rows_of(typed(rows, [15, 130, 240], rules={0, 1, 6, 7, 12}, pitch=24))) == len(rows)


def test_figures_below_bold_headings_are_a_row_though_no_rule_parts_them():
    rows = [["", "Readers", "Tablets"], ["Total", "18%", "27%"]]
    rows += [[town, "23", "19"] for town in ("Oslo", "Bern", "Rome", "Lund")]
    assert rows_of(typed(rows, [15, 130, 240], rules={1}, bold=1)) == rows


def test_wide_spaces_in_blurred_typewriting_do_not_part_words():
    rows = [["Ref", "Remark"], ["11", "sent to us by mail"], ["12", "not yet seen at all"]]
    rows += [["13", "a copy is on file"]]
    image = draw_table(rows, "rules", face("cobo"), padding=(20, 3))
    page = survey(straighten(image.filter(ImageFilter.GaussianBlur(1.1))))
    assert not page.is_monospaced
    assert len(page.phrases) == 8


def test_the_loop_of_a_g_is_below_the_baseline():
    page = survey(straighten(draw_table([["Minimal", "ageing"]] * 3, "bare", face("tiro", 30))))
    plain, looped = sorted(page.phrases, key=lambda phrase: phrase.top)[:2]
    assert abs(plain.baseline - looped.baseline) <= 1
