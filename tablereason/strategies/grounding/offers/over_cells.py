"""Offers that point at cells: look-ups, and comparisons and arithmetic between named cells."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from tablereason.strategies.grounding.offers.conditions import bounds, literal
from tablereason.strategies.grounding.offers.fit import Fit, Offer
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.over_rows import measures, wants_highest
from tablereason.strategies.grounding.offers.wording import CUES, Wording
from tablereason.tables.numbers import is_blank, parse_number

_KEPT_ROWS, _KEPT_LINES, _LONGEST_SERIES = 30, 6, 40
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


class Member(NamedTuple):
    """A cell of a series, and the header or label that tells it from the others."""

    row: int
    col: int
    name: str
    fit: Fit
    place: int = 0
    """Where the question names it."""

    def __str__(self) -> str:
        return f"@r{self.row}c{self.col}"


class Series(NamedTuple):
    """Figures along one row or down one column."""

    fit: Fit
    members: list[Member]


def offers(links: Links) -> Iterator[Offer]:
    outline = links.outline
    rows = sorted(links.named_rows, key=lambda row: -links.row_fit(row).score)[:_KEPT_ROWS]
    rows += [row for row in sorted(outline.totals)[-2:] if row not in rows]
    rows = rows or (outline.rows if len(outline.rows) == 1 else [])
    yield from _look_ups(links, rows)
    yield from _years(links)
    for series in (*_along_rows(links, rows[:_KEPT_LINES]), *_down_columns(links, rows)):
        for members in _named_members(links, series.members):
            fit = sum((member.fit for member in members), series.fit)
            yield from _gathered(links, fit, members, series.fit)
            if len(members) == 2:
                yield from _calculated(links, fit, *members)
                yield from _compared(links, fit, *members)
        yield from _from_one(links, series)
    for series in _along_rows(links, rows[:_KEPT_LINES]):
        yield from _across(links, series)


def _look_ups(links: Links, rows: list[int]) -> Iterator[Offer]:
    outline, wording = links.outline, links.wording
    for column in outline.columns:
        target = links.as_answer(column)
        if re.search(CUES["change"], column.header.casefold()) and wording.cue("change"):
            target += wording.explaining(" ".join(_YEAR.findall(wording.text)))
        if re.search(r"(?i)\b(total|all|overall)$", column.header):
            target += 0.2
        for row in rows:
            text = outline.text(row, column.col)
            if is_blank(text):
                continue
            fit = links.row_fit(row, column.col) + target + 0.15 * (row in outline.totals)
            if column.kind == "text" and wording.wanted == "number" and re.search(r"\d", text):
                fit += 1.0  # a column of mixed facts
            if wording.wanted == "number" and column.kind == "number" and row in links.named_rows:
                fit += 0.3 * (links.row_fit(row, column.col).score > 0.5)
            own = links.named_rows.get(row, {}).get(column.col)
            if own and own.bonus > -0.35:  # a question does not hold its answer
                fit += -1.5
            yield Offer(fit, cells=((row, column.col),))


def _years(links: Links) -> Iterator[Offer]:
    """For "which years does this cover?"."""
    outline, wording = links.outline, links.wording
    if wording.wanted == "time" and wording.wants_several and not any(bounds(wording)):
        years = [_YEAR.findall(column.header) for column in outline.columns]
        cols = {found[0]: col for col, found in enumerate(years, 1) if found}
        if len(cols) > 1:
            about = max(map(links.row_fit, outline.rows[:_KEPT_ROWS]), key=lambda fit: fit.score)
            cells = [f"year_in({literal(outline.columns[c - 1].header)})" for c in cols.values()]
            yield Offer(about + wording.explaining("years") + 0.9, f"SELECT {', '.join(cells)}")


def _along_rows(links: Links, rows: list[int]) -> Iterator[Series]:
    outline = links.outline
    for row in rows:
        members = [
            Member(row, column.col, column.header, links.headers[column.col])
            for column in outline.columns
            if parse_number(outline.text(row, column.col))
            and column.col not in outline.label_columns
            and not (column.kind == "number" and outline.holds_years(column))
        ]
        yield Series(links.row_fit(row), members)


def _down_columns(links: Links, rows: list[int]) -> Iterator[Series]:
    outline = links.outline
    for column, fit in measures(links):
        members = []
        for row in rows[: 2 * _KEPT_LINES]:
            if outline.value(row, column.col) is not None:
                named = links.named_rows.get(row, {})
                name = outline.text(row, _naming_column(named))
                members.append(Member(row, column.col, name, links.row_fit(row)))
        yield Series(fit, members)


def _naming_column(fits: dict[int, Fit]) -> int:
    """Of cells that the question names in full, the last is the most specific."""
    whole = [col for col, fit in fits.items() if 0 < col <= 2 and fit.bonus > -0.1]
    return max(whole or [max(fits.keys() - {0}, key=lambda col: fits[col].score, default=1)])


def _named_members(links: Links, members: list[Member]) -> Iterator[list[Member]]:
    """Sets of members that the question names apart, in the order in which it names them."""
    likely = sorted(members, key=lambda member: -member.fit.score)[:_KEPT_LINES]
    for size in (2, 3, 4):
        for chosen in combinations(likely, size):
            own = [m.fit.beyond(sum((o.fit for o in chosen if o is not m), Fit())) for m in chosen]
            if all(own):
                # The cost of an imprecise name is paid in part, or pairs would never win.
                placed = [
                    m._replace(fit=m.fit + -m.fit.bonus / 2, place=links.wording.place(words))
                    for m, words in zip(chosen, own, strict=True)
                ]
                yield sorted(placed, key=lambda member: member.place)


def _gathered(links: Links, fit: Fit, members: list[Member], label: Fit) -> Iterator[Offer]:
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
        alike = _YEAR.sub("", first.name)
        return [first._replace(col=c.col) for c in columns if _YEAR.sub("", c.header) == alike]
    return [first._replace(row=row) for row in outline.data_rows if first.row <= row <= last.row]


def _calculated(links: Links, fit: Fit, first: Member, second: Member) -> Iterator[Offer]:
    wording = links.wording
    if wording.wanted in ("name", "time"):
        return
    percent = wording.cue("percent")
    years = [_YEAR.search(member.name) for member in (first, second)]
    is_over_time = bool(years[0] and years[1] and years[0][0] != years[1][0])
    is_forward = years[0][0] < years[1][0] if years[0] and years[1] else wording.has("from")
    old, new = (first, second) if is_forward else (second, first)
    if is_over_time and _YEAR.sub("", first.name) != _YEAR.sub("", second.name):
        fit += -0.3
    if cue := wording.cue("change"):
        yield from _change(wording, fit + cue, old, new)
    if cue := wording.cue("difference"):
        yield Offer(fit + cue + 0.6, f"abs({first} - {second})")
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


def _compared(links: Links, fit: Fit, first: Member, second: Member) -> Iterator[Offer]:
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
            col = _naming_column(links.named_rows[chosen.row])
            yield Offer(first.fit + second.fit + cue + 1.6, cells=((chosen.row, col),))


def _from_one(links: Links, series: Series) -> Iterator[Offer]:
    """A change needs no named years where the table has only one that can be meant."""
    wording = links.wording
    if not (cue := wording.cue("change")) or wording.wanted in ("name", "time"):
        return
    dated = {found[0]: m for m in reversed(series.members) if (found := _YEAR.search(m.name))}
    named = set(_YEAR.findall(wording.text))
    year = max(named or dated, default="")
    if len(named) < 2 and year in dated and (earlier := [y for y in dated if y < year]):
        fit = series.fit + dated[year].fit + cue + -0.2
        yield from _change(wording, fit, dated[max(earlier)], dated[year])


def _across(links: Links, series: Series) -> Iterator[Offer]:
    """Offers that go over a whole row, for tables whose columns are periods or places."""
    wording = links.wording
    members = [m for m in series.members if not re.search(r"(?i)total|change|%|^year$", m.name)]
    dated = [member for member in members if _YEAR.search(member.name)]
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
