"""Rows, columns and texts to cells, merged ones included."""

from bisect import bisect
from dataclasses import dataclass, field
from itertools import product
from statistics import median

import numpy as np

from tablereason.reading.vision.borders import find_borders
from tablereason.reading.vision.boxes import Box, Text, around
from tablereason.reading.vision.columns import columns_of
from tablereason.reading.vision.cuts import any_between
from tablereason.reading.vision.page import Page
from tablereason.reading.vision.wrapping import NUMBER, is_figure

# In text heights.
WRAP_GAP = 1.1
ON_BORDER = 0.3

RUNNING = 0.75  # of the usual distance between rows


@dataclass(eq=False)
class Patch:
    """A cell in the making. Rows and columns count from 0."""

    rows: range
    columns: range
    texts: list[Text] = field(default_factory=list)


class Grid:
    def __init__(self, rows: list[float], columns: list[float]) -> None:
        self.rows, self.columns = rows, columns
        self.n_rows, self.n_cols = len(rows) - 1, len(columns) - 1
        self.at = {
            (r, c): Patch(range(r, r + 1), range(c, c + 1))
            for r, c in product(range(self.n_rows), range(self.n_cols))
        }

    def patches(self) -> list[Patch]:
        """In reading order."""
        return list(dict.fromkeys(self.at.values()))

    def row(self, row: int) -> list[Patch]:
        return self.within(range(row, row + 1), range(self.n_cols))

    def within(self, rows: range, columns: range) -> list[Patch]:
        return list(dict.fromkeys(self.at[place] for place in product(rows, columns)))

    def merge(self, rows: range, columns: range) -> Patch:
        """One cell for the rectangle, grown until it cuts through no other."""
        parts = self.within(rows, columns)
        if len(parts) == 1:
            return parts[0]
        whole = _hull([p.rows for p in parts]), _hull([p.columns for p in parts])
        if whole != (rows, columns):
            return self.merge(*whole)
        merged = Patch(rows, columns, [text for part in parts for text in part.texts])
        self.at.update(dict.fromkeys(product(rows, columns), merged))
        return merged

    def box(self, patch: Patch) -> Box:
        left, right = self.columns[patch.columns.start], self.columns[patch.columns.stop]
        top, bottom = self.rows[patch.rows.start], self.rows[patch.rows.stop]
        return Box(round(left), round(top), round(right), round(bottom))


def _hull(ranges: list[range]) -> range:
    return range(min(r.start for r in ranges), max(r.stop for r in ranges))


def build_grid(texts: list[Text], rows: list[float], columns: list[float], page: Page) -> Grid:
    height = page.text_height
    grid = Grid(rows, columns)
    inner, reach = rows[1:-1], ON_BORDER * height
    for text in texts:
        near = text.grown(2 * height, reach)
        if (
            text.is_mark(height)
            and any_between(inner, text.centre_y - reach, text.centre_y + reach)
            and (page.is_blurred or page.edges.across(near.top, near.bottom, near.left, near.right))
        ):
            continue  # what is left of a line
        first, last = (bisect(inner, text.baseline - share * height) for share in (0.75, 0.25))
        grid.merge(range(first, last + 1), columns_of(text, columns, height)).texts.append(text)
    beside, below = find_borders(rows, columns, page)
    _merge_where_lines_are_missing(grid, beside, below, height)
    _merge_running_text(grid, below)
    return grid


def _merge_where_lines_are_missing(
    grid: Grid, beside: np.ndarray, below: np.ndarray, height: float
) -> None:
    for c, drawn in enumerate(beside, 1):
        if drawn.mean() < 0.4:
            continue
        for r in np.flatnonzero(~drawn).tolist():
            if not (grid.at[r, c - 1].texts and grid.at[r, c].texts):
                grid.merge(range(r, r + 1), range(c - 1, c + 1))
    is_open = beside.sum() < 0.4 * beside.size
    for r, drawn in enumerate(below, 1):
        if not drawn.any():
            continue
        is_record = is_open and any(is_figure(t.text) for p in grid.row(r)[1:] for t in p.texts)
        for c in np.flatnonzero(~drawn).tolist():
            upper, lower = grid.at[r - 1, c], grid.at[r, c]
            # In accounts, the rules below headings and above totals leave out the labels.
            if is_record and ((upper.texts and lower.texts) or not below[:, c].any()):
                continue
            if upper.columns == lower.columns and are_one_text(upper, lower, height):
                grid.merge(range(r - 1, r + 1), upper.columns)


def _merge_running_text(grid: Grid, below: np.ndarray) -> None:
    """A sentence may run on beside several rows, in lines that are closer than those rows."""
    pitches = {}
    for r, c in product(range(1, grid.n_rows), range(grid.n_cols)):
        upper, lower = grid.at[r - 1, c], grid.at[r, c]
        if upper is not lower and upper.columns == lower.columns and upper.texts and lower.texts:
            baselines = [[text.baseline for text in patch.texts] for patch in (upper, lower)]
            pitches[r, c] = min(baselines[1]) - max(baselines[0])
    usual = median(pitches.values()) if pitches else 0
    for (r, c), pitch in pitches.items():
        is_rest = all(text.text[0].islower() for text in grid.at[r, c].texts)
        if pitch < RUNNING * usual and is_rest and not below[r - 1, c]:
            grid.merge(range(r - 1, r + 1), range(c, c + 1))


def are_one_text(upper: Patch, lower: Patch, height: float) -> bool:
    if not (upper.texts and lower.texts):
        return True
    if any(NUMBER.fullmatch(patch.texts[0].text) for patch in (upper, lower)):
        return False
    return around(lower.texts).top - around(upper.texts).bottom < WRAP_GAP * height
