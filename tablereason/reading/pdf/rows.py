"""Which lines of text make up each of a table's rows."""

import re
from bisect import bisect
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import median

from tablereason.reading.header_rows import is_figure, is_year
from tablereason.reading.pdf.columns import columns_of
from tablereason.reading.pdf.page import Word
from tablereason.reading.pdf.phrases import BULLET, TextLine
from tablereason.reading.pdf.rules import Rules

_MAX_HEADER_LINES = 8
_FOOTNOTE_MARK = re.compile(r"\(\d\)")
_UNFINISHED = re.compile(r"(?:[,/&]|\w-|\b(?:and|or|of|the|for|to|in|by|with|on|from))$")


@dataclass
class Row:
    """Phrases by the column in which they start, each list from the top."""

    cells: dict[int, list[Word]] = field(default_factory=dict)
    spans: list[range] = field(default_factory=list)
    """The columns of each phrase that crosses a boundary."""
    band: int = 0
    """Counts the level rules above it."""
    last_band: int = 0

    @property
    def phrases(self) -> list[Word]:
        return [phrase for phrases in self.cells.values() for phrase in phrases]

    @property
    def top(self) -> float:
        return min(phrase.top for phrase in self.phrases)

    @property
    def bottom(self) -> float:
        return max(phrase.bottom for phrase in self.phrases)

    @property
    def figure_columns(self) -> set[int]:
        return {col for col, (first, *_) in self.cells.items() if col and is_figure(first.text)}

    @property
    def has_data(self) -> bool:
        texts = (self.cells[col][0].text for col in self.figure_columns)
        values = [text for text in texts if not is_year(text)]
        if len(values) == 1 < len(self.cells) - 1 and _FOOTNOTE_MARK.fullmatch(values[0]):
            return False
        return bool(values) and (0 in self.cells or len(values) > 1)

    def __add__(self, other: "Row") -> "Row":
        cells = {
            c: self.cells.get(c, []) + other.cells.get(c, []) for c in self.cells | other.cells
        }
        return Row(cells, self.spans + other.spans, self.band, other.last_band)


def find_rows(
    text_lines: list[TextLine], boundaries: list[float], rules: Rules, is_boxed: bool
) -> tuple[list[Row], int]:
    """The rows, and how many of them are the header. `is_boxed`: rules part the columns too."""
    levels = [rule.at for rule in rules.level]
    lines = [_as_row(line, boundaries, levels) for line in text_lines]
    n_header_lines = _count_header_lines(lines, rules, is_boxed)
    header = _header_rows(lines[:n_header_lines])
    wrapping = _Wrapping(lines[n_header_lines:])
    bands = [list(band) for _, band in groupby(lines[n_header_lines:], lambda line: line.band)]
    body = []
    for band in bands:
        rows = wrapping.into_rows(band)
        is_whole_body = len(bands) < 3 and len(band) > len(lines) / 2 and len(rows) > 2
        n_with_figures = sum(len(row.cells) > 1 and bool(row.figure_columns) for row in rows)
        has_labels = sum(0 in row.cells for row in rows) > 1
        is_stacked = n_with_figures > 1 and (has_labels or not all(map(_is_in_brackets, rows[1:])))
        body += _paragraph_rows(band) if is_boxed and not (is_whole_body or is_stacked) else rows
    return header + (_without_false_breaks(body, rules) if is_boxed else body), len(header)


def _without_false_breaks(rows: list[Row], rules: Rules) -> list[Row]:
    """A rule beside wrapped text, such as the edge of a label's shading, starts no row."""
    kept = rows[:1]
    for row in rows[1:]:
        above = kept[-1]
        between = rules.level[above.last_band : row.band]
        if between and all(
            col in above.cells
            and is_wrapped(above.cells[col][-1], first)
            and not any(rule.start < first.x < rule.end for rule in between)
            for col, (first, *_) in row.cells.items()
        ):
            kept[-1] += row
        else:
            kept.append(row)
    return kept


def is_wrapped(above: Word, below: Word) -> bool:
    return below.top - above.bottom < above.size / 2 and not is_figure(below.text)


def _is_in_brackets(row: Row) -> bool:
    """Such as the standard errors under their estimates."""
    return all(phrase.text.startswith(("(", "[")) for phrase in row.phrases)


def _paragraph_rows(band: list[Row]) -> list[Row]:
    """What rules enclose is one row, unless a blank line runs across it above a new label."""
    rows = [band[0]]
    for line in band[1:]:
        has_gap = line.top - rows[-1].bottom > 0.8 * line.phrases[0].size
        if has_gap and 0 in line.cells and 0 in rows[-1].cells and len(line.cells) > 1:
            rows.append(line)
        else:
            rows[-1] += line
    return rows


def _as_row(line: TextLine, boundaries: list[float], levels: list[float]) -> Row:
    band = bisect(levels, median(phrase.y for phrase in line))
    row = Row(band=band, last_band=band)
    for phrase in line:
        columns = columns_of(phrase, boundaries)
        row.cells.setdefault(columns.start, []).append(phrase)
        if len(columns) > 1:
            row.spans.append(columns)
    return row


def _count_header_lines(lines: list[Row], rules: Rules, is_boxed: bool) -> int:
    """The header ends at the first rule across the table, or else above the first figures."""
    left = min(phrase.right for line in lines for phrase in line.phrases)
    right = max(phrase.left for line in lines for phrase in line.phrases)
    for index, (above, below) in enumerate(pairwise(lines[: _MAX_HEADER_LINES + 2]), 1):
        if sum(line.has_data for line in lines[:index]) > (2 if is_boxed else 0):
            break
        between = rules.level[above.band : below.band]
        is_across = sum(rule.end - rule.start for rule in between) > right - left
        if is_across and any(rule.start < left for rule in between):
            is_group_only = all(len(line.cells) < 2 or line.spans for line in lines[:index])
            if not is_group_only or below.has_data or index == len(lines) - 1:
                before = lines[index - 2]
                opens_section = index > 1 and set(above.cells) == {0} and 0 not in before.cells
                return index - (opens_section and not is_boxed and above.top > before.bottom)
    count = next((index for index, line in enumerate(lines) if line.has_data), 1)
    while count > 1 and set(lines[count - 1].cells) == {0}:  # the first section's label
        count -= 1
    is_header = count <= _MAX_HEADER_LINES and sum(0 in line.cells for line in lines[:count]) < 3
    return count if is_header else 1


def _header_rows(lines: list[Row]) -> list[Row]:
    """A header's lines are one row, until a rule or a change of spans starts another level."""
    rows: list[Row] = []
    for line in lines:
        if rows and line.band == rows[-1].band and not _changes_level(rows[-1], line):
            rows[-1] += line
        else:
            rows.append(line)
    return rows


def _changes_level(above: Row, below: Row) -> bool:
    upper, lower = above.phrases[-1], below.phrases[-1]
    is_restyled = upper.size > 1.1 * lower.size or upper.is_bold > lower.is_bold
    is_apart = below.top - above.bottom > 0.7 * lower.size or is_restyled
    if is_apart and 0 < len(above.cells.keys() - {0}) <= len(below.cells.keys() - {0}) / 2:
        return True
    return any(
        sum(col in span for col in other.cells) > 1
        for row, other in ((above, below), (below, above))
        for span in row.spans
    )


class _Wrapping:
    """Tells wrapped text from a new row, where no rule does."""

    def __init__(self, lines: list[Row]) -> None:
        self._widths: dict[int, float] = {}
        for line in lines:
            spanning = {span.start for span in line.spans}
            for col in line.cells.keys() - spanning:
                first, last = line.cells[col][0], line.cells[col][-1]
                self._widths[col] = max(self._widths.get(col, 0), last.right - first.left)
        gaps = [b.top - a.bottom for a, b in pairwise(lines) if len(b.cells) > 1 and 0 in b.cells]
        self._row_gap = median(gaps) if gaps else 0

    def into_rows(self, lines: list[Row]) -> list[Row]:
        rows = [lines[0]]
        for line, following in zip(lines[1:], [*lines[2:], None], strict=False):
            if self._continues(rows[-1], line, following):
                rows[-1] += line
            else:
                rows.append(line)
        return rows

    def _continues(self, row: Row, line: Row, following: Row | None) -> bool:
        gap, size = line.top - row.bottom, line.phrases[0].size
        shared = row.cells.keys() & line.cells.keys()
        if row.figure_columns & line.figure_columns:
            return False
        if gap < -0.15 * size:  # cells that are centred beside a wrapped one
            return True
        if not shared:
            return gap < self._row_gap + size / 2 and 0 not in line.cells and not line.spans
        if gap > 1.5 * size and 0 in line.cells:
            return False
        if following and following.top < line.bottom - 0.15 * size and 0 in line.cells:
            return False
        pairs = [(col, row.cells[col], line.cells[col][0]) for col in shared]
        if any(is_figure(above[-1].text) and is_figure(below.text) for _, above, below in pairs):
            return False
        is_tight = gap < self._row_gap - 0.2 * size
        reads_on = any(_reads_on(above, below) for _, above, below in pairs)
        overflows = all(self._overflows(col, above[-1], below) for col, above, below in pairs)
        if 0 not in line.cells:
            return (
                len(shared) == 1 or is_tight or reads_on or (overflows and not line.figure_columns)
            )
        if 0 not in row.cells:
            return reads_on or is_tight
        label, next_label = row.cells[0], line.cells[0][0]
        if label[-1].text.endswith(":") or label[-1].is_bold != next_label.is_bold:
            return False
        is_outdented = next_label.left < label[0].left - 2 and abs(next_label.x - label[0].x) > 2
        if is_outdented and next_label.text[0].isupper():  # the next section
            return False
        if len(shared) > 1:
            is_new_entry = next_label.text[0].isupper() and label[-1].text[-1].isalpha()
            return overflows and (is_tight or (_reads_on(label, next_label) and not is_new_entry))
        return reads_on or (is_tight and (overflows or len(line.cells) == 1))

    def _overflows(self, col: int, above: Word, below: Word) -> bool:
        """Whether the first word below would not have fitted on the line above."""
        share = (len(below.text.split()[0]) + 1) / len(below.text)
        needed = above.right - above.left + share * (below.right - below.left)
        return needed > self._widths.get(col, 0) and not is_figure(above.text)


def _reads_on(above: list[Word], below: Word) -> bool:
    starts_sentence = above[0].text[0].isupper() or BULLET.match(above[0].text)
    is_lower = below.text.lstrip("(")[:1].islower()
    return bool(_UNFINISHED.search(above[-1].text) or (starts_sentence and is_lower))
