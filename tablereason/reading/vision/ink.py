"""Grey pixels to ink: how far each stands out from its own background, dark or light."""

import cv2
import numpy as np

from tablereason.reading.vision.boxes import morph

# In text heights.
WIDEST_STROKE = 0.8
LETTER = 1.15
THINNEST_FILL = 1.2
NARROWEST_FILL = 2.0

FILL_LEVELS = (0.5, 0.82)  # of the paper's brightness: dark fills, then mid-tones
TEXT_CONTRAST = 40  # grey levels
PALEST_TEXT = 0.27  # of the strongest ink on the page
EDGE_OF_STROKE = 0.45  # of the strongest ink nearby


def find_ink(grey: np.ndarray, height: float) -> np.ndarray:
    stroke = WIDEST_STROKE * height
    ink = morph(grey, cv2.MORPH_BLACKHAT, stroke, stroke)
    light = _fills_with_light_text(grey, height)
    if light.any():
        # The blurred rim of a fill is ink of neither kind.
        ink[morph(light, cv2.MORPH_DILATE, 3, 3) > 0] = 0
        cv2.copyTo(morph(grey, cv2.MORPH_TOPHAT, stroke, stroke), light, ink)
    # On a grainy scan, bare paper has some ink too.
    return cv2.subtract(ink, float(np.median(ink[::3, ::3])))


def faintest_text(ink: np.ndarray) -> int:
    """The level below which ink is a pale line or noise."""
    sample = ink[::2, ::2]
    inked = sample[sample > TEXT_CONTRAST]
    return max(TEXT_CONTRAST, int(PALEST_TEXT * np.percentile(inked, 90))) if inked.size else 255


def strokes(ink: np.ndarray, floor: int, height: float) -> np.ndarray:
    """The mask of ink that is strong enough to be text."""
    strongest = morph(ink, cv2.MORPH_DILATE, height / 2, height / 2)
    level = cv2.max(cv2.convertScaleAbs(strongest, alpha=EDGE_OF_STROKE), floor)
    return (ink > level).view(np.uint8)


def _fills_with_light_text(grey: np.ndarray, height: float) -> np.ndarray:
    paper = np.percentile(grey[::4, ::4], 80)
    light = np.zeros_like(grey)
    for level in FILL_LEVELS:
        shaded = (grey < int(level * paper)).view(np.uint8) & (1 - light)
        fills = _solid_areas(shaded, height)
        if fills is None:
            continue
        _, labels, stats, _ = cv2.connectedComponentsWithStats(fills)
        for label, (x, y, width, tall, _) in enumerate(stats[1:], 1):
            area = np.s_[y : y + tall, x : x + width]
            inside = labels[area] == label
            darkest, ground, lightest = np.percentile(grey[area][inside], (1, 50, 99))
            if ground < level * paper and lightest - ground > ground - darkest:
                light[area] |= inside
    return light


def _solid_areas(shaded: np.ndarray, height: float) -> np.ndarray | None:
    """Shaded areas that are large enough to hold text, with the text's holes closed."""
    if not morph(shaded, cv2.MORPH_ERODE, 1.5 * height, height / 6 + 1).any():
        return None
    shaded = morph(shaded, cv2.MORPH_OPEN, 3, 3)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(shaded)
    is_large = (stats[:, 2] > NARROWEST_FILL * height) & (stats[:, 3] > THINNEST_FILL * height)
    is_large[0] = False
    closed = morph(
        is_large.view(np.uint8).take(labels), cv2.MORPH_CLOSE, LETTER * height, LETTER * height
    )
    return morph(closed, cv2.MORPH_OPEN, NARROWEST_FILL * height, THINNEST_FILL * height)
