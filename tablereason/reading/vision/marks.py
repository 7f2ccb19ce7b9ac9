"""Dashes, dots and bullets, which their shapes tell apart better than the recogniser does."""

from tablereason.reading.vision.boxes import Text, blobs
from tablereason.reading.vision.page import Page

# In text heights.
THICKEST_DASH = 0.33
THICKEST_BLURRED_DASH = 0.45
LONGEST_HYPHEN = 0.49
LONGEST_EN_DASH = 1.05
SMALLEST_BULLET = 0.3


def lone_mark(text: Text, page: Page) -> str | None:
    """What a text says that is too low to hold a letter. The recogniser needs letters."""
    height, ink = page.text_height, page.ink[text.area]
    is_round = -2 <= text.width - text.height <= (0 if page.is_blurred else 2)
    is_solid = ink[text.height // 2].mean() > 0.8 * ink.max() and ink.mean() > 0.65 * ink.max()
    if is_round and is_solid and text.height > SMALLEST_BULLET * height:
        return "•"
    if text.height > (THICKEST_BLURRED_DASH if page.is_blurred else THICKEST_DASH) * height:
        return None
    marks = blobs(ink > ink.max() // 2)
    if all(mark.width > mark.height + (len(marks) > 1) for mark in marks):
        return "".join(dash_of(mark.width, page) for mark in marks[:3])
    is_dust = len(marks) == 1 and page.is_blurred
    return "" if is_dust or len(marks) > 3 else "." * len(marks)


def dash_of(width: float, page: Page) -> str:
    if page.is_monospaced or width <= LONGEST_HYPHEN * page.text_height:
        return "-"
    return "–" if width <= LONGEST_EN_DASH * page.text_height else "—"
