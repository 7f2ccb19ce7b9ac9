"""Offers that gather, compare or calculate with the figures of a series."""

import re
from collections.abc import Iterator

from tablereason.strategies.grounding.offers.cues import CUES
from tablereason.strategies.grounding.offers.fit import Fit, Offer
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.measuring import wants_highest
from tablereason.strategies.grounding.offers.series import (
    Member,
    Series,
    in_time_order,
    name_of_extreme,
    naming_column,
)
from tablereason.strategies.grounding.offers.wording import Wording
from tablereason.tables.numbers import YEAR

_BEYOND = r"exceed(ed)?|(higher|larger|more|lower|less) than"


def gathered(links: Links, fit: Fit, members: list[Member], label: Fit) -> Iterator[Offer]:
    wording = links.wording
    total = " + ".join(map(str, _with_those_between(links, members)))
    last_two, first_two = ([member.place for member in two] for two in (members[-2:], members[:2]))
    are_joined = wording.joins(last_two, "and|plus", label)
    if wording.wanted == "number" and wording.joins(last_two, "or", label):
        yield Offer(fit + 0.9, total)  # "what share walked or cycled"
    is_span = len(members) == 2 and all(YEAR.search(member.name) for member in members)
    if not are_joined and not (is_span and wording.joins(first_two, "to|through", label)):
        if not wording.has("combined|together|sum|both"):
            return
        fit += -1.0
    if cue := wording.cue("sum"):
        yield Offer(fit + cue + 0.3, total)
    elif wording.wanted == "number" and are_joined:
        yield Offer(fit + -0.3, total)
    if cue := wording.cue("average"):
        yield Offer(fit + cue + 0.3, f"({total}) / {total.count('@')}")
    if are_joined and wording.wanted not in ("name", "time"):
        bonus = 0.9 if wording.has("respective(ly)?") else -0.2 - 0.6 * wording.has("between")
        yield Offer(fit + bonus, cells=tuple((member.row, member.col) for member in members))


def _with_those_between(links: Links, members: list[Member]) -> list[Member]:
    """In "from 2017 to 2019", 2018 is meant too."""
    first, last = sorted((members[0], members[-1]), key=lambda member: member[:2])
    if len(members) > 2 or not links.wording.has(r"(from|between)? ?\d{4}( to| through)? \d{4}"):
        return members
    outline = links.outline
    if first.row == last.row:
        columns = links.columns[first.col - 1 : last.col]
        alike = YEAR.sub("", first.name)
        return [first._replace(col=c.col) for c in columns if YEAR.sub("", c.header) == alike]
    return [first._replace(row=row) for row in outline.data_rows if first.row <= row <= last.row]


def calculated(links: Links, fit: Fit, first: Member, second: Member) -> Iterator[Offer]:
    wording, percent = links.wording, links.wording.cue("percent")
    is_over_time = len({*YEAR.findall(first.name)[:1], *YEAR.findall(second.name)[:1]}) == 2
    if is_over_time and YEAR.sub("", first.name) != YEAR.sub("", second.name):
        fit += -0.3
    if (cue := wording.cue("change")) and not wording.has("than"):
        cue += wording.saying("percentage points?") + 0.4 * wording.has("by how")
        yield from _change(wording, fit + cue, *in_time_order(wording, first, second))
    gap, is_relative = f"abs({first} - {second})", not wording.has("points?")
    if cue := wording.cue("difference"):
        yield Offer(fit + cue + 0.6, gap)
    elif (
        wording.wanted == "number" and wording.has("than") and (cue := wording.cue("more", "less"))
    ):
        yield Offer(fit + cue, gap)
    if percent and is_relative and wording.has(_BEYOND):
        yield Offer(fit + percent + wording.saying(_BEYOND) + 0.2, f"{gap} / {second} * 100")
    if cue := wording.cue("ratio"):
        yield Offer(fit + cue + 0.3, f"{first} / {second}")
    if percent and not is_over_time:
        part, whole = sorted((first, second), key=lambda member: abs(member.amount))
        described = [part.text, first.name, second.name, links.columns[part.col - 1].header]
        is_a_rate = re.search(r"(?i)%|percent|\brate", " ".join(described))
        yield Offer(fit + percent + (-1.5 if is_a_rate else 0.0), f"{part} / {whole} * 100")


def _change(wording: Wording, fit: Fit, old: Member, new: Member) -> Iterator[Offer]:
    is_fall = len(wording.find(CUES["change"])) == len(wording.find(CUES["fall"]))
    change = f"{old} - {new}" if is_fall else f"{new} - {old}"
    is_a_rate = wording.has("(fast|slow)e(st|r)")
    yield Offer(fit + 0.3, f"({change}) / {old} * 100" if is_a_rate else change)
    if (percent := wording.cue("percent")) and not wording.has("points?"):
        yield Offer(fit + percent + 0.3, f"({change}) / {old} * 100")


def compared(links: Links, fit: Fit, first: Member, second: Member) -> Iterator[Offer]:
    wording = links.wording
    if not wording.has("or") or wording.wanted == "number":
        return
    if not wording.joins([first.place, second.place], "or", Fit()):
        fit += -1.0
    column = links.columns[first.col - 1]
    for cues in (("more", "most"), ("less", "least")):
        if cue := wording.cue(*cues):
            is_up = wants_highest(links, column, cues[0])
            yield Offer(fit + cue + 1.8, name_of_extreme([first, second], is_up))
    for cues, is_later in ((("first", "before"), False), (("last", "after"), True)):
        if (cue := wording.cue(*cues)) and first.row != second.row:
            in_order = sorted((first, second), key=lambda member: member.row)
            if column.is_time:
                in_order.sort(key=lambda member: str(links.outline.value(member.row, member.col)))
            chosen = in_order[is_later]
            named = fit + 1.5 if column.is_time else first.fit + second.fit
            col = naming_column(links.named_rows[chosen.row])
            yield Offer(named + cue + 1.6, cells=((chosen.row, col),))


def from_one(links: Links, series: Series) -> Iterator[Offer]:
    """A change needs no named years where the table has only one that can be meant."""
    wording = links.wording
    if not (cue := wording.cue("change")) or wording.wanted in ("name", "time"):
        return
    dated = {found[0]: m for m in reversed(series.members) if (found := YEAR.search(m.name))}
    named = set(YEAR.findall(wording.text))
    year = max(named or dated, default="")
    if len(named) < 2 and year in dated and (earlier := [y for y in dated if y < year]):
        fit = series.fit + dated[year].fit + cue + -0.2
        yield from _change(wording, fit, dated[max(earlier)], dated[year])
