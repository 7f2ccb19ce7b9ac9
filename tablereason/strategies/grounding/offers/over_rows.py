"""Offers that select rows: lists, counts, sums, extremes, ends and neighbours."""

import re
from collections.abc import Iterator
from itertools import combinations

from tablereason.strategies.grounding.offers.conditions import (
    RANKING,
    Condition,
    conditions,
    literal,
    naming,
)
from tablereason.strategies.grounding.offers.fit import Fit, Offer
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.wording import CUES, NUMBER_OF
from tablereason.tables.columns import Column
from tablereason.tables.numbers import parse_number
from tablereason.tables.words import stem

_KEPT_COLUMNS = 5
_TIME_WORDS = r"(old|young|new|lat|earli)e(st|r)|recent(ly)?"


def offers(links: Links) -> Iterator[Offer]:
    by_fit = sorted(links.outline.columns, key=lambda column: -links.as_answer(column).score)
    targets = [(column, links.as_answer(column)) for column in by_fit[:_KEPT_COLUMNS]]
    for condition in conditions(links):
        asked = [(column, fit) for column, fit in targets if column.col not in condition.fixed]
        yield from _counts(links, condition)
        is_one_row = condition.rows is not None and len(condition.rows) < 2
        for column, fit in asked if not is_one_row else []:
            fit += condition.fit
            for make in (_lists, _sums, _extremes, _commonest, _ends):
                yield from make(links, condition, column, fit)
    yield from _neighbours(links, targets)
    yield from _spreads(links)
    yield from _between_groups(links)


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
            words = links.wording.find(_TIME_WORDS)
            is_span = links.wording.cue("difference") and links.is_asked_for(column)
            found.append((column, fit + (0.7 if words else 0.0 if is_span else -1.5)))
        elif column.kind == "number":
            is_ranked = RANKING.search(column.header) and links.wording.has("best|worst|top|better")
            is_total = column.header.casefold().endswith("total")
            is_serial = column.col == 1 and not fit.explained
            found.append((column, fit + (0.5 * bool(is_ranked) + 0.2 * is_total - 0.3 * is_serial)))
    return sorted(found, key=lambda entry: -entry[1].score)[:_KEPT_COLUMNS]


def _select(what: str, condition: Condition, *tests: str, end: str = "") -> str:
    where = " AND ".join([*condition.sql, *tests])
    return f"SELECT {what} FROM @t{' WHERE ' * bool(where)}{where} {end}".strip()


def _counts(links: Links, condition: Condition) -> Iterator[Offer]:
    wording = links.wording
    if not (cue := wording.cue("count")) or wording.wanted != "number":
        return
    fit = condition.fit + cue + (0.0 if wording.has("amount") else 0.55)
    if total := wording.cue("sum"):
        fit += Fit(total.earnings)  # "how many in total" still counts
    if condition.rows is not None and len(condition.rows) == 1:
        fit += (
            -0.2 if wording.has("times") else -0.6
        )  # whoever names one row mostly wants a figure in it
    yield Offer(fit + Fit(dict.fromkeys(map(stem, wording.focus[-1:]), 0.5)), _count(condition))
    for column in links.outline.columns:
        header = links.headers[column.col]
        if links.is_asked_for(column, wording.focus[-1:]) and (
            column.kind != "number" or links.is_time(column)
        ):
            fit_here = fit + Fit(header.explained, 0.4)
            filled = f"text{column.col} <> ''"
            yield Offer(fit_here, _count(condition))
            distinct = _select(f"count(DISTINCT text{column.col})", condition, filled)
            is_said = wording.cue("distinct")
            if column.col not in condition.fixed:
                is_all = condition.sql or wording.has("total") or column.col == links.name_column
                yield Offer(fit_here + (is_said or (-0.3 if is_all else 0.05)), distinct)


def _count(condition: Condition) -> str:
    return _select("count(*)", condition)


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
        yield Offer(fit + bonus, _select(f"DISTINCT c{column.col}", condition))


def _sums(links: Links, condition: Condition, column: Column, fit: Fit) -> Iterator[Offer]:
    if column.kind != "number" or links.is_time(column) or links.wording.wanted == "name":
        return
    if RANKING.search(column.header) and not links.wording.cue("average"):
        return
    total = _select(f"sum(c{column.col})", condition)
    if cue := links.wording.cue("sum"):
        yield Offer(fit + cue + 0.25, total)
    elif links.wording.wanted == "number" and links.is_asked_for(
        column
    ):  # "how many goals did they score in May"
        yield Offer(fit + (0.2 if condition.sql else -0.3), total)
    if cue := links.wording.cue("average"):
        yield Offer(fit + cue + 0.25, _select(f"avg(c{column.col})", condition))


def _extremes(links: Links, condition: Condition, column: Column, fit: Fit) -> Iterator[Offer]:
    wording = links.wording
    for name in ("most", "least"):
        if not (cue := wording.cue(name)):
            continue
        place = wording.find(rf"(\w+) (?:{CUES[name]})")
        word = place[0][1] if place else ""
        skipped = 1 if word == "next" else max(NUMBER_OF.get(word, 1), 1) - 1
        cue += wording.explaining(word if skipped else "")
        for measure, measure_fit in measures(links):
            key = f"{'c' if measure.kind != 'text' else 'text'}{measure.col}"
            is_up = wants_highest(links, measure, name)
            order = f"{'DESC' if is_up else 'ASC'} LIMIT 1" + f" OFFSET {skipped}" * bool(skipped)
            extreme = _select(f"{'max' if is_up else 'min'}({key})", condition)
            if skipped:
                extreme = _select(f"c{column.col}", condition, end=f"ORDER BY {key} {order}")
            elif measure is not column:
                extreme = _select(f"DISTINCT c{column.col}", condition, f"{key} = ({extreme})")
            own = Fit(measure_fit.explained) if measure is column else measure_fit
            is_plain_most = links.is_time(measure) and not wording.has(_TIME_WORDS)
            if measure is not column or (wording.wanted != "name" and not is_plain_most):
                yield Offer(fit + cue + own + 0.4, extreme)
            if measure is not column and measure.kind == "number" and _repeats(links, column):
                for function, total in (
                    ("sum", wording.cue("sum")),
                    ("avg", wording.cue("average")),
                ):
                    end = f"ORDER BY {function}({key}) {order}"
                    grouped = (
                        fit + cue + own + (total + 0.6 if total else 0.1 * (function == "sum"))
                    )
                    yield Offer(grouped, _best_group(column, condition, end))


def _commonest(links: Links, condition: Condition, column: Column, fit: Fit) -> Iterator[Offer]:
    for name, order in (("most", "DESC"), ("least", "ASC")):
        if (cue := links.wording.cue(name)) and _repeats(links, column):
            often = links.wording.find(r"often|common\w*|frequent\w*|times|number")
            cue += links.wording.explaining(" ".join(match[0] for match in often))
            is_plain = links.wording.has("most|least|fewest") or often
            end = f"ORDER BY count(*) {order} LIMIT 1"
            yield Offer(
                fit + cue + (0.3 if is_plain else -0.5), _best_group(column, condition, end)
            )


def _best_group(column: Column, condition: Condition, end: str) -> str:
    text = f"text{column.col}"
    best = _select(text, condition, f"{text} <> ''", end=f"GROUP BY {text} {end}")
    return _select(f"DISTINCT {text}", condition, f"{text} = ({best})")


def _repeats(links: Links, column: Column) -> bool:
    texts = [links.outline.text(row, column.col) for row in links.outline.data_rows[:2000]]
    return len(set(texts) - {""}) < len([*filter(None, texts)])


def _ends(links: Links, condition: Condition, column: Column, fit: Fit) -> Iterator[Offer]:
    wording = links.wording
    ordinals = [word for word in wording.words if word[-2:] in ("nd", "rd", "th")]
    places = [(NUMBER_OF[w], wording.explaining(w) + -0.5) for w in ordinals if w in NUMBER_OF]
    places += [(n, cue) for n, name in ((1, "first"), (-1, "last")) if (cue := wording.cue(name))]
    is_ranked = any(RANKING.search(c.header) for c in links.outline.columns[:2])
    if is_ranked and wording.has("winner|winning|won") and "win" not in links.found_terms:
        places.append((1, wording.explaining("won") + -0.6))
    is_reversed = _is_newest_first(links) and not wording.has("listed|list|top|bottom|table|chart")
    for place, cue in places:
        order = "DESC" if (place < 0) != is_reversed else "ASC"
        end = f"ORDER BY row {order} LIMIT 1" + f" OFFSET {place - 1}" * (place > 1)
        query = _select(f"c{column.col}", condition, f"text{column.col} <> ''", end=end)
        yield Offer(fit + cue + 0.2, query)


def _is_newest_first(links: Links) -> bool:
    outline = links.outline
    for column in filter(links.is_time, outline.columns):
        texts = [outline.text(row, column.col) for row in outline.data_rows]
        years = [found[0] for text in texts if (found := re.search(r"\d{4}", text))]
        return bool(years) and years == sorted(years, reverse=True) and years[0] > years[-1]
    return False


def _spreads(links: Links) -> Iterator[Offer]:
    wording = links.wording
    for column, fit in measures(links) if wording.cue("difference") else []:
        key = f"c{column.col}"
        if (wording.cue("most") and wording.cue("least")) or wording.has("range"):
            said = Fit((wording.cue("most", "least", "difference") or Fit()).earnings)
            yield Offer(fit + said + 0.6, f"SELECT max({key}) - min({key}) FROM @t")
        if wording.cue("first") and wording.cue("last"):
            first, last = links.outline.data_rows[0], links.outline.data_rows[-1]
            said = Fit((wording.cue("first", "last", "difference") or Fit()).earnings)
            yield Offer(fit + said + 0.6, f"abs(@r{first}{key} - @r{last}{key})")


def _between_groups(links: Links) -> Iterator[Offer]:
    """For "were there more in A or in B?", where A and B each name several rows."""
    wording = links.wording
    for a, b in combinations(links.mentions[:6] if wording.has("or") else [], 2):
        is_pair = a.col == b.col and a.fit.beyond(b.fit) and b.fit.beyond(a.fit)
        if not is_pair or len(a.rows + b.rows) == 2:
            continue
        amounts = [(f"sum(c{c.col})", fit) for c, fit in measures(links) if c.kind == "number"]
        for name, operator in ((("more", "most"), ">="), (("less", "least"), "<=")):
            for amount, fit in (
                [("count(*)", Fit()), *amounts] if (cue := wording.cue(*name)) else []
            ):
                sizes = [f"(SELECT {amount} FROM @t WHERE {naming(m)})" for m in (a, b)]
                names = [literal(" ".join(m.words) or m.texts[0]) for m in (a, b)]
                query = f"iif({sizes[0]} {operator} {sizes[1]}, {names[0]}, {names[1]})"
                yield Offer(a.fit + b.fit + fit + (cue or 0) + 1.7, query)


def _neighbours(links: Links, targets: list[tuple[Column, Fit]]) -> Iterator[Offer]:
    rows, wording = links.outline.data_rows, links.wording
    anchors = sorted(links.named_rows.keys() & rows, key=lambda row: -links.row_fit(row).score)
    for name, step in (("after", 1), ("before", -1)):
        if not (cue := wording.cue(name)) or wording.has(CUES["count"]):
            continue
        if _is_newest_first(links) and not wording.has("listed|list|above|below|table|chart"):
            step = -step
        for anchor in anchors[:4]:
            if 0 <= (index := rows.index(anchor) + step) < len(rows):
                for column, fit in targets:
                    row, named = rows[index], links.named_rows[anchor].get(column.col)
                    if links.outline.text(row, column.col) == links.outline.text(
                        anchor, column.col
                    ):
                        continue
                    # "What came after Oslo" asks for another of the same kind.
                    is_alike = bool(named and named.score > 0.3)
                    fit = links.row_fit(anchor) + fit + cue + (0.3 + 0.5 * is_alike)
                    yield Offer(fit, cells=((row, column.col),))
