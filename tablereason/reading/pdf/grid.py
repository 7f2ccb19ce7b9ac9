"""The words and rules of one region, to a table with its merged cells."""

from dataclasses import dataclass
from itertools import pairwise

from tablereason.reading.boxes import union
from tablereason.reading.pdf.columns import find_columns
from tablereason.reading.pdf.page import Word
from tablereason.reading.pdf.phrases import TextLine, wording
from tablereason.reading.pdf.rows import Row, find_rows, is_wrapped
from tablereason.reading.pdf.rules import Rules
from tablereason.reading.pdf.spans import Columns, heading_spans
from tablereason.tables import BBox, Cell, Table

_MOSTLY = 0.6


@dataclass
class _Patch:
    rows: range
    columns: range
    phrases: list[Word]


def build_table(lines: list[TextLine], rules: Rules, box: BBox) -> Table:
    return _Grid(lines, rules, box).table()


class _Grid:
    def __init__(self, lines: list[TextLine], rules: Rules, box: BBox) -> None:
        self._rules = rules
        left, top, right, bottom = union([box, *(word.bbox for line in lines for word in line)])
        boundaries = find_columns(lines, rules)
        self._xs = [left, *boundaries, right]
        self._columns = Columns(self._xs, rules)
        self._is_ruled = [
            sum(self._columns.is_ruled(col, line[0].y) for line in lines) > _MOSTLY * len(lines)
            for col in range(1, len(self._columns))
        ]
        self._is_boxed = any(self._is_ruled) and 2 * sum(self._is_ruled) >= len(boundaries) - 1
        self._rows, self._n_header_rows = find_rows(lines, boundaries, rules, self._is_boxed)
        self._ys = [top, *(self._row_edge(a, b) for a, b in pairwise(self._rows)), bottom]

    def table(self) -> Table:
        patches: list[_Patch] = []
        above: dict[range, _Patch] = {}
        for index in range(len(self._rows)):
            current = {}
            for patch in self._row_patches(index):
                upper = above.get(patch.columns)
                if upper and self._merges_down(upper, patch):
                    upper.rows = range(upper.rows.start, index + 1)
                    upper.phrases += patch.phrases
                    current[patch.columns] = upper
                else:
                    patches.append(patch)
                    current[patch.columns] = patch
            above = current
        xs, ys = self._xs, self._ys
        cells = [
            Cell(
                patch.rows.start + 1,
                patch.columns.start + 1,
                wording(patch.phrases),
                len(patch.rows),
                len(patch.columns),
                bbox=(
                    xs[patch.columns.start],
                    ys[patch.rows.start],
                    xs[patch.columns.stop],
                    ys[patch.rows.stop],
                ),
            )
            for patch in patches
        ]
        bbox = xs[0], ys[0], xs[-1], ys[-1]
        return Table(cells, len(ys) - 1, len(xs) - 1, self._n_header_rows, bbox=bbox)

    def _row_edge(self, above: Row, below: Row) -> float:
        between = self._rules.level[above.last_band : below.band]
        longest = max(between, key=lambda rule: rule.end - rule.start, default=None)
        return longest.at if longest else (above.bottom + below.top) / 2

    def _row_patches(self, index: int) -> list[_Patch]:
        row, y = self._rows[index], (self._ys[index] + self._ys[index + 1]) / 2
        is_header = index < self._n_header_rows
        spans = list(row.spans)
        if index < self._n_header_rows - 1:
            spans += heading_spans(row, self._rows[index + 1], self._columns)
        elif index and is_header and self._is_remark_on_all(row, self._rows[index - 1]):
            spans = [range(1, len(self._columns))]
        joined = {col for span in spans for col in span[1:]}  # to the column before
        patches: list[_Patch] = []
        for col in range(len(self._xs) - 1):
            phrases = row.cells.get(col, [])
            is_open = (
                col
                and not self._columns.is_ruled(col, y)
                and (self._is_ruled[col - 1] or (is_header and self._is_ruled_in_header(col)))
                and not (phrases and patches[-1].phrases)
            )
            if col in joined or is_open:
                patches[-1].columns = range(patches[-1].columns.start, col + 1)
                patches[-1].phrases += phrases
            else:
                patches.append(_Patch(range(index, index + 1), range(col, col + 1), list(phrases)))
        return patches

    def _is_remark_on_all(self, row: Row, names: Row) -> bool:
        """Such as "(in millions)", centred below the names of the columns."""
        first, *others = row.phrases
        left, right = self._xs[1], self._xs[-1]
        # The first boundary may lie far to the left of the names, in the gap after the labels.
        centres = (left + right) / 2, self._columns.centre(range(1, len(self._columns)), names)
        is_centred = any(abs(first.x - centre) < (right - left) / 7 for centre in centres)
        return not others and first.text.startswith("(") and is_centred

    def _is_ruled_in_header(self, col: int) -> bool:
        return self._columns.is_ruled(col, self._rows[self._n_header_rows - 1].phrases[0].y)

    def _merges_down(self, upper: _Patch, lower: _Patch) -> bool:
        index = lower.rows.start
        between = self._rules.level[self._rows[index - 1].last_band : self._rows[index].band]
        x = (self._xs[lower.columns.start] + self._xs[lower.columns.stop]) / 2
        if any(rule.start < x < rule.end for rule in between):
            return False
        if index < self._n_header_rows:
            return True
        if index == self._n_header_rows or not (between and self._is_boxed):
            return False
        if not (upper.phrases and lower.phrases):
            return True
        return is_wrapped(upper.phrases[-1], lower.phrases[0])
