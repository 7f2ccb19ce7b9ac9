"""Offers that gather, compare or calculate with the figures of a series."""

import re
from collections.abc import Iterator

from tablereason.strategies.grounding.offers.conditions import bounds, literal
from tablereason.strategies.grounding.offers.fit import Fit, Offer
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.measuring import wants_highest
from tablereason.strategies.grounding.offers.series import (
    YEAR,
    Member,
    Series,
    naming_column,
)
from tablereason.strategies.grounding.offers.wording import CUES, Wording
from tablereason.tables.numbers import parse_number

_LONGEST_SERIES = 40


def gathered(links: Links, fit: Fit, members: list[Member], label: Fit) -> Iterator[Offer]:
    wording = links.wording
    total = " + ".join(map(str, _with_those_between(links, members)))
    are_joined = wording.joins(members[-2].place, members[-1].place, "and", label)
    if not are_joined and not wording.joins(members[0].place, members[1].place, "to", label):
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
        columns = outline.columns[first.col - 1 : last.col]
        alike = YEAR.sub("", first.name)
        return [first._replace(col=c.col) for c in columns if YEAR.sub("", c.header) == alike]
    return [first._replace(row=row) for row in outline.data_rows if first.row <= row <= last.row]


def calculated(links: Links, fit: Fit, first: Member, second: Member) -> Iterator[Offer]:
    wording = links.wording
    if wording.wanted in ("name", "time"):
        return
    percent = wording.cue("percent")
    years = [YEAR.search(member.name) for member in (first, second)]
    is_over_time = bool(years[0] and years[1] and years[0][0] != years[1][0])
    is_forward = years[0][0] < years[1][0] if years[0] and years[1] else wording.has("from")
    old, new = (first, second) if is_forward else (second, first)
    if is_over_time and YEAR.sub("", first.name) != YEAR.sub("", second.name):
        fit += -0.3
    if cue := wording.cue("change"):
        yield from _change(wording, fit + cue, old, new)
    if cue := wording.cue("difference"):
        yield Offer(fit + cue + 0.6, f"abs({first} - {second})")
    elif (
        wording.wanted == "number" and wording.has("than") and (cue := wording.cue("more", "less"))
    ):
        yield Offer(fit + cue, f"abs({first} - {second})")
    if cue := wording.cue("ratio"):
        yield Offer(fit + cue + 0.3, f"{first} / {second}")
    if percent and not is_over_time:
        sizes = [abs(_amount(links, member)) for member in (first, second)]
        part, whole = (first, second) if sizes[0] <= sizes[1] else (second, first)
        described = [links.outline.text(part.row, part.col), first.name, second.name]
        described.append(links.outline.columns[part.col - 1].header)
        is_a_rate = re.search(r"(?i)%|percent|\brate", " ".join(described))
        yield Offer(fit + percent + (-1.5 if is_a_rate else 0.0), f"{part} / {whole} * 100")


def _change(wording: Wording, fit: Fit, old: Member, new: Member) -> Iterator[Offer]:
    is_fall = len(wording.find(CUES["change"])) == len(wording.find(CUES["fall"]))
    change = f"{old} - {new}" if is_fall else f"{new} - {old}"
    yield Offer(fit + 0.3, change)
    if percent := wording.cue("percent"):
        yield Offer(fit + percent + 0.3, f"({change}) / {old} * 100")


def compared(links: Links, fit: Fit, first: Member, second: Member) -> Iterator[Offer]:
    wording = links.wording
    if not wording.has("or") or wording.wanted == "number":
        return
    if not wording.joins(first.place, second.place, "or", Fit()):
        fit += -1.0
    column = links.outline.columns[first.col - 1]
    for cues in (("more", "most"), ("less", "least")):
        if cue := wording.cue(*cues):
            is_up = wants_highest(links, column, cues[0])
            yield Offer(fit + cue + 1.8, _name_of_extreme([first, second], is_up))
    for cues, is_later in ((("first", "before"), False), (("last", "after"), True)):
        if (cue := wording.cue(*cues)) and first.row != second.row:
            chosen = first if (first.row > second.row) == is_later else second
            col = naming_column(links.named_rows[chosen.row])
            yield Offer(first.fit + second.fit + cue + 1.6, cells=((chosen.row, col),))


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


def across(links: Links, series: Series) -> Iterator[Offer]:
    """Offers that go over a whole row, for tables whose columns are periods or places."""
    wording = links.wording
    members = [m for m in series.members if not re.search(r"(?i)total|change|%|^year$", m.name)]
    dated = [member for member in members if YEAR.search(member.name)]
    members = dated if len(dated) > 1 else members
    if wording.has("who") or not series.fit.explained:
        return
    if not 1 < len(members) <= _LONGEST_SERIES:
        return
    is_about_them = bool(dated) and (wording.wanted == "time" or wording.has("years?|periods?"))
    fit = series.fit + (wording.explaining("year years") + 0.9 if is_about_them else -0.5)
    for cues, is_up in ((("most", "more"), True), (("least", "less"), False)):
        if (cue := wording.cue(*cues)) and wording.wanted in ("name", "time"):
            yield Offer(fit + cue + 0.3, _name_of_extreme(members, is_up))
        elif cue:
            function = "max" if is_up else "min"
            yield Offer(fit + cue + -0.2, f"{function}({', '.join(map(str, members))})")
    if wording.wanted in (None, "number"):
        total = " + ".join(map(str, members))
        if cue := wording.cue("average"):
            yield Offer(fit + cue + 0.2, f"({total}) / {len(members)}")
        if cue := wording.cue("sum"):
            yield Offer(fit + cue + -0.3, total)
    for bound in bounds(wording):
        if wording.has(CUES["count"]):
            tests = (f"({member} {bound.test})" for member in members)
            yield Offer(fit + bound.fit + 0.3, " + ".join(tests))
        elif wording.wanted in ("name", "time"):
            names = (f"iif({m} {bound.test}, {literal(_short(m.name))}, NULL)" for m in members)
            yield Offer(fit + bound.fit, f"SELECT {', '.join(names)}")


def _name_of_extreme(members: list[Member], is_highest: bool) -> str:
    extreme = f"{'max' if is_highest else 'min'}({', '.join(map(str, members))})"
    names = _told_apart([member.name for member in members])
    cases = (f"WHEN {m} THEN {literal(name)}" for m, name in zip(members, names, strict=True))
    return f"CASE {extreme} {' '.join(cases)} END"


def _told_apart(names: list[str]) -> list[str]:
    """Of a header's levels, those that differ."""
    levels = [name.split(" / ") for name in names]
    shared = set.intersection(*map(set, levels))
    return [" / ".join([part for part in parts if part not in shared] or parts) for parts in levels]


def _short(name: str) -> str:
    return name.rpartition(" / ")[2]


def _amount(links: Links, member: Member) -> float:
    number = parse_number(links.outline.text(member.row, member.col))
    return number.value if number else 0.0
