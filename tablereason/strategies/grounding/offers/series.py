"""Figures along a row or down a column, and those of them that a question names."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.measuring import measures
from tablereason.tables.numbers import parse_number

KEPT_LINES = 6
YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


class Member(NamedTuple):
    """A cell of a series, and the header or label that tells it from the others."""

    row: int
    col: int
    name: str
    fit: Fit
    place: int = 0
    """Where the question names it."""

    def __str__(self) -> str:
        return f"@r{self.row}c{self.col}"


class Series(NamedTuple):
    """Figures along one row or down one column."""

    fit: Fit
    members: list[Member]


def along_rows(links: Links, rows: list[int]) -> Iterator[Series]:
    outline = links.outline
    for row in rows:
        members = [
            Member(row, column.col, column.header, links.headers[column.col])
            for column in outline.columns
            if parse_number(outline.text(row, column.col))
            and column.col not in outline.label_columns
            and not (column.kind == "number" and outline.holds_years(column))
        ]
        yield Series(links.row_fit(row), members)


def down_columns(links: Links, rows: list[int]) -> Iterator[Series]:
    outline = links.outline
    for column, fit in measures(links):
        members = []
        for row in rows[: 2 * KEPT_LINES]:
            if outline.value(row, column.col) is not None:
                named = links.named_rows.get(row, {})
                name = outline.text(row, naming_column(named))
                members.append(Member(row, column.col, name, links.row_fit(row)))
        yield Series(fit, members)


def naming_column(fits: dict[int, Fit]) -> int:
    """Of cells that the question names in full, the last is the most specific."""
    whole = [col for col, fit in fits.items() if 0 < col <= 2 and fit.bonus > -0.1]
    return max(whole or [max(fits.keys() - {0}, key=lambda col: fits[col].score, default=1)])


def named_members(links: Links, members: list[Member]) -> Iterator[list[Member]]:
    """Sets of members that the question names apart, in the order in which it names them."""
    likely = sorted(members, key=lambda member: -member.fit.score)[:KEPT_LINES]
    for size in (2, 3, 4):
        for chosen in combinations(likely, size):
            own = [m.fit.beyond(sum((o.fit for o in chosen if o is not m), Fit())) for m in chosen]
            if all(own):
                # The cost of an imprecise name is paid in part, or pairs would never win.
                placed = [
                    m._replace(fit=m.fit + -m.fit.bonus / 2, place=links.wording.place(words))
                    for m, words in zip(chosen, own, strict=True)
                ]
                yield sorted(placed, key=lambda member: member.place)
