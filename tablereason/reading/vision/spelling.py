"""What shapes tell better than the recogniser does: dashes and spaces."""

import numpy as np

from tablereason.reading.ocr.engines import Reading
from tablereason.reading.vision.boxes import Text

# In text heights.
THICKEST_DASH = 0.33
LONGEST_HYPHEN = 0.6
LONGEST_EN_DASH = 1.05


def lone_mark(text: Text, height: float) -> str | None:
    if len(text.words) == 1 and text.height <= THICKEST_DASH * height:
        return _dash(text.width, height) if text.width >= 1.3 * text.height else ""
    return None


def _dash(width: int, height: float) -> str:
    if width <= LONGEST_HYPHEN * height:
        return "-"
    return "–" if width <= LONGEST_EN_DASH * height else "—"


def respell(reading: Reading, crop: np.ndarray, height: float) -> str:
    return " ".join(reading.text.split())
