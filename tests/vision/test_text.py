import sys
from importlib.util import find_spec

import numpy as np
import pytest
from drawn_tables import draw_table, face
from PIL import ImageFilter

from tablereason.errors import MissingExtraError, SetupError
from tablereason.reading.ocr import load_engine
from tablereason.reading.ocr.engines import Glyph, Reading
from tablereason.reading.vision import find_tables
from tablereason.reading.vision.boxes import Text
from tablereason.reading.vision.merging import Grid
from tablereason.reading.vision.page import survey
from tablereason.reading.vision.proofreading import proofread
from tablereason.reading.vision.spelling import respell
from tablereason.reading.vision.straighten import straighten

AWKWARD = [
    ["Code", "Amount", "Score"],
    ["007", "1,234.50", "2 - 27"],
    ["9", "(12)", "3–0"],
    ["-", "—", "N/A"],
]
needs_paddle = pytest.mark.skipif(not find_spec("paddleocr"), reason="needs the paddle extra")


def proofread_column(*readings, is_blurred=False):
    """Each reading is a text, or a text and its rivals."""
    grid = Grid(list(range(len(readings) + 1)), [0, 1])
    for patch, reading in zip(grid.patches(), readings, strict=True):
        text, rivals = (reading, {}) if isinstance(reading, str) else reading
        patch.texts.append(Text(0, 0, 1, 1, 1, text=text, confidence=0.95, rivals=rivals))
    proofread(grid, 0, is_blurred)
    return [(patch.texts[0].text, patch.texts[0].confidence > 0.8) for patch in grid.patches()]


def test_text_stays_as_written():
    (table,) = find_tables(draw_table(AWKWARD, font=face("helv")))
    assert table.to_rows() == AWKWARD


@pytest.mark.parametrize("ocr", ["rapidocr", pytest.param("paddleocr", marks=needs_paddle)])
def test_each_engine_reads_a_table(ocr):
    rows = [["Item", "Price"], ["Green tea", "4.50"], ["Café", "-"]]
    (table,) = find_tables(draw_table(rows, font=face("helv")), ocr)
    assert table.to_rows() == rows
    assert min(cell.confidence for cell in table.cells) > 0.8


def test_unknown_engine_names_the_known_ones():
    with pytest.raises(SetupError, match="rapidocr or paddleocr"):
        load_engine("tesseract")


def test_missing_paddleocr_names_the_extra(monkeypatch):
    from tablereason.reading.ocr.paddle import Recogniser

    monkeypatch.setitem(sys.modules, "paddleocr", None)
    with pytest.raises(MissingExtraError, match="'paddle' extra"):
        Recogniser(1)


def test_a_smudged_cell_is_doubtful_and_its_neighbours_are_not():
    rows = [["Item", "Count"], ["Bolts", "38,695"], ["Nuts", "85"]]
    image = draw_table(rows, font=face("helv"))
    smudge = (100, 65, 160, 88)
    image.paste(image.crop(smudge).filter(ImageFilter.GaussianBlur(2.2)), smudge)
    (table,) = find_tables(image)
    assert [(c.row, c.col) for c in table.cells if c.confidence < 0.8] == [(2, 2)]


def test_a_likely_rival_in_the_form_of_the_column_wins_and_is_doubtful():
    column = proofread_column("3.1", "12.0", "7.7", "5.2", ("14", {"1.4": 0.2}))
    assert column[-1] == ("1.4", False)


def test_an_odd_value_that_was_read_clearly_stays():
    assert proofread_column("3.1", "12.0", "7.7", ("14", {"1.4": 0.001}))[-1] == ("14", True)


@pytest.mark.parametrize(
    ("other", "is_blurred", "expected"),
    [("5,133", True, "2,235"), ("5,133", False, "2.235"), ("0.125", True, "2.235")],
)
def test_only_blur_turns_points_into_the_commas_of_their_column(other, is_blurred, expected):
    assert proofread_column(other, "2.235", is_blurred=is_blurred)[1][0] == expected


@pytest.mark.parametrize(("other", "expected"), [("Goals", "0"), ("星期", "日")])
def test_a_slashed_zero_is_an_ideograph_only_among_ideographs(other, expected):
    assert proofread_column(other, "日")[1][0] == expected


def test_faint_chances_of_a_point_count_when_a_blurred_column_agrees():
    faint = [(text.replace(".", ""), {text: 0.01}) for text in ("38.2", "14.6", "10.7")]
    column = proofread_column(*faint, "95", is_blurred=True)
    assert column == [("38.2", False), ("14.6", False), ("10.7", False), ("95", False)]
    assert proofread_column(faint[0], "146", "107", is_blurred=True)[0] == ("382", True)


@pytest.mark.parametrize(("others", "expected"), [("7 12 3 40", "1"), ("II III IV V", "I")])
def test_an_old_style_one_is_a_digit_among_digits(others, expected):
    page = survey(straighten(draw_table([["Item"]])))
    reading = Reading("I", 0.99, (Glyph("I", 0.5, {"I": 0.99}, {" ": 0}),))
    text, _, rivals = respell(reading, np.zeros((20, 10), np.uint8), page)
    assert proofread_column(*others.split(), (text, rivals))[-1][0] == expected
