"""Drawn lines and the edges of fills: whatever visibly separates cells."""

from dataclasses import dataclass

import cv2
import numpy as np

from tablereason.reading.vision.boxes import Box, morph

# In text heights.
SHORTEST_HORIZONTAL = 3.0
SHORTEST_VERTICAL = 1.8
SHORTEST_IN_NOISE = 4.0
THICKEST_LINE = 0.7
THICKEST_SLIVER = 0.35
THINNEST_WORD = 0.2
LONGEST_DASH = 2.2
WIDEST_DOT_GAP = 0.45
SHORTEST_DOTTED = 1.35
DOT_CLEARANCE = 0.6  # the foot of a digit has a stem within this width above it
EDGE_SMOOTHING = 2.0
HALO = 0.7  # how far compression ripples reach from a letter

# In grey levels.
FAINTEST_LINE = 12
FAINTEST_STEP = 3
FAINTEST_STEP_IN_HALO = 9
STRONG_STEP = 30

EVEN = 0.75  # share of the ink that runs all along a line
NOISE_MARGIN = 3.5
STEP, LINE = 1, 2


@dataclass
class Edges:
    """Masks of the page: LINE on a drawn line, STEP at any other change of brightness."""

    horizontal: np.ndarray
    vertical: np.ndarray

    def across(
        self, top: float, bottom: float, left: float, right: float, drawn: bool = False
    ) -> float:
        """The share of the stretch from left to right that has an edge between the two heights."""
        return _share(self.horizontal[_span(top, bottom), _span(left, right)], drawn)

    def down(
        self, left: float, right: float, top: float, bottom: float, drawn: bool = False
    ) -> float:
        return _share(self.vertical[_span(top, bottom), _span(left, right)].T, drawn)

    def is_remnant(self, word: Box, height: float) -> bool:
        """Whether a sliver of ink is a piece of a line: it lies on one, or continues one."""
        if word.height < THICKEST_SLIVER * height and (
            word.width > LONGEST_DASH * height
            or self.across(word.top - 1, word.bottom + 1, word.left - height, word.right + height)
            > 0.4
        ):
            return True
        return word.width < THICKEST_SLIVER * height and (
            self.down(word.left - 1, word.right + 1, word.top - height, word.bottom + height) > 0.5
        )


def _span(start: float, end: float) -> slice:
    return slice(max(0, round(start)), max(0, round(end)))


def _share(window: np.ndarray, drawn: bool) -> float:
    return float(np.mean(window.max(axis=0) >= (LINE if drawn else STEP))) if window.size else 0.0


def lift_lines(ink: np.ndarray, floor: int, height: float) -> tuple[np.ndarray, Edges]:
    """The ink without its lines, and the lines. Text that crosses a paler line stays whole."""
    horizontal = _line_strength(ink, floor, SHORTEST_HORIZONTAL, height)
    vertical = cv2.transpose(_line_strength(cv2.transpose(ink), floor, SHORTEST_VERTICAL, height))
    nearby = morph(cv2.max(horizontal, vertical), cv2.MORPH_DILATE, 3, 3)
    is_text = ink > cv2.convertScaleAbs(nearby, alpha=2.5)
    return ink * is_text, Edges(
        *((line > 0).view(np.uint8) * LINE for line in (horizontal, vertical))
    )


def _line_strength(ink: np.ndarray, floor: int, shortest: float, height: float) -> np.ndarray:
    """The ink of long, thin, horizontal strokes."""
    ink = cv2.max(ink, _dotted_lines(ink, floor, height))
    long = morph(cv2.blur(ink, (3, 1)), cv2.MORPH_OPEN, shortest * height, 1)
    thin = morph(long, cv2.MORPH_TOPHAT, 1, THICKEST_LINE * height + 2)
    crest = morph(thin, cv2.MORPH_DILATE, 1, 5)
    candidates = ((thin >= FAINTEST_LINE) & (thin > crest // 2)).view(np.uint8)
    if not candidates.any():
        return candidates
    # Serifs that blur together look like a line too, but have letters all along them.
    letters = (ink > floor) & (cv2.subtract(ink, crest) > ink // 2)
    free = candidates & (1 - morph(letters.view(np.uint8), cv2.MORPH_DILATE, 1, 5))
    is_free = morph(free, cv2.MORPH_OPEN, shortest * height / 2, 1).view(bool)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(candidates)
    is_line = np.bincount(labels[is_free], minlength=count) > 0
    on_line = np.flatnonzero(candidates.view(bool))
    # So does a blurred word or a stem on a shaded ground, but it is uneven, and thick or short.
    steady, whole = (np.bincount(labels.flat[on_line], a.flat[on_line], count) for a in (long, ink))
    is_thick = stats[:, cv2.CC_STAT_AREA] > THINNEST_WORD * height * stats[:, cv2.CC_STAT_WIDTH]
    is_short = stats[:, cv2.CC_STAT_WIDTH] < 2 * shortest * height
    is_line &= ~(is_thick | is_short) | (steady > EVEN * whole)
    strength = np.zeros_like(ink)
    strength.flat[on_line] = long.flat[on_line] * is_line[labels.flat[on_line]]
    return strength


def _dotted_lines(ink: np.ndarray, floor: int, height: float) -> np.ndarray:
    """Horizontal rows of dots or dashes with nothing just above or below them, made solid."""
    rims = np.zeros(
        (2 * round(THICKEST_SLIVER * height) + 1, int(DOT_CLEARANCE * height) | 1), np.uint8
    )
    rims[[0, 1, -2, -1]] = 1
    alone = ink * (cv2.dilate(ink, rims) <= floor)
    solid = morph(alone, cv2.MORPH_CLOSE, WIDEST_DOT_GAP * height, 1)
    stretches = morph(solid * (solid > floor), cv2.MORPH_OPEN, SHORTEST_DOTTED * height, 1)
    across_crossings = morph(stretches, cv2.MORPH_CLOSE, 2 * DOT_CLEARANCE * height, 1)
    return morph(across_crossings, cv2.MORPH_OPEN, SHORTEST_HORIZONTAL * height, 1)


def add_steps(lines: Edges, grey: np.ndarray, letters: np.ndarray, height: float) -> Edges:
    """The lines, and the places where the background changes."""
    halo = morph(letters, cv2.MORPH_DILATE, HALO * height, HALO * height)
    horizontal = _steps(grey, letters, halo, SHORTEST_HORIZONTAL, height)
    grey, letters, halo = map(cv2.transpose, (grey, letters, halo))
    vertical = cv2.transpose(_steps(grey, letters, halo, SHORTEST_VERTICAL, height))
    return Edges(cv2.max(horizontal, lines.horizontal), cv2.max(vertical, lines.vertical))


def _steps(
    grey: np.ndarray, letters: np.ndarray, halo: np.ndarray, shortest: float, height: float
) -> np.ndarray:
    """Where the brightness changes the same way all along a horizontal stretch."""
    slope = cv2.filter2D(grey, cv2.CV_16S, np.array([[-1], [0], [0], [0], [1]], np.float32))
    clear = 1 - morph(letters, cv2.MORPH_DILATE, 5, 7)
    # Clipping keeps a few strong pixels from passing for a long faint edge.
    slope = slope.clip(-STRONG_STEP, STRONG_STEP) * clear
    broad, fine = (
        cv2.blur(slope, (int(length * height) | 1, 1)) for length in (EDGE_SMOOTHING, 0.5)
    )
    strength = cv2.convertScaleAbs(broad)
    noise = float(np.minimum(strength[::5, ::5], FAINTEST_STEP).mean())
    faintest = max(FAINTEST_STEP, round(NOISE_MARGIN * noise))
    found = (strength >= faintest) & (2 * fine * np.sign(broad) >= faintest)
    doubtful = halo.view(bool) & (strength < FAINTEST_STEP_IN_HALO)
    seeds = morph((found & ~doubtful).view(np.uint8), cv2.MORPH_OPEN, height, 1)
    bridged = morph(seeds, cv2.MORPH_CLOSE, height, 1) & clear
    if faintest > FAINTEST_STEP:
        shortest = max(shortest, SHORTEST_IN_NOISE)
    return morph(bridged, cv2.MORPH_OPEN, shortest * height, 1) * STEP
