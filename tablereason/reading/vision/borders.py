"""Which sides of a grid's cells are drawn."""

from itertools import pairwise

import cv2
import numpy as np

from tablereason.reading.vision.boxes import morph
from tablereason.reading.vision.page import Page

REACH = 0.4  # text heights
TRACED = 0.3  # share of a side that the page's edges cover
# Of the contrast of the table's paler borders.
GHOST = 0.25
FADED = 0.55


def find_borders(
    rows: list[float], columns: list[float], page: Page
) -> tuple[np.ndarray, np.ndarray]:
    """Flags for each inner column boundary by row, and for each inner row boundary by column."""
    free = 1 - morph(page.letters, cv2.MORPH_DILATE, 5, 5)
    grey, reach = page.view.grey, REACH * page.text_height
    return (
        _drawn(grey.T, free.T, page.edges.vertical.T, columns, rows, reach),
        _drawn(grey, free, page.edges.horizontal, rows, columns, reach),
    )


def _drawn(
    grey: np.ndarray,
    free: np.ndarray,
    edges: np.ndarray,
    rows: list[float],
    columns: list[float],
    reach: float,
) -> np.ndarray:
    """Measured along the whole side, a border shows even where noise has broken it up, and the
    ripples that compression leaves beyond the end of one do not pass for more of it."""
    traced = np.zeros((len(rows) - 2, len(columns) - 1), bool)
    contrast = np.zeros(traced.shape)
    for r, y in enumerate(rows[1:-1]):
        for c, (left, right) in enumerate(pairwise(columns)):
            inset = min(reach, (right - left) / 4)
            side = np.s_[
                max(0, round(y - reach)) : round(y + reach) + 1,
                max(0, round(left + inset)) : round(right - inset),
            ]
            if grey[side].size:
                traced[r, c] = edges[side].any(axis=0).mean() > TRACED
                contrast[r, c] = _contrast(grey[side], free[side])
    if not traced.any():
        return traced
    usual = np.percentile(contrast[traced], 30)
    is_faded = (contrast > FADED * usual) & (traced.mean(axis=1, keepdims=True) > 0.25)
    return (traced & (contrast > GHOST * usual)) | is_faded


def _contrast(grey: np.ndarray, free: np.ndarray) -> float:
    counts = free.sum(axis=1)
    is_clear = counts > 0.2 * free.shape[1]
    levels = (grey * free).sum(axis=1)[is_clear] / counts[is_clear]
    return float(np.ptp(levels)) if levels.size else 0.0
