"""Which columns a question compares by, and which way."""

from typing import NamedTuple

from tablereason.strategies.grounding.offers.fields import Field
from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.tables.numbers import parse_number

_KEPT_COLUMNS = 5
TIME_WORDS = r"(old|young|new|lat|earli)e(st|r)|recent(ly)?|been( \w+){1,4} longest"


class Measure(NamedTuple):
    column: Field
    fit: Fit


def wants_highest(links: Links, column: Field, cue: str) -> bool:
    """Words such as "best" and "oldest" point up in one column and down in another."""
    wording, is_up = links.wording, cue in ("most", "more")
    if column.is_time:
        return not is_up if wording.has(r"(old|young|long)e(st|r)") else is_up
    sample = next(filter(None, map(parse_number, column.values)), None)
    is_duration = "time" in column.header.casefold() or (sample and sample.unit == "seconds")
    if is_duration and wording.has(r"(fast|slow)e(st|r)|best|better|worst|worse|top"):
        return not is_up
    return not is_up if column.is_rank else is_up


def measures(links: Links) -> list[Measure]:
    """The columns that may be compared, likeliest first."""
    found = []
    for column in links.columns:
        fit = links.headers[column.col]
        if column.is_time:
            words = links.wording.find(TIME_WORDS)
            is_span = links.wording.cue("difference") and links.is_asked_for(column)
            found.append(Measure(column, fit + (0.7 if words else 0.0 if is_span else -1.5)))
        elif column.kind == "number":
            is_ranked = column.is_rank and links.wording.has("best|worst|top|better")
            is_total = column.header.casefold().endswith("total")
            is_serial = column.col == 1 and not fit.explained
            bonus = 0.5 * bool(is_ranked) + 0.2 * is_total - 0.3 * is_serial
            found.append(Measure(column, fit + bonus))
    return sorted(found, key=lambda measure: -measure.fit.score)[:_KEPT_COLUMNS]
