"""Which columns a heading in an upper level of the header stands for."""

from dataclasses import dataclass

from tablereason.reading.pdf.columns import columns_of
from tablereason.reading.pdf.page import Word
from tablereason.reading.pdf.rows import Row
from tablereason.reading.pdf.rules import Rule, Rules, parts

_SLACK = 3  # points between a boundary and the rule that draws it


@dataclass
class Columns:
    edges: list[float]
    rules: Rules

    def __len__(self) -> int:
        return len(self.edges) - 1

    def is_ruled(self, col: int, y: float) -> bool:
        """Whether a rule runs down the column's left side at this height."""
        return parts(self.rules.upright, self.edges[col] - _SLACK, self.edges[col] + _SLACK, y)

    def of(self, phrase: Word) -> range:
        return columns_of(phrase, self.edges[1:-1])

    def centre(self, columns: range, row: Row) -> float:
        """Of the row's text in these columns, where there is any."""
        first, last = row.cells.get(columns[0]), row.cells.get(columns[-1])
        left = first[0].left if first else self.edges[columns.start]
        return (left + (last[0].right if last else self.edges[columns.stop])) / 2


def heading_spans(row: Row, below: Row, columns: Columns) -> list[range]:
    """A heading spans the columns that its own rule underlines, or that it is centred on."""
    used = {0} | {col for phrase in row.phrases for col in columns.of(phrase)}
    headings = [phrases[0] for col, phrases in sorted(row.cells.items()) if col]
    spans = []
    for heading in headings:
        own = columns.of(heading)
        room = _room(own, used, heading.y, columns)
        if underline := _own_rule(heading, row, columns.rules.level[row.band : below.band]):
            centres = {col: columns.centre(range(col, col + 1), below) for col in room}
            covered = [*own, *(c for c in room if underline.start < centres[c] < underline.end)]
            span = range(min(covered), max(covered) + 1)
        elif len(own) > 1 or 2 * len(headings) <= len(below.cells.keys() - {0}):
            span = _best_centred(heading, own, room, below, columns)
        else:
            span = own
        used.update(span)
        spans.append(span)
    return spans


def _room(own: range, used: set[int], y: float, columns: Columns) -> range:
    """The heading's columns and the free ones beside them."""
    start, stop = own.start, own.stop
    while start - 1 not in used and start > 0 and not columns.is_ruled(start, y):
        start -= 1
    while stop not in used and stop < len(columns) and not columns.is_ruled(stop, y):
        stop += 1
    return range(start, stop)


def _own_rule(heading: Word, row: Row, rules: list[Rule]) -> Rule | None:
    for rule in rules:
        above = [first for first, *_ in row.cells.values() if rule.start < first.x < rule.end]
        if above == [heading]:
            return rule
    return None


def _best_centred(heading: Word, own: range, room: range, below: Row, columns: Columns) -> range:
    def misfit(span: range) -> tuple[int, int]:
        return int(abs(columns.centre(span, below) - heading.x) / (1.5 * heading.size)), -len(span)

    starts, stops = range(room.start, own.start + 1), range(own.stop, room.stop + 1)
    return min((range(start, stop) for start in starts for stop in stops), key=misfit)
