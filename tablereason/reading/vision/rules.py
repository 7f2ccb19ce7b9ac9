"""Drawn lines and the edges of fills: whatever visibly separates cells."""

from dataclasses import dataclass

import cv2
import numpy as np

from tablereason.reading.vision.boxes import morph

# In text heights.
SHORTEST_HORIZONTAL = 3.0
SHORTEST_VERTICAL = 1.9
EDGE_SMOOTHING = 2.0

FAINTEST_EDGE = 3.0  # grey levels
NOISE_MARGIN = 5.0  # median deviations


@dataclass
class Edges:
    """Masks of the same shape as the page."""

    horizontal: np.ndarray
    vertical: np.ndarray

    def across(self, top: float, bottom: float, left: float, right: float) -> float:
        """The share of the stretch from left to right that has an edge between the two heights."""
        return _share(self.horizontal[_span(top, bottom), _span(left, right)], axis=0)

    def down(self, left: float, right: float, top: float, bottom: float) -> float:
        return _share(self.vertical[_span(top, bottom), _span(left, right)], axis=1)


def _span(start: float, end: float) -> slice:
    return slice(max(0, round(start)), max(0, round(end)))


def _share(window: np.ndarray, axis: int) -> float:
    return (
        float(np.count_nonzero(window.max(axis=axis)) / window.shape[1 - axis])
        if window.size
        else 0.0
    )


def drawn_lines(strokes: np.ndarray, height: float) -> Edges:
    """Strokes that are too long and straight to belong to letters."""
    horizontal = morph(strokes, cv2.MORPH_OPEN, SHORTEST_HORIZONTAL * height, 1)
    vertical = morph(strokes, cv2.MORPH_OPEN, 1, SHORTEST_VERTICAL * height)
    rest = strokes & (1 - morph(horizontal | vertical, cv2.MORPH_DILATE, 3, 3))
    return Edges(
        _clear_of_letters(horizontal, rest, (1, 7)), _clear_of_letters(vertical, rest, (7, 1))
    )


def _clear_of_letters(lines: np.ndarray, rest: np.ndarray, reach: tuple[int, int]) -> np.ndarray:
    """Serifs that blur together and stacked stems look like lines, but have ink all along them."""
    if not lines.any():
        return lines
    count, labels = cv2.connectedComponents(lines)
    on_line = lines.view(bool)
    owners = labels[on_line]
    touched = np.bincount(owners, morph(rest, cv2.MORPH_DILATE, *reach)[on_line], count)
    is_line = touched < 0.3 * np.bincount(owners, minlength=count)
    lines[on_line] = is_line[owners]
    return lines


def find_edges(grey: np.ndarray, letters: np.ndarray, drawn: Edges, height: float) -> Edges:
    """The drawn lines, with pale lines and changes of background added."""
    clear = 1 - morph(letters, cv2.MORPH_DILATE, 5, 5)
    smoothing = int(EDGE_SMOOTHING * height) | 1
    horizontal = _steps(grey, clear, (smoothing, 1), (SHORTEST_HORIZONTAL * height, 1))
    vertical = _steps(grey, clear, (1, smoothing), (1, SHORTEST_VERTICAL * height))
    return Edges(horizontal | drawn.horizontal, vertical | drawn.vertical)


def _steps(
    grey: np.ndarray, clear: np.ndarray, along: tuple[int, int], shortest: tuple[float, float]
) -> np.ndarray:
    """Where the brightness changes the same way along a whole stretch."""
    is_horizontal = along[1] == 1
    kernel = np.array([[-1, 0, 0, 0, 1]], np.float32)
    slope = cv2.filter2D(grey, cv2.CV_16S, kernel.T if is_horizontal else kernel)
    usable = morph(clear, cv2.MORPH_ERODE, *((1, 3) if is_horizontal else (3, 1)))
    # Clipping keeps a few strong pixels from passing for a long faint edge.
    slope = slope.clip(-24, 24) * usable
    strength = cv2.convertScaleAbs(cv2.blur(slope * 8, along))
    noise = float(np.mean(np.minimum(strength[::5, ::5], 2 * np.median(strength[::5, ::5]))))
    found = (strength > int(max(8 * FAINTEST_EDGE, NOISE_MARGIN * noise))).view(np.uint8)
    return morph(found, cv2.MORPH_OPEN, *shortest)
