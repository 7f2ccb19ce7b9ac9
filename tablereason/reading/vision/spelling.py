"""The recogniser's reading of a crop to its text, its confidence and its rivals."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tablereason.reading.ocr.engines import Glyph, Reading
from tablereason.reading.vision.boxes import runs
from tablereason.reading.vision.marks import THICKEST_DASH, dash_of
from tablereason.reading.vision.page import Page
from tablereason.reading.vision.spacing import with_spaces

SURE_EN_DASH = 0.68  # text heights
CURLY_CHANCE = 0.025

DASHES = "-–—−一"
LOOK_ALIKES = (DASHES, "'’‘′", '"”“″')
LEADER = re.compile(r"\s*(?:[.·…]\s*){4,}$")
ANGLE = re.compile(r"""(\d° ?[\d.]+)['’′](?:( ?[\d.]+)["”″])?""")
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# Old-style figures are as low as small letters, and their 1 is a Roman one.
LETTERED_NUMBER = re.compile(r"[\W\doOI]+(st|nd|rd|th)?")
AS_DIGITS = str.maketrans("oOI", "001")
OLD_STYLE_CHANCE = 0.3
IDEOGRAPH = re.compile("[\u3040-\u9fff]")


class Spelling(NamedTuple):
    text: str
    confidence: float
    rivals: dict[str, float]


def respell(reading: Reading, crop: np.ndarray, page: Page) -> Spelling:
    if not (reading.glyphs and reading.text.strip()):
        return Spelling(_tidy(reading.text), reading.confidence, {})
    mask = (crop < 128).view(np.uint8)
    glyphs = with_spaces(reading.glyphs, mask, page)
    characters = _with_dashes(glyphs, mask, page)
    text = _tidy("".join(characters))
    rivals = {
        _tidy("".join([*characters[:index], other, *characters[index + 1 :]])): chance
        for index, glyph in enumerate(glyphs)
        for other, chance in _alternatives(glyph, characters[index])
    }
    if LETTERED_NUMBER.fullmatch(text):
        rivals[text.translate(AS_DIGITS)] = OLD_STYLE_CHANCE
    rivals.pop(text, None)
    return Spelling(text, min(map(_certainty, glyphs), default=0.0), rivals)


def _character(glyph: Glyph) -> str:
    """The recogniser writes most curly apostrophes as straight ones, but with a doubt."""
    return "’" if glyph.text == "'" and glyph.chances.get("’", 0) > CURLY_CHANCE else glyph.text


def _twins(character: str) -> str:
    """The characters that mean the same, or that only the neighbours tell from it."""
    return next(
        (kind for kind in LOOK_ALIKES if character in kind), character + character.swapcase()
    )


def _certainty(glyph: Glyph) -> float:
    chance = sum(p for other, p in glyph.chances.items() if other in _twins(glyph.text))
    missed = max((p for mark, p in glyph.followers.items() if mark != " "), default=0)
    return min(1.0, chance) * (1 - missed)


def _alternatives(glyph: Glyph, written: str) -> Iterator[tuple[str, float]]:
    for other, chance in glyph.chances.items():
        if other not in _twins(glyph.text) and other != " ":
            yield other, chance / glyph.chances[glyph.text]
    for mark, chance in glyph.followers.items():
        if mark != " " and 0.001 < chance < 1:
            yield written + mark, chance / (1 - chance)


def _tidy(text: str) -> str:
    if not IDEOGRAPH.search(text):
        text = text.translate(FULL_WIDTH)
    text = ANGLE.sub(lambda m: f"{m[1]}′{m[2]}″" if m[2] else f"{m[1]}′", text)
    return " ".join(LEADER.sub("", text).split())


def _with_dashes(glyphs: list[Glyph], mask: np.ndarray, page: Page) -> list[str]:
    """Hyphens, minus signs and dashes differ only in length."""
    characters = list(map(_character, glyphs))
    text, height = "".join(characters), page.text_height
    if (
        page.is_monospaced
        or not any(dash in text for dash in DASHES)
        or IDEOGRAPH.search(text.replace("一", ""))
    ):
        return characters
    ink, middle = mask.sum(axis=0), mask[int(0.35 * len(mask)) : int(0.68 * len(mask))].sum(axis=0)
    bars = runs((ink > 0) & (ink <= THICKEST_DASH * height) & (middle == ink))
    for index, glyph in enumerate(glyphs):
        place, reach = glyph.position * mask.shape[1], 0.3 * height
        widths = [end - start for start, end in bars if start - reach < place < end + reach]
        if glyph.text in DASHES and widths:
            before, after = text[index - 1 : index], text[index + 1 : index + 2]
            is_compound = (
                before.isalpha() and after.isalpha() and max(widths) < SURE_EN_DASH * height
            )
            dash = "-" if is_compound else dash_of(max(widths), page)
            characters[index] = "−" if dash == "–" and before in "( " and after.isdigit() else dash
    return characters
