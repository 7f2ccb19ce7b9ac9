"""Which columns a question compares by, and which way."""

import re

from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.strategies.grounding.offers.linking import RANKING, Links
from tablereason.tables.columns import Column
from tablereason.tables.numbers import parse_number

_KEPT_COLUMNS = 5
TIME_WORDS = r"(old|young|new|lat|earli)e(st|r)|recent(ly)?"


def wants_highest(links: Links, column: Column, cue: str) -> bool:
    """Words such as "best" and "oldest" point up in one column and down in another."""
    wording, is_up = links.wording, cue in ("most", "more")
    if links.is_time(column):
        return not is_up if wording.has(r"(old|young)e(st|r)") else is_up
    sample = next(filter(None, map(parse_number, column.values)), None)
    is_duration = "time" in column.header.casefold() or (sample and sample.unit == "seconds")
    if is_duration and wording.has(r"(fast|slow)e(st|r)|best|better|worst|worse|top"):
        return not is_up
    return not is_up if RANKING.search(column.header) else is_up


def measures(links: Links) -> list[tuple[Column, Fit]]:
    """The columns that may be compared, likeliest first."""
    found = []
    for column in links.outline.columns:
        fit = links.headers[column.col]
        if links.is_time(column):
            words = links.wording.find(TIME_WORDS)
            is_span = links.wording.cue("difference") and links.is_asked_for(column)
            found.append((column, fit + (0.7 if words else 0.0 if is_span else -1.5)))
        elif column.kind == "number":
            is_ranked = RANKING.search(column.header) and links.wording.has("best|worst|top|better")
            is_total = column.header.casefold().endswith("total")
            is_serial = column.col == 1 and not fit.explained
            found.append((column, fit + (0.5 * bool(is_ranked) + 0.2 * is_total - 0.3 * is_serial)))
    return sorted(found, key=lambda entry: -entry[1].score)[:_KEPT_COLUMNS]


def adds_up(column: Column) -> bool:
    return not re.search(r"(?i)price|rate|%|percent|\bper\b|\b(age|average|avg)\b", column.header)
