"""What shapes tell better than the recogniser does: dashes and spaces."""

import re
from itertools import pairwise

import cv2
import numpy as np

from tablereason.reading.ocr.engines import Reading
from tablereason.reading.vision.boxes import Box, Text, blobs, runs
from tablereason.reading.vision.page import Page

# In text heights.
THICKEST_DASH = 0.33
LONGEST_HYPHEN = 0.49
SURE_EN_DASH = 0.68
LONGEST_EN_DASH = 1.05
NARROWEST_SPACE = 0.35
SMALLEST_BULLET = 0.3

SPACE_CHANCE = 0.002
UNLIKELY_SPACE_CHANCE = 0.15
RARELY_SPACED = re.compile(r"[\d.,(]\d|1[.,%)]|[a-z]{2}")

DASHES = "-–—−一"
LEADER = re.compile(r"\s*(?:[.·…]\s*){4,}$")
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
IDEOGRAPH = re.compile("[\u3040-\u9fff]")


def lone_mark(text: Text, page: Page) -> str | None:
    """What a text says that is too low to hold a letter. The recogniser needs letters."""
    ink = page.ink[text.area]
    is_round = (
        abs(text.width - text.height) <= 2 and text.height > SMALLEST_BULLET * page.text_height
    )
    if (
        is_round
        and ink[text.height // 2].mean() > 0.8 * ink.max()
        and ink.mean() > 0.65 * ink.max()
    ):
        return "•"
    if text.height > THICKEST_DASH * page.text_height:
        return None
    marks = blobs(ink > ink.max() // 2)
    if all(mark.width > mark.height for mark in marks):
        return "".join(_dash(mark, page) for mark in marks[:3])
    return "." * len(marks) if len(marks) in (2, 3) else ""


def _dash(mark: Box, page: Page) -> str:
    if page.is_monospaced or mark.width <= LONGEST_HYPHEN * page.text_height:
        return "-"
    return "–" if mark.width <= LONGEST_EN_DASH * page.text_height else "—"


def respell(reading: Reading, crop: np.ndarray, page: Page) -> str:
    text = reading.text
    if reading.positions and not page.is_monospaced:
        mask = (crop < 128).view(np.uint8)
        places = [position * crop.shape[1] for position in reading.positions]
        text = _with_dashes(text, places, mask, page)
        text = _with_spaces(text, places, reading.space_chances, mask, page.text_height)
    if not IDEOGRAPH.search(text):
        text = text.translate(FULL_WIDTH)
    return " ".join(LEADER.sub("", text).split())


def _with_dashes(text: str, places: list[float], mask: np.ndarray, page: Page) -> str:
    """Hyphens, minus signs and dashes differ only in length."""
    if not any(dash in text for dash in DASHES) or IDEOGRAPH.search(text.replace("一", "")):
        return text
    height = page.text_height
    is_bar = (
        cv2.reduce(mask, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0] <= THICKEST_DASH * height
    ) & (mask[int(0.35 * len(mask)) : int(0.68 * len(mask))].sum(axis=0) == mask.sum(axis=0))
    bars = [Box(start, 0, end, 1) for start, end in runs(is_bar & mask.any(axis=0))]
    characters = list(text)
    for index, place in enumerate(places):
        near = [bar for bar in bars if bar.left - 0.3 * height < place < bar.right + 0.3 * height]
        if text[index] in DASHES and near:
            dash = _dash(max(near, key=lambda bar: bar.width), page)
            is_compound = (
                text[index - 1 : index].isalpha() and text[index + 1 : index + 2].isalpha()
            )
            if is_compound and max(bar.width for bar in near) < SURE_EN_DASH * height:
                dash = "-"
            is_sign = text[index - 1 : index] in "( " and text[index + 1 : index + 2].isdigit()
            characters[index] = "−" if dash == "–" and is_sign else dash
    return "".join(characters)


def _with_spaces(
    text: str, places: list[float], chances: tuple[float, ...], mask: np.ndarray, height: float
) -> str:
    """Add a space where the recogniser thought of one and there is room for it."""
    characters = list(text)
    for index, (left, right) in enumerate(pairwise(places)):
        pair = text[index : index + 2]
        needed = UNLIKELY_SPACE_CHANCE if RARELY_SPACED.fullmatch(pair) else SPACE_CHANCE
        if chances[index] >= needed and " " not in pair:
            gaps = runs(~mask.any(axis=0))[1:-1]
            if any(
                left < (a + b) / 2 < right and b - a >= NARROWEST_SPACE * height for a, b in gaps
            ):
                characters[index] += " "
    return "".join(characters)
