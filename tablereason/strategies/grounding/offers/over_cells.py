"""Offers that point at cells: look-ups, and comparisons and arithmetic between named cells."""

import re
from collections.abc import Iterator

from tablereason.strategies.grounding.offers.across import across
from tablereason.strategies.grounding.offers.bounds import bounds
from tablereason.strategies.grounding.offers.cues import CUES
from tablereason.strategies.grounding.offers.fit import Offer
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.over_series import (
    calculated,
    compared,
    from_one,
    gathered,
)
from tablereason.strategies.grounding.offers.series import all_series, likely_rows, named_members
from tablereason.strategies.grounding.offers.targets import as_answer
from tablereason.tables.numbers import YEAR, is_blank

_TRIED_ROWS = 30


def offers(links: Links) -> Iterator[Offer]:
    yield from _look_ups(links, likely_rows(links))
    yield from _years(links)
    for series in all_series(links):
        for members in named_members(links, series.members):
            fit = sum((member.fit for member in members), series.fit)
            yield from gathered(links, fit, members, series.fit)
            if len(members) == 2:
                yield from compared(links, fit, *members)
            if len(members) == 2 and links.wording.wanted not in ("name", "time"):
                yield from calculated(links, fit, *members)
        yield from from_one(links, series)
        if len({member.row for member in series.members}) == 1:
            yield from across(links, series)


def _look_ups(links: Links, rows: list[int]) -> Iterator[Offer]:
    outline, wording = links.outline, links.wording
    for column in links.columns:
        target = as_answer(links, column)
        if re.search(CUES["change"], column.header.casefold()) and wording.cue("change"):
            target += wording.explaining(" ".join(YEAR.findall(wording.text)))
        if re.search(r"(?i)\b(total|all|overall)$", column.header):
            target += 0.2
        if "%" in column.header or "percent" in column.header.casefold():
            target += 0.1 if wording.cue("percent") else -0.15
        for row in rows:
            text = outline.text(row, column.col)
            if is_blank(text):
                continue
            fit = links.row_fit(row, column.col) + target + 0.15 * (row in outline.totals)
            is_mixed = column.kind == "text" and not column.is_time
            if is_mixed and wording.wanted == "number" and re.search(r"\d", text):
                fit += 1.0  # a column of mixed facts
            if wording.wanted == "number" and column.kind == "number" and row in links.named_rows:
                fit += 0.3 * (links.row_fit(row, column.col).score > 0.5)
            if links.named_rows.get(row, {}).keys() == {0} and row not in outline.totals:
                fit += -0.5  # only its section is named
            own = links.named_rows.get(row, {}).get(column.col)
            if own and own.bonus > -0.35:  # a question does not hold its answer
                fit += -1.5
            yield Offer(fit, cells=((row, column.col),))


def _years(links: Links) -> Iterator[Offer]:
    """For "which years does this cover?"."""
    outline, wording = links.outline, links.wording
    if wording.wanted == "time" and wording.wants_several and not any(bounds(wording)):
        years = [YEAR.findall(column.header) for column in links.columns]
        cols = {found[0]: col for col, found in enumerate(years, 1) if found}
        if len(cols) > 1:
            about = max(map(links.row_fit, outline.rows[:_TRIED_ROWS]), key=lambda fit: fit.score)
            rows = range(1, outline.header_rows + 1)
            tops = [next(r for r in rows if y in outline.text(r, c)) for y, c in cols.items()]
            cells = [f"year_in(@r{r}c{c})" for r, c in zip(tops, cols.values(), strict=True)]
            yield Offer(about + wording.explaining("years") + 0.9, f"SELECT {', '.join(cells)}")
