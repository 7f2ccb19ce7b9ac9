"""Offers that point at cells: look-ups, and comparisons and arithmetic between named cells."""

import re
from collections.abc import Iterator

from tablereason.strategies.grounding.offers.conditions import bounds
from tablereason.strategies.grounding.offers.fit import Offer
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.measuring import wants_highest
from tablereason.strategies.grounding.offers.over_series import (
    across,
    calculated,
    compared,
    from_one,
    gathered,
)
from tablereason.strategies.grounding.offers.series import (
    KEPT_LINES,
    YEAR,
    along_rows,
    down_columns,
    named_members,
)
from tablereason.strategies.grounding.offers.wording import CUES
from tablereason.tables.numbers import is_blank

_KEPT_ROWS = 30


def offers(links: Links) -> Iterator[Offer]:
    rows = _likely_rows(links)
    yield from _look_ups(links, rows)
    yield from _years(links)
    row_series = list(along_rows(links, rows[:KEPT_LINES]))
    for series in (*row_series, *down_columns(links, rows)):
        for members in named_members(links, series.members):
            fit = sum((member.fit for member in members), series.fit)
            yield from gathered(links, fit, members, series.fit)
            if len(members) == 2:
                yield from calculated(links, fit, *members)
                yield from compared(links, fit, *members)
        yield from from_one(links, series)
    for series in row_series:
        yield from across(links, series)


def verdicts(links: Links) -> Iterator[Offer]:
    """For "is A larger than B?"."""
    wording, rows = links.wording, _likely_rows(links)
    for series in (*along_rows(links, rows[:KEPT_LINES]), *down_columns(links, rows)):
        for first, second, *more in named_members(links, series.members):
            for name in ("more", "less"):
                if not more and wording.has("than") and (cue := wording.cue(name)):
                    is_up = wants_highest(links, links.outline.columns[first.col - 1], name)
                    query = f"iif({first} {'>' if is_up else '<'} {second}, 'yes', 'no')"
                    yield Offer(series.fit + first.fit + second.fit + cue, query)


def _likely_rows(links: Links) -> list[int]:
    outline = links.outline
    rows = sorted(links.named_rows, key=lambda row: -links.row_fit(row).score)[:_KEPT_ROWS]
    rows = [row for row in rows if not links.is_one_of_many(row)]
    rows += [row for row in sorted(outline.totals)[-2:] if row not in rows]
    return rows or (outline.rows if len(outline.rows) == 1 else [])


def _look_ups(links: Links, rows: list[int]) -> Iterator[Offer]:
    outline, wording = links.outline, links.wording
    for column in outline.columns:
        target = links.as_answer(column)
        if re.search(CUES["change"], column.header.casefold()) and wording.cue("change"):
            target += wording.explaining(" ".join(YEAR.findall(wording.text)))
        if re.search(r"(?i)\b(total|all|overall)$", column.header):
            target += 0.2
        for row in rows:
            text = outline.text(row, column.col)
            if is_blank(text):
                continue
            fit = links.row_fit(row, column.col) + target + 0.15 * (row in outline.totals)
            if column.kind == "text" and wording.wanted == "number" and re.search(r"\d", text):
                fit += 1.0  # a column of mixed facts
            if wording.wanted == "number" and column.kind == "number" and row in links.named_rows:
                fit += 0.3 * (links.row_fit(row, column.col).score > 0.5)
            own = links.named_rows.get(row, {}).get(column.col)
            if own and own.bonus > -0.35:  # a question does not hold its answer
                fit += -1.5
            yield Offer(fit, cells=((row, column.col),))


def _years(links: Links) -> Iterator[Offer]:
    """For "which years does this cover?"."""
    outline, wording = links.outline, links.wording
    if wording.wanted == "time" and wording.wants_several and not any(bounds(wording)):
        years = [YEAR.findall(column.header) for column in outline.columns]
        cols = {found[0]: col for col, found in enumerate(years, 1) if found}
        if len(cols) > 1:
            about = max(map(links.row_fit, outline.rows[:_KEPT_ROWS]), key=lambda fit: fit.score)
            rows = range(1, outline.header_rows + 1)
            tops = [next(r for r in rows if y in outline.text(r, c)) for y, c in cols.items()]
            cells = [f"year_in(@r{r}c{c})" for r, c in zip(tops, cols.values(), strict=True)]
            yield Offer(about + wording.explaining("years") + 0.9, f"SELECT {', '.join(cells)}")
