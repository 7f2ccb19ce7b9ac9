"""Offers that go over a whole row, for tables whose columns are periods or places."""

import re
from collections.abc import Iterator

from tablereason.strategies.grounding.offers.bounds import bounds, signs
from tablereason.strategies.grounding.offers.cues import CUES
from tablereason.strategies.grounding.offers.fit import Fit, Offer
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.series import (
    Member,
    Series,
    name_of_extreme,
    told_apart,
)
from tablereason.strategies.grounding.offers.sql import literal
from tablereason.tables.numbers import MONTHS, YEAR

_LONGEST_SERIES = 40
_PERIOD_WORDS = r"years?|periods?|quarter(s|ly)?|month(s|ly)?|days?|week"
_NAMES = "|".join([*MONTHS, r"q[1-4]|(mon|tue|wed|thu|fri|sat|sun)(\w*day)?"])
_PERIOD = re.compile(rf"(?i){YEAR.pattern}|quarter|\b({_NAMES})\b")


def across(links: Links, series: Series) -> Iterator[Offer]:
    wording, members = links.wording, _comparable(series.members)
    if wording.has("who") or not series.fit.explained or not 1 < len(members) <= _LONGEST_SERIES:
        return
    are_periods = all(_PERIOD.search(member.name) for member in members)
    is_about_them = wording.wanted == "time" or wording.has(_PERIOD_WORDS)
    about = wording.saying(_PERIOD_WORDS) + 0.9 if are_periods and is_about_them else -0.5
    fit = series.fit + about + Fit(min((m.fit for m in members), key=lambda f: f.score).explained)
    # Statements put outlays in brackets, and the largest outlay is then the lowest number.
    are_outlays = all(m.text.endswith(")") and m.amount < 0 for m in members)
    for cues, is_up in ((("most", "more"), not are_outlays), (("least", "less"), are_outlays)):
        if (cue := wording.cue(*cues)) and wording.wanted in ("name", "time"):
            yield Offer(fit + cue + 0.3, name_of_extreme(members, is_up))
        elif cue:
            function = "max" if is_up else "min"
            yield Offer(fit + cue + -0.2, f"{function}({', '.join(map(str, members))})")
    named_years = {*YEAR.findall(wording.text)}
    names_one = len(named_years) == 1 and not all(min(named_years) in m.name for m in members)
    if wording.wanted in (None, "number") and not (names_one and YEAR.search(members[0].name)):
        total = " + ".join(map(str, members))
        if cue := wording.cue("average"):
            yield Offer(fit + cue + 0.2, f"({total}) / {len(members)}")
        if cue := wording.cue("sum"):
            yield Offer(fit + cue + -0.3, total)
    amounts = [member.amount for member in members]
    for bound in (*bounds(wording, amounts), *signs(wording)):
        if wording.has(CUES["count"]) and (are_periods or links.outline.is_cross_table):
            tests = (f"({member} {bound.test})" for member in members)
            yield Offer(fit + bound.fit + 0.3, " + ".join(tests))
        elif wording.wanted in ("name", "time"):
            names = zip(members, told_apart([member.name for member in members]), strict=True)
            cases = (f"iif({member} {bound.test}, {literal(name)}, NULL)" for member, name in names)
            yield Offer(fit + bound.fit, f"SELECT {', '.join(cases)}")


def _comparable(members: list[Member]) -> list[Member]:
    """Those under the headings that the question names, without totals and rates of change."""
    members = [m for m in members if not re.search(r"(?i)total|change|target|^year$", m.name)]
    members = [m for m in members if "%" not in m.name] or members
    best = max((sum(m.fit.explained.values()) for m in members), default=0)
    named = [m for m in members if sum(m.fit.explained.values()) > best - 0.3]
    members = named if len(named) > 1 else members
    dated = [member for member in members if _PERIOD.search(member.name)]
    return dated if len(dated) > 1 else members
