"""Offers that select rows: lists, counts, sums, and comparisons between groups."""

from collections.abc import Iterator
from itertools import combinations

from tablereason.strategies.grounding.offers.conditions import (
    Condition,
    conditions,
    literal,
    naming,
    select,
)
from tablereason.strategies.grounding.offers.fit import Fit, Offer
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.measuring import adds_up, measures
from tablereason.strategies.grounding.offers.over_order import commonest, ends, extremes, neighbours
from tablereason.tables.columns import Column
from tablereason.tables.words import stem

_KEPT_COLUMNS = 5


def offers(links: Links) -> Iterator[Offer]:
    by_fit = sorted(links.outline.columns, key=lambda column: -links.as_answer(column).score)
    targets = [(column, links.as_answer(column)) for column in by_fit[:_KEPT_COLUMNS]]
    for condition in conditions(links):
        asked = [(column, fit) for column, fit in targets if column.col not in condition.fixed]
        yield from _counts(links, condition)
        is_one_row = condition.rows is not None and len(condition.rows) < 2
        for column, fit in asked if not is_one_row else []:
            fit += condition.fit
            for make in (_lists, _sums, extremes, commonest, ends):
                yield from make(links, condition, column, fit)
    yield from neighbours(links, targets)
    yield from _spreads(links)
    yield from between_groups(links)


def _counts(links: Links, condition: Condition) -> Iterator[Offer]:
    wording = links.wording
    if condition.sql and links.is_data_file and (cue := wording.cue("percent")):
        share = f"({_count(condition)}) / (SELECT count(*) FROM @t) * 100"
        counted = "".join(found[1] for found in wording.find(r"of (?:the |all )?(\w+)")[:1])
        yield Offer(condition.fit + cue + wording.explaining(counted), share)
    if not (cue := wording.cue("count")) or wording.wanted != "number":
        return
    fit = condition.fit + cue + (0.0 if wording.has("amount") else 0.55)
    if total := wording.cue("sum"):
        fit += Fit(total.earnings)  # "how many in total" still counts
    if condition.rows is not None and len(condition.rows) == 1:
        # Whoever names one row mostly wants a figure in it.
        fit += -0.2 if wording.has("times") else -0.6
    yield Offer(fit + Fit(dict.fromkeys(map(stem, wording.focus[-1:]), 0.5)), _count(condition))
    for column in links.outline.columns:
        header = links.headers[column.col]
        if links.is_asked_for(column, wording.focus[-1:]) and not links.is_amount(column):
            fit_here = fit + Fit(header.explained, 0.4)
            filled = f"text{column.col} <> ''"
            yield Offer(fit_here, _count(condition))
            distinct = select(f"count(DISTINCT text{column.col})", condition, filled)
            is_said = wording.cue("distinct")
            if column.col not in condition.fixed:
                is_all = wording.has("total") or column.col == links.name_column
                is_all = is_all or (bool(condition.sql) and not links.is_data_file)
                yield Offer(fit_here + (is_said or (-0.3 if is_all else 0.05)), distinct)


def _count(condition: Condition) -> str:
    return select("count(*)", condition)


def _lists(links: Links, condition: Condition, column: Column, fit: Fit) -> Iterator[Offer]:
    is_several = links.wording.wants_several
    if (condition.sql or is_several) and links.wording.wanted != "number":
        names_all = condition.fixed and links.wording.wanted == "name"
        picks_one = links.wording.cue("first", "last", "most", "least", "more", "less")
        bonus = (
            0.3
            if (is_several or names_all) and not picks_one
            else -0.15 * (condition.rows is not None)
        )
        yield Offer(fit + bonus, select(f"DISTINCT c{column.col}", condition))


def _sums(links: Links, condition: Condition, column: Column, fit: Fit) -> Iterator[Offer]:
    wording = links.wording
    if column.kind != "number" or links.is_time(column) or wording.wanted == "name":
        return
    if cue := wording.cue("average"):
        yield Offer(fit + cue + 0.25, select(f"avg(c{column.col})", condition))
    if not links.is_amount(column):
        return
    total = select(f"sum(c{column.col})", condition)
    is_implied = wording.wanted == "number" or links.is_data_file  # "how many goals in May"
    if cue := wording.cue("sum"):
        yield Offer(fit + cue + 0.25, total)
    elif is_implied and links.is_asked_for(column) and adds_up(column):
        yield Offer(fit + (0.2 if condition.sql else -0.3), total)
    if condition.sql and links.is_data_file and (cue := wording.cue("percent")):
        yield Offer(fit + cue + 0.3, f"({total}) / (SELECT sum(c{column.col}) FROM @t) * 100")


def _spreads(links: Links) -> Iterator[Offer]:
    wording = links.wording
    for column, fit in measures(links) if wording.cue("difference") else []:
        key = f"c{column.col}"
        if (wording.cue("most") and wording.cue("least")) or wording.has("range"):
            said = Fit((wording.cue("most", "least", "difference") or Fit()).earnings)
            yield Offer(fit + said + 0.6, f"SELECT max({key}) - min({key}) FROM @t")
        if wording.cue("first") and wording.cue("last") and links.outline.data_rows:
            first, last = links.outline.data_rows[0], links.outline.data_rows[-1]
            said = Fit((wording.cue("first", "last", "difference") or Fit()).earnings)
            yield Offer(fit + said + 0.6, f"abs(@r{first}{key} - @r{last}{key})")


def between_groups(links: Links) -> Iterator[Offer]:
    """Compares A with B, where each names several rows."""
    wording = links.wording
    amounts = [(f"sum(c{c.col})", fit) for c, fit in measures(links) if links.is_amount(c)]
    for pair in combinations(links.mentions[:6], 2):
        own = [pair[0].fit.beyond(pair[1].fit), pair[1].fit.beyond(pair[0].fit)]
        if pair[0].col != pair[1].col or not all(own) or len(pair[0].rows + pair[1].rows) == 2:
            continue
        a, b = pair if wording.place(own[0]) < wording.place(own[1]) else pair[::-1]
        names = [literal(" ".join(m.words) or m.texts[0]) for m in (a, b)]
        for amount, fit in [("count(*)", Fit()), *amounts]:
            first, second = (f"(SELECT {amount} FROM @t WHERE {naming(m)})" for m in (a, b))
            fit += a.fit + b.fit
            if links.is_data_file and (cue := wording.cue("difference")):
                yield Offer(fit + cue + 0.6, f"abs({first} - {second})")
            for cues, operator in ((("more", "most"), ">"), (("less", "least"), "<")):
                test, cue = f"{first} {operator} {second}", wording.cue(*cues)
                if cue and wording.is_yes_or_no:
                    yield Offer(fit + cue, f"iif({test}, 'yes', 'no')")
                elif cue and wording.has("or"):
                    yield Offer(fit + cue + 1.7, f"iif({test}, {names[0]}, {names[1]})")
