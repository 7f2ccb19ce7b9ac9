"""Offers that go by order: extremes, ends and neighbours."""

import re
from collections.abc import Iterator
from itertools import product

from tablereason.strategies.grounding.offers.cues import CUES, NUMBER_OF
from tablereason.strategies.grounding.offers.fields import Field
from tablereason.strategies.grounding.offers.fit import Fit, Offer
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.measuring import TIME_WORDS, Measure, wants_highest
from tablereason.strategies.grounding.offers.sql import Condition, select
from tablereason.strategies.grounding.offers.targets import holds_numbers_of
from tablereason.strategies.grounding.offers.wording import Wording
from tablereason.tables.words import ORDINALS

_PLACE_WORDS = "listed|list|top|bottom|table|chart|winner|winning|place|placed|finished|came"
_OFTEN = r"often|common\w*|frequent\w*|times|number"
_WINNING = r"winner|winning|won(?! (the )?(most|more|fewe|least))"


def extremes(
    links: Links, condition: Condition, column: Field, fit: Fit, scales: list[Measure]
) -> Iterator[Offer]:
    for name, (measure, measure_fit) in product(("most", "least"), scales):
        if not (cue := links.wording.cue(name)):
            continue
        skipped, wanted, said = _places(links.wording, name)
        is_up = wants_highest(links, measure, name)
        order = f"{'DESC' if is_up else 'ASC'} LIMIT {wanted}"
        order += f" OFFSET {skipped}" if skipped else ""
        query = select(f"{'max' if is_up else 'min'}({measure.key})", condition)
        if skipped or wanted > 1:
            query = select(column.key, condition, end=f"ORDER BY {measure.key} {order}")
        elif measure is not column:
            query = select(f"DISTINCT {column.key}", condition, f"{measure.key} = ({query})")
        whole = fit + cue + said
        if measure is column:
            yield from _extreme_figure(links, column, whole + Fit(measure_fit.explained), query)
        else:
            yield Offer(whole + measure_fit + 0.4, query)
            yield from _extreme_group(links, condition, column, measure, whole + measure_fit, order)


def _extreme_figure(links: Links, column: Field, fit: Fit, query: str) -> Iterator[Offer]:
    wording = links.wording
    # "The tallest building" is a building, and not its height.
    is_other = wording.wanted is None and wording.focus[1:] and not links.is_asked_for(column)
    is_thing = is_other and not wording.has("amount|value|number|figure|rate")
    if wording.wanted != "name" and (not column.is_time or wording.has(TIME_WORDS)):
        yield Offer(fit + (-0.2 if is_thing else 0.4), query)


def _extreme_group(
    links: Links, condition: Condition, column: Field, measure: Field, fit: Fit, order: str
) -> Iterator[Offer]:
    """Of records, "which region sold most" means all of a region's rows."""
    if measure.is_amount and column.repeats:
        is_meant = links.outline.holds_records and measure.adds_up and links.is_asked_for(column)
        total, average = links.wording.cue("sum"), links.wording.cue("average")
        fit += (average or total or Fit(bonus=-0.05 if is_meant else -0.5)) + 0.6
        end = f"ORDER BY {'avg' if average else 'sum'}({measure.key}) {order}"
        yield Offer(fit, _best_group(column, condition, end))


def _places(wording: Wording, cue: str) -> tuple[int, int, Fit]:
    """How many to skip and to give: 1 and 1 for "second largest", 0 and 3 for "top three"."""
    before = "".join(found[1] for found in wording.find(rf"(\w+) (?:{CUES[cue]})")[:1])
    if before == "next" or before in ORDINALS:
        return ORDINALS.get(before, 2) - 1, 1, wording.explaining(before)
    several = wording.find(r"(?:top|bottom) (\w+)|(\w+) (?:\w+est|best|worst|most|least)")
    said = (several[0][1] or several[0][2]) if several else ""
    count = int(said) if re.fullmatch(r"\d\d?", said) else NUMBER_OF.get(said, 1)
    return 0, count or 1, wording.explaining(said if count > 1 else "")


def commonest(links: Links, condition: Condition, column: Field, fit: Fit) -> Iterator[Offer]:
    wording = links.wording
    for name, order in (("most", "DESC"), ("least", "ASC")):
        if not column.repeats or not (cue := wording.cue(name)):
            continue
        for found in wording.find(r"(?:most|least|fewest) (\w+s)")[:1]:
            if not any(holds_numbers_of(links, other, found[1]) for other in links.columns):
                cue += wording.explaining(found[1]) + 0.2  # "the most deals" are rows
        cue += wording.saying(_OFTEN) + (
            0.3 if wording.has(f"most|least|fewest|{_OFTEN}") else -0.5
        )
        yield Offer(fit + cue, _best_group(column, condition, f"ORDER BY count(*) {order} LIMIT 1"))


def _best_group(column: Field, condition: Condition, end: str) -> str:
    text = column.text_key
    best = select(text, condition, f"{text} <> ''", end=f"GROUP BY {text} {end}")
    return select(f"DISTINCT {text}", condition, f"{text} IN ({best})")


def ends(links: Links, condition: Condition, column: Field, fit: Fit) -> Iterator[Offer]:
    wording = links.wording
    ordinals = [word for word in wording.words if word in ORDINALS and word != "first"]
    places = [(ORDINALS[word], wording.explaining(word) + -0.5) for word in ordinals]
    places += [(n, cue) for n, name in ((1, "first"), (-1, "last")) if (cue := wording.cue(name))]
    is_ranked = any(column.is_rank for column in links.columns[:2])
    if is_ranked and wording.has(_WINNING) and "win" not in links.found_terms:
        places.append((1, wording.explaining("won") + -0.6))
    if not places:
        return
    by = _ordering(links)
    is_reversed = not by and _is_newest_first(links) and not wording.has(_PLACE_WORDS)
    fit += Fit(links.headers[by.col].explained) if by else 0
    for place, cue in places:
        order = "DESC" if (place < 0) != is_reversed else "ASC"
        end = f"ORDER BY {f'{by.key} {order}, ' if by else ''}row {order} LIMIT 1"
        end += f" OFFSET {place - 1}" if place > 1 else ""
        query = select(column.key, condition, f"{column.text_key} <> ''", end=end)
        yield Offer(fit + cue + 0.2, query)


def _ordering(links: Links) -> Field | None:
    """The column that "first" goes by, if it does not go by the order of the rows."""
    ranks = [column for column in links.columns if column.is_rank and column.kind == "number"]
    if ranks and links.wording.has("place|placed|finished|came"):
        return ranks[0]
    dates = [c for c in links.columns if c.kind == "date" and not links.wording.has(_PLACE_WORDS)]
    return max(dates, key=lambda date: links.headers[date.col].score, default=None)


def _is_newest_first(links: Links) -> bool:
    outline = links.outline
    for column in (column for column in links.columns if column.is_time):
        texts = [outline.text(row, column.col) for row in outline.data_rows]
        years = [found[0] for text in texts if (found := re.search(r"\d{4}", text))]
        return bool(years) and years == sorted(years, reverse=True) and years[0] > years[-1]
    return False


def neighbours(links: Links, targets: list[Measure]) -> Iterator[Offer]:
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
                    if len({links.outline.text(r, column.col) for r in (row, anchor)}) == 1:
                        continue
                    # "What came after Oslo" asks for another of the same kind.
                    is_alike = bool(named and named.score > 0.3)
                    fit = links.row_fit(anchor) + fit + cue + (0.3 + 0.5 * is_alike)
                    yield Offer(fit, cells=((row, column.col),))
