"""Drawn lines and the edges of fills: whatever visibly separates cells."""

from dataclasses import dataclass

import cv2
import numpy as np

from tablereason.reading.vision.boxes import Box, morph

# In text heights.
SHORTEST_HORIZONTAL = 3.0
SHORTEST_VERTICAL = 1.9
EDGE_SMOOTHING = 2.0
THICKEST_LINE = 0.4
LONGEST_DASH = 2.2
HALO = 0.7  # how far compression ripples reach from a letter

FAINTEST_EDGE = 3  # grey levels
FAINTEST_EDGE_IN_HALO = 9
STRONG_EDGE = 30
NOISE_MARGIN = 3.5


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


def without_pale_lines(ink: np.ndarray, floor: int, height: float) -> np.ndarray:
    """A line about as strong as the palest text would break up into false dashes."""
    inked = (ink > floor // 3).view(np.uint8)
    lines = np.zeros_like(inked)
    for long, thick in (
        ((SHORTEST_HORIZONTAL * height, 1), (1, THICKEST_LINE * height)),
        ((1, SHORTEST_VERTICAL * height), (THICKEST_LINE * height, 1)),
    ):
        lines |= morph(morph(inked, cv2.MORPH_OPEN, *long), cv2.MORPH_TOPHAT, *thick)
    is_pale = morph(ink, cv2.MORPH_DILATE, 3, 3) < 1.7 * floor
    return ink * (1 - (morph(lines, cv2.MORPH_DILATE, 3, 3) & is_pale))


def is_remnant(word: Box, edges: Edges, height: float) -> bool:
    """Whether a sliver of ink is a piece of a line: it lies on one, or continues one."""
    left, top, right, bottom = word.left, word.top, word.right, word.bottom
    if word.height < THICKEST_LINE * height and (
        word.width > LONGEST_DASH * height
        or edges.across(top - 1, bottom + 1, left - height, right + height) > 0.3
    ):
        return True
    return word.width < THICKEST_LINE * height and (
        word.height > 1.5 * height
        or edges.down(left - 1, right + 1, top - height, bottom + height) > 0.5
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
    halo = morph(letters, cv2.MORPH_DILATE, HALO * height, HALO * height)
    horizontal = _steps(grey, letters, halo, SHORTEST_HORIZONTAL, height)
    turned = (cv2.transpose(pixels) for pixels in (grey, letters, halo))
    vertical = cv2.transpose(_steps(*turned, SHORTEST_VERTICAL, height))
    return Edges(horizontal | drawn.horizontal, vertical | drawn.vertical)


def _steps(
    grey: np.ndarray, letters: np.ndarray, halo: np.ndarray, shortest: float, height: float
) -> np.ndarray:
    """Where the brightness changes the same way all along a horizontal stretch."""
    slope = cv2.filter2D(grey, cv2.CV_16S, np.array([[-1], [0], [0], [0], [1]], np.float32))
    covered = morph(letters, cv2.MORPH_DILATE, 5, 7)
    # Clipping keeps a few strong pixels from passing for a long faint edge.
    slope = slope.clip(-STRONG_EDGE, STRONG_EDGE) * (1 - covered)
    broad, fine = (
        cv2.blur(slope, (int(length * height) | 1, 1)) for length in (EDGE_SMOOTHING, 0.5)
    )
    strength = cv2.convertScaleAbs(broad)
    noise = float(np.minimum(strength[::5, ::5], FAINTEST_EDGE).mean())
    faintest = max(FAINTEST_EDGE, round(NOISE_MARGIN * noise))
    found = (strength >= faintest) & (2 * fine * np.sign(broad) >= faintest)
    doubtful = halo.view(bool) & (strength < FAINTEST_EDGE_IN_HALO)
    seeds = morph((found & ~doubtful).view(np.uint8), cv2.MORPH_OPEN, height, 1)
    bridged = morph(seeds, cv2.MORPH_CLOSE, height, 1) & (1 - covered)
    return morph(bridged, cv2.MORPH_OPEN, shortest * height, 1)
