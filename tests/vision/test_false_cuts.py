"""Spaces, marks and lines that are easily taken for the table's structure, or for dirt."""

from drawn_tables import draw_table, face
from PIL import Image, ImageChops, ImageDraw

from tablereason.reading.vision import find_tables
from tablereason.reading.vision.page import survey
from tablereason.reading.vision.straighten import straighten
from tablereason.tables import parse_html
from tablereason.tables.table import Table


def rows_of(image):
    (table,) = find_tables(image)
    return table.to_rows()


def count_phrases(image):
    return len(survey(straighten(image)).phrases)


def blank(*size):
    image = Image.new("RGB", size, "white")
    return image, ImageDraw.Draw(image)


def test_justified_text_in_a_ruled_cell_is_one_cell():
    image, pen = blank(560, 230)
    font = face("tiro", 20)
    for x in (10, 270, 550):
        pen.line((x, 10, x, 220), "black")
    for y in (10, 70, 130, 220):
        pen.line((10, y, 550, y), "black")
    cells = [
        (20, 16, ["Measure"]),
        (280, 16, ["Shops open all weekend", "long"]),
        (20, 76, ["Number of towns with", "a market"]),
        (280, 76, ["21"]),
        (20, 136, ["Share of harbour towns", "where one or more ships", "called"]),
        (280, 136, ["11"]),
    ]
    for left, top, lines in cells:
        for number, line in enumerate(lines):
            x, words = left, line.split()
            is_last = number == len(lines) - 1
            space = 5 if is_last else (240 - sum(map(font.getlength, words))) / (len(words) - 1)
            for word in words:
                pen.text((x, top + 24 * number), word, "black", font)
                x += font.getlength(word) + space
    texts = [" ".join(lines) for _, _, lines in cells]
    assert rows_of(image) == [texts[:2], texts[2:4], texts[4:]]


def test_even_columns_between_two_lines_are_not_justified_text():
    rows = [
        ["Site", "Mon", "Tue", "Wed"],
        ["North", "120", "340", "560"],
        ["South", "781", "902", "113"],
    ]
    image = draw_table(rows, "booktabs", face("helv"), padding=(12, 2))
    ImageDraw.Draw(image).line((90, 20, 90, image.height - 20), "black")
    assert rows_of(image) == rows


def test_small_rows_that_differ_by_a_pixel_are_not_wrapped_lines():
    names = ["Name", "Anna", "Boris", "Clara", "David", "Edith", "Frank", "Hanna", "Karl"]
    towns = ["Town", "Oslo", "Bern", "Rome", "Lund", "Bonn", "Graz", "Bath", "Cork"]
    image, pen = blank(480, 520)
    pen.line((0, 62, 480, 62), "black", 4)
    for y, name, town in zip((4, 20, 32, 44, 57, 69, 82, 94, 107), names, towns, strict=True):
        pen.text((20, 4 * y), name, "black", face("helv", 31))
        pen.text((260, 4 * y), town, "black", face("helv", 31))
    assert len(rows_of(image.reduce(4))) == len(names)


def test_a_faint_edge_in_a_stack_of_spaces_does_not_part_the_words():
    rows = [["Group", "Cases"], *([name, "3155 (12.2)"] for name in ("Fever", "Cough", "Rash"))]
    rows += [["Cold", "951 (3.7)"]] * 5
    font = face("helv", 24)
    image = draw_table(rows, "booktabs", font, padding=(20, 7))
    x = 84 + round(font.getlength("Cough") + font.getlength("3155"))
    shade = Image.new("RGB", image.size, "white")
    ImageDraw.Draw(shade).rectangle((x, 68, image.width, 190), "#f2f2f2")
    assert count_phrases(ImageChops.darker(image, shade)) == 2 * len(rows)


def test_a_spaced_comma_just_above_a_line_holds_its_phrase_together():
    rows = [["Week", "Seats"], ["1", "row 18 , 880"], ["2", "row 38 , 808"]]
    assert count_phrases(draw_table(rows, "rules", face("helv", 24), padding=(12, 1))) == 6


def test_lines_in_the_header_alone_do_not_hide_a_column():
    rows = [
        ["Event", "Host", "Winner"],
        ["Open cup of the northern lakes", "Chile", "Ann"],
        ["Spring race over the seven hills", "Peru", "Tom"],
    ]
    table = Table.from_rows(rows)
    image = draw_table(table, "rules", face("helv"), wrap=10, top=True)
    x = table.cells[1].bbox[0] - 12
    ImageDraw.Draw(image).line((x, 20, x, 56), "black")
    assert rows_of(image) == rows


def test_a_heading_below_the_first_line_is_parted_from_its_columns():
    (drawn,) = parse_html(
        "<table><tr><th>Survey<th colspan=2>Adults<tr><th rowspan=2>Town<th colspan=2>Householders"
        "<tr><th>Men<th>Women"
        + "".join(f"<tr><td>{town}<td>480<td>615" for town in ("Oslo", "Bern", "Rome", "Lund"))
        + "</table>"
    )
    image = draw_table(drawn, "rules", face("helv"), "centre", padding=(12, 1))
    ImageDraw.Draw(image).line((0, 67, image.width, 67), "white")
    assert rows_of(image) == drawn.to_rows()


def test_a_blurred_per_cent_sign_is_not_an_icon():
    font = face("hebo", 32)
    image = draw_table(
        [["Group", "(% of all)"], ["Fever", "12.2"], ["Cough", "11.4"]],
        "booktabs",
        font,
        padding=(30, 12),
    )
    sign = (int(font.getlength("Cough")) + 105, 26, int(font.getlength("Cough(%")) + 114, 78)
    image.paste(image.crop(sign).point(lambda level: 50 + level * 205 // 255), sign)
    assert "%" in rows_of(image.reduce(4))[0][1]
