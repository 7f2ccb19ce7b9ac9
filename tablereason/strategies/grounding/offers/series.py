"""Figures along a row or down a column, and those of them that a question names."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

from tablereason.strategies.grounding.offers.fields import Field
from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.measuring import measures
from tablereason.strategies.grounding.offers.sql import literal
from tablereason.strategies.grounding.offers.wording import Wording
from tablereason.tables.numbers import YEAR, parse_number
from tablereason.tables.words import stem

_KEPT_LINES, _KEPT_ROWS = 6, 30
_UNLIKE_COST = 0.5


class Member(NamedTuple):
    """A cell of a series, or with row 0 a whole column, and what tells it from the others."""

    row: int
    col: int
    name: str
    fit: Fit
    text: str
    place: int = 0
    """Where the question names it."""

    @property
    def amount(self) -> float:
        number = parse_number(self.text)
        return number.value if number else 0.0

    def __str__(self) -> str:
        return f"@r{self.row}c{self.col}" if self.row else f"c{self.col}"


class Series(NamedTuple):
    """Figures along one row or down one column."""

    fit: Fit
    members: list[Member]


def all_series(links: Links) -> Iterator[Series]:
    rows = likely_rows(links)
    yield from _along_rows(links, rows[:_KEPT_LINES])
    yield from _down_columns(links, rows)


def likely_rows(links: Links) -> list[int]:
    outline = links.outline
    rows = sorted(links.named_rows, key=lambda row: -links.row_fit(row).score)[:_KEPT_ROWS]
    rows = [row for row in rows if not links.is_one_of_many(row)]
    rows += [row for row in sorted(outline.totals)[-2:] if row not in rows]
    return rows or (outline.rows if len(outline.rows) == 1 else [])


def _under(links: Links, row: int, column: Field) -> Member:
    text = links.outline.text(row, column.col)
    return Member(row, column.col, column.header, links.headers[column.col], text)


def _along_rows(links: Links, rows: list[int]) -> Iterator[Series]:
    outline = links.outline
    for row in rows:
        members = [
            _under(links, row, column)
            for column in links.columns
            if parse_number(outline.text(row, column.col))
            and column.col not in outline.label_columns
            and not outline.holds_years(column)
            and not (column.col == 1 and column.kind == "number")
        ]
        yield Series(links.row_fit(row), members)


def column_pairs(links: Links) -> Iterator[list[Member]]:
    """Two columns of figures that the question names, or the two periods that it must mean."""
    columns = [c for c in links.columns if c.is_amount and c.col > 1]
    members = [_under(links, links.outline.rows[0], c)._replace(row=0) for c in columns]
    yield from (pair for pair in named_members(links, members) if len(pair) == 2)
    # In "over budget", the other column goes without saying.
    for found in links.wording.find(
        r"(?:over|under|above|below|within|exceed\w*) (?:the |its |their )?(\w+)"
    ):
        for limit, other in permutations(members, 2):
            if stem(found[1]) in limit.fit.explained and abs(limit.col - other.col) == 1:
                yield [other._replace(fit=Fit(other.fit.explained, -0.2)), limit]
    if links.wording.cue("change") and len(YEAR.findall(links.wording.text)) < 2:
        for kind in {YEAR.sub("", member.name) for member in members}:
            alike = sorted(
                (m for m in members if YEAR.sub("", m.name) == kind), key=lambda m: m.name
            )
            if len(alike) > 1 and YEAR.search(alike[0].name):
                yield alike[-2:]


def _down_columns(links: Links, rows: list[int]) -> Iterator[Series]:
    outline = links.outline
    for column, fit in measures(links):
        members = []
        for row in rows[: 2 * _KEPT_LINES]:
            if outline.value(row, column.col) is not None:
                named = links.named_rows.get(row, {})
                name = outline.text(row, naming_column(named))
                members.append(
                    _under(links, row, column)._replace(name=name, fit=links.row_fit(row))
                )
        yield Series(fit, members)


def in_time_order(wording: Wording, first: Member, second: Member) -> tuple[Member, Member]:
    years = [YEAR.findall(member.name)[:1] for member in (first, second)]
    is_dated = all(years) and years[0] != years[1]
    is_forward = years[0] < years[1] if is_dated else wording.has("from|between")
    return (first, second) if is_forward else (second, first)


def naming_column(fits: dict[int, Fit]) -> int:
    """Of cells that the question names in full, the last is the most specific."""
    whole = [col for col, fit in fits.items() if 0 < col <= 2 and fit.bonus > -0.1]
    return max(whole or [max(fits.keys() - {0}, key=lambda col: fits[col].score, default=1)])


def named_members(links: Links, members: list[Member]) -> Iterator[list[Member]]:
    """Sets of members that the question names apart, in the order in which it names them."""
    likely = sorted(members, key=lambda member: -member.fit.score)[:_KEPT_LINES]
    for size in (2, 3, 4):
        for chosen in combinations(likely, size):
            own = [m.fit.beyond(sum((o.fit for o in chosen if o is not m), Fit())) for m in chosen]
            if all(own):
                # The cost of an imprecise name is paid in part, or pairs would never win.
                cost = _UNLIKE_COST * _unlikeness(links, chosen) / size
                placed = [
                    m._replace(
                        fit=m.fit + (-m.fit.bonus / 2 - cost), place=links.wording.place(words)
                    )
                    for m, words in zip(chosen, own, strict=True)
                ]
                yield sorted(placed, key=lambda member: member.place)


def name_of_extreme(members: list[Member], is_highest: bool) -> str:
    extreme = f"{'max' if is_highest else 'min'}({', '.join(map(str, members))})"
    names = told_apart([member.name for member in members])
    cases = (f"WHEN {m} THEN {literal(name)}" for m, name in zip(members, names, strict=True))
    return f"CASE {extreme} {' '.join(cases)} END"


def told_apart(names: list[str]) -> list[str]:
    """Of a header's levels, those that differ."""
    levels = [name.split(" / ") for name in names]
    shared = set.intersection(*map(set, levels))
    return [" / ".join([part for part in parts if part not in shared] or parts) for parts in levels]


def _unlikeness(links: Links, members: Sequence[Member]) -> int:
    """People compare like with like: in how many levels beyond one do their headers differ?"""
    if members[0].row == members[1].row:
        paths = [member.name.split(" / ") for member in members]
    else:
        paths = [links.outline.label(member.row).split(" / ") for member in members]
    return max(sum(len({*level}) > 1 for level in zip(*paths, strict=False)) - 1, 0)
