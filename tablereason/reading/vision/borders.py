"""Which sides of a grid's cells are drawn."""

from itertools import pairwise, product

import numpy as np

from tablereason.reading.vision.boxes import Box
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
    return _drawn(*measure(columns[1:-1], rows, page, True)), _drawn(
        *measure(rows[1:-1], columns, page)
    )


def measure(
    boundaries: list[float], ends: list[float], page: Page, is_vertical: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """For each side along each boundary: whether an edge was traced there, and its contrast.

    Averaged along a whole side, a border shows even where noise has broken it up, and the ripples
    that compression leaves beyond the end of one do not pass for more of it.
    """
    grey, free, edges = page.view.grey, page.background, page.edges.horizontal
    if is_vertical:
        grey, free, edges = grey.T, free.T, page.edges.vertical.T
    reach = REACH * page.text_height
    traced = np.zeros((len(boundaries), len(ends) - 1), bool)
    contrast = np.zeros(traced.shape)
    for (r, y), (c, (left, right)) in product(enumerate(boundaries), enumerate(pairwise(ends))):
        inset = min(reach, (right - left) / 4)
        side = Box(*map(round, (left + inset, y - reach, right - inset, y + reach + 1))).area
        if grey[side].size:
            traced[r, c] = edges[side].any(axis=0).mean() > TRACED
            contrast[r, c] = _contrast(grey[side], free[side])
    return traced, contrast


def _drawn(traced: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    if not traced.any():
        return traced
    # A boundary inside a dark header may be paler than the others all along.
    usual = np.minimum(
        np.percentile(contrast[traced], 30), (contrast * traced).max(axis=1, keepdims=True)
    )
    is_faded = (contrast > FADED * usual) & (traced.mean(axis=1, keepdims=True) > 0.25)
    return (traced & (contrast > GHOST * usual)) | is_faded


def _contrast(grey: np.ndarray, free: np.ndarray) -> float:
    counts = free.sum(axis=1)
    is_clear = counts > 0.2 * free.shape[1]
    levels = (grey * free).sum(axis=1)[is_clear] / counts[is_clear]
    return float(np.ptp(levels)) if levels.size else 0.0
