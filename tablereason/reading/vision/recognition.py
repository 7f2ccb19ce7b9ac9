"""Boxes of text to their characters."""

import re
from collections.abc import Iterable
from statistics import fmean

import cv2
import numpy as np
from PIL import Image

from tablereason.reading.ocr.engines import Engine
from tablereason.reading.vision.boxes import Box, Text, into_lines, morph
from tablereason.reading.vision.marks import lone_mark
from tablereason.reading.vision.page import Page, survey
from tablereason.reading.vision.spelling import respell
from tablereason.reading.vision.straighten import straighten

# In text heights.
DESCENT = 0.25
MARGIN_X, MARGIN_Y = 0.3, 0.22
SAMPLE_WIDTH = 6

HALO = 3  # pixels
SAMPLE_SIZE = 5
SURELY_UPRIGHT = 0.8  # mean confidence


def upright_page(image: Image.Image, engine: Engine) -> Page | None:
    """Only reading some words tells whether a page is upside down."""
    view = straighten(image)
    if view is None:
        return None
    page = survey(view)
    width = SAMPLE_WIDTH * page.text_height
    sample = sorted(page.phrases, key=lambda phrase: abs(phrase.width - width))[:SAMPLE_SIZE]
    if not sample:
        return None
    read(sample, page, engine)
    confidence = fmean(phrase.confidence for phrase in sample)
    if confidence < SURELY_UPRIGHT:
        turned = engine.recognise([np.rot90(_crop(phrase, page), 2).copy() for phrase in sample])
        if fmean(reading.confidence for reading in turned) > confidence + 0.1:
            return survey(view.upside_down())
    return page


def read(texts: Iterable[Text], page: Page, engine: Engine) -> None:
    """Fill in the characters of those texts that have none yet."""
    unread = []
    for text in texts:
        if text.text:
            continue
        if (mark := lone_mark(text, page)) is None:
            unread.append(text)
        else:
            text.text, text.confidence = mark, 0.9
    crops = [_crop(text, page) for text in unread]
    for text, crop, reading in zip(unread, crops, engine.recognise(crops), strict=True):
        text.text, text.confidence, text.rivals = respell(reading, crop, page)


def wording(texts: Iterable[Text], height: float) -> str:
    """Several lines as one. A line may break after a hyphen without there being a space."""
    lines = (" ".join(text.text for text in line) for line in into_lines(texts, height))
    return re.sub(r"(?<=\w[-–])\n", "", "\n".join(lines)).replace("\n", " ")


def _crop(text: Text, page: Page) -> np.ndarray:
    """Black on white, free of its neighbours, and placed as it would be in a full line."""
    height = page.text_height
    # The tail of a comma and the bar of a dollar sign are often too faint for the mask.
    reach = text.grown(HALO if page.is_blurred else 1, HALO)
    others = page.letters[reach.area].copy()
    left, top = text.left - max(reach.left, 0), text.top - max(reach.top, 0)
    own = Box(left, top, left + text.width, top + text.height).grown(1, 1).area
    others[own] = 0
    others = morph(others, cv2.MORPH_DILATE, 5, 5)
    others[own] = 0
    ink = page.ink[reach.area] * (1 - others)
    spare = 0 if page.is_blurred else HALO - 1  # keeps sharp letters large in the crop
    margin_x, margin_y = MARGIN_X * height, max(0, MARGIN_Y * height - spare)
    above = max(0, text.top - (text.baseline - height)) + margin_y
    below = max(0, text.baseline + DESCENT * height - text.bottom) + margin_y
    margins = [round(margin) for margin in (above, below, margin_x, margin_x)]
    ink = cv2.convertScaleAbs(ink, alpha=255 / max(1, int(ink.max())))
    return 255 - cv2.copyMakeBorder(ink, *margins, cv2.BORDER_CONSTANT, value=0)
