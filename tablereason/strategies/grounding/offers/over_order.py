"""Offers that go by order: extremes, ends and neighbours."""

import re
from collections.abc import Iterator

from tablereason.strategies.grounding.offers.conditions import (
    Condition,
    select,
)
from tablereason.strategies.grounding.offers.fit import Fit, Offer
from tablereason.strategies.grounding.offers.linking import RANKING, Links
from tablereason.strategies.grounding.offers.measuring import (
    TIME_WORDS,
    adds_up,
    measures,
    wants_highest,
)
from tablereason.strategies.grounding.offers.wording import CUES, NUMBER_OF
from tablereason.tables.columns import Column

_PLACE_WORDS = "listed|list|top|bottom|table|chart|winner|winning|place|placed|finished|came"


def extremes(links: Links, condition: Condition, column: Column, fit: Fit) -> Iterator[Offer]:
    wording = links.wording
    for name in ("most", "least"):
        if not (cue := wording.cue(name)):
            continue
        place = wording.find(rf"(\w+) (?:{CUES[name]})")
        word = place[0][1] if place else ""
        is_ordinal = word[-2:] in ("nd", "rd", "th")
        skipped = 1 if word == "next" else max(NUMBER_OF.get(word, 1) - 1, 0) * is_ordinal
        cue += wording.explaining(word if skipped else "")
        several = wording.find(r"(?:top|bottom) (\w+)|(\w+) (?:\w+est|best|worst|most|least)")
        said = (several[0][1] or several[0][2]) if several and not skipped else ""
        count = int(said) if re.fullmatch(r"\d\d?", said) else NUMBER_OF.get(said, 1)
        cue += wording.explaining(said if count > 1 else "")
        for measure, measure_fit in measures(links):
            key = f"{'c' if measure.kind != 'text' else 'text'}{measure.col}"
            is_up = wants_highest(links, measure, name)
            order = (
                f"{'DESC' if is_up else 'ASC'} LIMIT {count or 1}"
                + f" OFFSET {skipped}" * bool(skipped)
            )
            extreme = select(f"{'max' if is_up else 'min'}({key})", condition)
            if skipped or count > 1:
                extreme = select(f"c{column.col}", condition, end=f"ORDER BY {key} {order}")
            elif measure is not column:
                extreme = select(f"DISTINCT c{column.col}", condition, f"{key} = ({extreme})")
            own = Fit(measure_fit.explained) if measure is column else measure_fit
            is_plain_most = links.is_time(measure) and not wording.has(TIME_WORDS)
            if measure is not column or (wording.wanted != "name" and not is_plain_most):
                yield Offer(fit + cue + own + 0.4, extreme)
            if measure is not column and links.is_amount(measure) and links.repeats(column):
                # Of records, "which region sold most" means all of a region's rows.
                unsaid = 0.55 if links.is_data_file and adds_up(measure) else 0.1
                total, average = wording.cue("sum"), wording.cue("average")
                function = "avg" if average else "sum"
                said_fit = (average or total or Fit(bonus=unsaid - 0.6)) + 0.6
                end = f"ORDER BY {function}({key}) {order}"
                yield Offer(fit + cue + own + said_fit, _best_group(column, condition, end))


def commonest(links: Links, condition: Condition, column: Column, fit: Fit) -> Iterator[Offer]:
    for name, order in (("most", "DESC"), ("least", "ASC")):
        if (cue := links.wording.cue(name)) and links.repeats(column):
            often = links.wording.find(r"often|common\w*|frequent\w*|times|number")
            cue += links.wording.explaining(" ".join(match[0] for match in often))
            is_plain = links.wording.has("most|least|fewest") or often
            end = f"ORDER BY count(*) {order} LIMIT 1"
            yield Offer(
                fit + cue + (0.3 if is_plain else -0.5), _best_group(column, condition, end)
            )


def _best_group(column: Column, condition: Condition, end: str) -> str:
    text = f"text{column.col}"
    best = select(text, condition, f"{text} <> ''", end=f"GROUP BY {text} {end}")
    return select(f"DISTINCT {text}", condition, f"{text} IN ({best})")


def ends(links: Links, condition: Condition, column: Column, fit: Fit) -> Iterator[Offer]:
    wording = links.wording
    ordinals = [word for word in wording.words if word[-2:] in ("nd", "rd", "th")]
    places = [(NUMBER_OF[w], wording.explaining(w) + -0.5) for w in ordinals if w in NUMBER_OF]
    places += [(n, cue) for n, name in ((1, "first"), (-1, "last")) if (cue := wording.cue(name))]
    is_ranked = any(RANKING.search(c.header) for c in links.outline.columns[:2])
    if is_ranked and wording.has("winner|winning|won") and "win" not in links.found_terms:
        places.append((1, wording.explaining("won") + -0.6))
    is_reversed = _is_newest_first(links) and not wording.has(_PLACE_WORDS)
    dates = [c for c in links.outline.columns if c.kind == "date" and not wording.has(_PLACE_WORDS)]
    dates.sort(key=lambda date: -links.headers[date.col].score)
    key, is_reversed = (f"c{dates[0].col}", False) if dates else ("row", is_reversed)
    fit += Fit(links.headers[dates[0].col].explained) if dates else 0
    for place, cue in places:
        order = "DESC" if (place < 0) != is_reversed else "ASC"
        end = (
            f"ORDER BY {key} {order}{f', row {order}' * bool(dates)} LIMIT 1"
            + f" OFFSET {place - 1}" * (place > 1)
        )
        query = select(f"c{column.col}", condition, f"text{column.col} <> ''", end=end)
        yield Offer(fit + cue + 0.2, query)


def _is_newest_first(links: Links) -> bool:
    outline = links.outline
    for column in filter(links.is_time, outline.columns):
        texts = [outline.text(row, column.col) for row in outline.data_rows]
        years = [found[0] for text in texts if (found := re.search(r"\d{4}", text))]
        return bool(years) and years == sorted(years, reverse=True) and years[0] > years[-1]
    return False


def neighbours(links: Links, targets: list[tuple[Column, Fit]]) -> Iterator[Offer]:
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
