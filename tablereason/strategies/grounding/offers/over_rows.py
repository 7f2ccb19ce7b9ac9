"""Offers that select rows: lists, counts, sums, and comparisons between groups."""

from collections.abc import Iterator

from tablereason.strategies.grounding.offers import derived, over_groups
from tablereason.strategies.grounding.offers.bounds import bounds
from tablereason.strategies.grounding.offers.conditions import conditions
from tablereason.strategies.grounding.offers.cues import CUES
from tablereason.strategies.grounding.offers.fields import Field
from tablereason.strategies.grounding.offers.fit import Fit, Offer
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.measuring import Measure, measures
from tablereason.strategies.grounding.offers.over_order import commonest, ends, extremes, neighbours
from tablereason.strategies.grounding.offers.sql import Condition, count, select
from tablereason.strategies.grounding.offers.targets import holds_numbers_of, targets
from tablereason.tables.words import stem


def offers(links: Links) -> Iterator[Offer]:
    wording, own, amounts = links.wording, targets(links), derived.amounts(links)
    scales, asked = measures(links) + amounts, [*own, *derived.periods(links)]
    if wording.wanted in (None, "number") and not links.outline.is_cross_table:
        asked += [Measure(column, fit + 0.9) for column, fit in amounts]
    picks_rows = wording.wanted == "name" or wording.has(CUES["count"]) or wording.wants_several
    for condition in conditions(links, picks_rows):
        yield from _counts(links, condition)
        for column, fit in asked:
            if column.col not in condition.fixed:
                yield from _from_column(links, condition, column, fit + condition.fit, scales)
    yield from neighbours(links, own)
    yield from _spreads(links)
    yield from over_groups.offers(links)


def _from_column(
    links: Links, condition: Condition, column: Field, fit: Fit, scales: list[Measure]
) -> Iterator[Offer]:
    yield from _shares(links, condition, column, fit)
    if condition.rows is None or len(condition.rows) > 1:
        yield from extremes(links, condition, column, fit, scales)
        for make in (_lists, _sums, commonest, ends):
            yield from make(links, condition, column, fit)
    elif not column.col:  # a row's own cells are looked up, with no query
        yield Offer(fit + 0.1, select(column.key, condition))


def _counts(links: Links, condition: Condition) -> Iterator[Offer]:
    wording = links.wording
    if condition.sql and links.outline.holds_records and (cue := wording.cue("percent")):
        share = f"({count(condition)}) / (SELECT count(*) FROM @t) * 100"
        counted = wording.saying(r"of (?:the |all )?(\w+)").explained
        yield Offer(condition.fit + cue + Fit(dict.fromkeys(counted, 0.7)), share)
    if not (cue := wording.cue("count")) or wording.wanted != "number":
        return
    fit = condition.fit + cue + (0.0 if wording.has("amount") else 0.55)
    if total := wording.cue("sum"):
        fit += Fit(total.earnings)  # "how many in total" still counts
    if condition.rows is not None and len(condition.rows) == 1:
        # Whoever names one row mostly wants a figure in it.
        fit += -0.2 if wording.has("times") else -0.6
    if wording.cue("difference") and not any(bounds(wording)):
        fit += -1.5  # "how many years between" counts no rows
    yield Offer(fit + Fit(dict.fromkeys(map(stem, wording.focus[-1:]), 0.5)), count(condition))
    for column in links.columns:
        header = links.headers[column.col]
        if links.is_asked_for(column, wording.focus[-1:]) and not column.is_amount:
            fit_here = fit + Fit(header.explained, 0.4)
            filled = f"{column.text_key} <> ''"
            yield Offer(fit_here, count(condition))
            distinct = select(f"count(DISTINCT {column.text_key})", condition, filled)
            is_said = wording.cue("distinct")
            if column.col not in condition.fixed:
                is_all = wording.has("total") or column.col == links.name_column
                is_all = is_all or (bool(condition.sql) and not links.outline.holds_records)
                yield Offer(fit_here + (is_said or (-0.3 if is_all else 0.05)), distinct)


def _lists(links: Links, condition: Condition, column: Field, fit: Fit) -> Iterator[Offer]:
    wording = links.wording
    if (condition.sql or wording.wants_several) and wording.wanted != "number":
        wants_all = wording.wants_several or (condition.fixed and wording.wanted == "name")
        if wants_all and not wording.cue("first", "last", "most", "least", "more", "less"):
            fit += 0.3
        elif condition.rows is not None:
            fit += -0.15
        yield Offer(fit, select(f"DISTINCT {column.key}", condition))


def _sums(links: Links, condition: Condition, column: Field, fit: Fit) -> Iterator[Offer]:
    wording = links.wording
    if column.kind != "number" or column.is_time or wording.wanted == "name":
        return
    for name, function in (("average", "avg"), ("median", "median")):
        if cue := wording.cue(name):
            yield Offer(fit + cue + 0.25, select(f"{function}({column.key})", condition))
    if links.outline.is_cross_table and wording.wanted is None:
        fit += -0.5  # accounts print the totals that make sense
    counted = wording.focus[-1:] if wording.has("how many") else []
    fit += -0.8 * any(not holds_numbers_of(links, column, word) for word in counted)
    total = select(f"sum({column.key})", condition)
    if column.is_amount and (cue := wording.cue("sum")):
        yield Offer(fit + cue + (0.25 if column.adds_up else -0.25), total)
    elif column.adds_up and _implies_a_sum(links, column):
        yield Offer(fit + (0.2 if condition.sql else -0.3), total)


def _implies_a_sum(links: Links, column: Field) -> bool:
    """As "how many goals in May" does."""
    if links.is_asked_for(column):
        return links.wording.wanted == "number" or links.outline.holds_records
    is_the_only = sum(other.is_amount for other in links.columns) == 1
    is_named = bool(links.headers[column.col].explained)
    return links.wording.has("how much") and (is_the_only or is_named)


def _shares(links: Links, condition: Condition, column: Field, fit: Fit) -> Iterator[Offer]:
    cue, total = links.wording.cue("percent"), f"sum({column.key})"
    if cue and condition.sql and links.outline.holds_records and column.adds_up:
        whole = links.wording.saying(CUES["sum"]) + -0.1
        share = f"({select(total, condition)}) / (SELECT {total} FROM @t) * 100"
        yield Offer(fit + cue + whole, share)


def _spreads(links: Links) -> Iterator[Offer]:
    wording = links.wording
    for column, fit in measures(links) if wording.cue("difference") else []:
        key = column.key
        if (wording.cue("most") and wording.cue("least")) or wording.has("range"):
            said = Fit((wording.cue("most", "least", "difference") or Fit()).earnings)
            yield Offer(fit + said + 0.6, f"SELECT max({key}) - min({key}) FROM @t")
        if wording.cue("first") and wording.cue("last") and links.outline.data_rows:
            first, last = links.outline.data_rows[0], links.outline.data_rows[-1]
            said = Fit((wording.cue("first", "last", "difference") or Fit()).earnings)
            yield Offer(fit + said + 0.6, f"abs(@r{first}{key} - @r{last}{key})")
