"""Offers for a claim or a yes-or-no question. Each is a test that holds if the claim is true.

A claim is mostly checked by taking a part out of it, and asking for that part.
"""

import heapq
import re
from collections.abc import Iterator
from itertools import pairwise, permutations, product

from tablereason.strategies.grounding.offers import over_cells, over_groups, over_rows
from tablereason.strategies.grounding.offers.bounds import bounds, comparisons
from tablereason.strategies.grounding.offers.conditions import conditions
from tablereason.strategies.grounding.offers.cues import COUNT_OF
from tablereason.strategies.grounding.offers.fit import Fit, Offer
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.series import Member, all_series, named_members
from tablereason.strategies.grounding.offers.sql import Condition, count, literal, select
from tablereason.strategies.grounding.offers.wording import Wording
from tablereason.tables.numbers import YEAR, parse_number
from tablereason.tables.words import stem

_FIGURE = rf"(\d+(?:\.\d+)?|{'|'.join(COUNT_OF)})( (?:thousand|million|billion))?"
_COUNTED = r" (\w+s|people|men|women|children)\b"
_EVERY = r"all|every\w*|each|both|always"
_EVERY_ROW = rf"(all|every\w*|each)(?! (of|years?|quarters?|{'|'.join(COUNT_OF)})\b)"
_NONE = r"no|not|never|none|nobody"
_MOST_TAKEN_OUT = 3


def offers(links: Links) -> Iterator[Offer]:
    for make in (_figures, _names, _compared):
        yield from make(links)
    possible = conditions(links, picks_rows=True)
    yield from _some_row(links, possible)
    yield from _every_row(links, possible)
    yield from over_groups.claims(links)


def _figures(links: Links) -> Iterator[Offer]:
    """To check that Leeds placed four orders, ask how many orders Leeds placed."""
    wording = links.wording
    for found in wording.find(_FIGURE)[-_MOST_TAKEN_OUT:]:
        before, after = wording.text[: found.start()], wording.text[found.end() :]
        if _picks_cells(links, found[1]) or re.search(r"\b(all|the|both|top) $", before):
            continue
        said, test = _test_of(wording, found)
        before = " ".join(word for word in before.split() if stem(word) not in said.explained)
        is_count = found[1] in COUNT_OF or (found[1].isdigit() and re.match(_COUNTED, after))
        asking = "which year" if YEAR.match(found[0]) else "how many" if is_count else "how much"
        for offer in _best(links, f"{asking}{after} , {before}"):
            # Other bounds than those on a count or a sum are conditions on rows.
            if test.startswith("IN") or re.match(r"SELECT (count|sum|avg|median)\(", offer.query):
                value = _figure(links, offer, places=len(found[1].partition(".")[2]))
                is_unnamed = offer.cells and not links.headers[offer.cells[0][1]].explained
                cost = 0.9 if is_unnamed else 0.0 if offer.cells else 0.2
                yield Offer(offer.fit + said + -cost, f"{value} {test}{_direction(links, offer)}")


def _test_of(wording: Wording, figure: re.Match[str]) -> tuple[Fit, str]:
    for bound in bounds(wording):
        if stem(figure[1]) in bound.fit.explained:
            return bound.fit, bound.test
    numbers = {str(COUNT_OF.get(figure[1], figure[1]))}
    numbers |= {f"{number.value:.15g}" for number in [parse_number(figure[0])] if number}
    return wording.explaining(figure[0]), f"IN ({', '.join(sorted(numbers))})"


def _figure(links: Links, offer: Offer, places: int) -> str:
    """Unsigned where the claim gives the sign in words, or the cell is an outlay in brackets."""
    value = f"round(number({_as_value(offer)}), {places})"
    in_brackets = offer.cells and "(" in links.outline.text(*offer.cells[0])
    is_unsigned = in_brackets and not links.wording.has("profit|gain")
    return f"abs({value})" if is_unsigned or links.wording.has("negative|loss|lost") else value


def _direction(links: Links, offer: Offer) -> str:
    """In "5 more than Leeds", a gap of 5 is only half the claim."""
    compared = _compared(links) if offer.query.startswith("abs(") else []
    best = max(compared, key=lambda other: other.fit.score, default=None)
    return f" AND {best.query}" if best else ""


def _picks_cells(links: Links, number: str) -> bool:
    """Whether the number says which cells are meant, and not what they hold."""
    names = [m.fit for m in links.mentions if not links.columns[m.col - 1].is_amount]
    names += [bound.fit for bound in bounds(links.wording) if YEAR.match(number)]
    naming = [*links.headers.values(), *(names if number.isdigit() else [])]
    return any(number in fit.explained for fit in naming)


def _names(links: Links) -> Iterator[Offer]:
    """To check that Leeds has the most orders, ask which branch has."""
    wording, columns = links.wording, links.columns
    if not (cue := wording.cue("most", "least", "first", "last")):
        return
    mentions, years = links.mentions[:_MOST_TAKEN_OUT], YEAR.findall(wording.text)
    named = [(m.fit, f"which {columns[m.col - 1].header}") for m in mentions]
    named += [(wording.explaining(year), "which year") for year in years[:_MOST_TAKEN_OUT]]
    for fit, asking in named:
        name = " ".join(word for word in wording.words if stem(word) in fit.explained)
        rest = " ".join(word for word in wording.words if stem(word) not in fit.explained)
        for offer in _best(links, f"{asking} is {rest}"):
            own = {t: worth for t, worth in offer.fit.earnings.items() if t in wording.weights}
            if own.keys() & cue.earnings.keys():
                cost = 0.1 * ("GROUP BY" in offer.query and not wording.has("most|fewest|total"))
                bonus = offer.fit.score / 100 - cost
                yield Offer(Fit(own, bonus) + fit, f"mentions({_as_value(offer)}, {literal(name)})")


def _compared(links: Links) -> Iterator[Offer]:
    wording = links.wording
    for series in all_series(links):
        pairs = [pair for pair in named_members(links, series.members) if len(pair) == 2]
        for first, second in pairs:
            for fit, test in comparisons(links, first, second):
                yield Offer(series.fit + first.fit + second.fit + fit, test)
        if cue := wording.cue("rise", "fall"):
            steps = _years_before(links, series.members)
            tests = [f"{new} {'<' if wording.cue('fall') else '>'} {old}" for old, new in steps]
            if tests:
                said = series.fit + cue + wording.saying(rf"{_EVERY}|years?")
                yield Offer(sum((new.fit for _, new in steps), said), " AND ".join(tests))


def _years_before(links: Links, members: list[Member]) -> list[tuple[Member, Member]]:
    """Each named year, or else every year, with the one before it."""
    best = max(members, key=lambda member: member.fit.score, default=None)
    alike = [m for m in members if best and YEAR.sub("", m.name) == YEAR.sub("", best.name)]
    alike = sorted((m for m in alike if YEAR.search(m.name)), key=lambda member: member.name)
    named = YEAR.findall(links.wording.text)
    steps = pairwise(alike)
    return [(old, new) for old, new in steps if not named or any(y in new.name for y in named)]


def _some_row(links: Links, possible: list[Condition]) -> Iterator[Offer]:
    """Some row meets the conditions, or none does."""
    wording = links.wording
    denial = wording.saying(_NONE).explained
    for condition in possible:
        if not condition.sql or (condition.is_list and not wording.has("or")):
            continue
        # That a name is in the table says nothing of what is claimed about it.
        if len(condition.sql) > 1 or condition.rows is None or wording.is_yes_or_no:
            yield Offer(condition.fit, f"({count(condition)}) > 0")
        if denial.keys() - condition.fit.earnings.keys():
            yield Offer(condition.fit + Fit(denial, 0.3), f"({count(condition)}) = 0")


def _every_row(links: Links, possible: list[Condition]) -> Iterator[Offer]:
    """All rows of a kind meet a rule. A kind follows a word such as "every", or is "A and B"."""
    wording = links.wording
    quantifier = next(iter(wording.find(rf"{_EVERY}|only")), None)
    for kind, rule in permutations(possible, 2):
        if quantifier and _follows(wording, quantifier.start(), kind.fit, rule.fit):
            said = wording.explaining(quantifier[0])
        elif kind.is_list and len(kind.sql) == 1 and _follows(wording, 0, kind.fit, rule.fit):
            said = Fit(bonus=-1.0 * wording.has("or"))
        else:
            continue
        both = kind._replace(sql=kind.sql + rule.sql)
        bonus = 0.5 if kind.sql else 0.1 if wording.has(_EVERY_ROW) else -0.5
        test = f"({count(both)}) = ({count(kind)}) AND ({count(kind)}) > 0"
        yield Offer(kind.fit + rule.fit + said + bonus, test)
    for kind, column in product(possible, links.columns) if wording.has("same") else []:
        if kind.is_list and column.col not in kind.fixed:
            fit = kind.fit + links.headers[column.col] + wording.explaining("same") + 0.6
            yield Offer(fit, f"({select(f'count(DISTINCT {column.text_key})', kind)}) = 1")


def _follows(wording: Wording, start: int, kind: Fit, rule: Fit) -> bool:
    """Whether `kind` is the first of the two to be named from `start` on."""
    of_kind, of_rule = kind.beyond(rule), rule.beyond(kind)
    if not of_kind or not of_rule:
        return bool(of_rule) and not kind.explained
    place = wording.place(of_kind)
    return start <= place and not start <= wording.place(of_rule) < place


def _best(links: Links, question: str) -> list[Offer]:
    asked = Links(Wording(question), links.outline)
    found = [*over_cells.offers(asked), *over_rows.offers(asked)]
    return heapq.nlargest(2, found, key=lambda offer: offer.fit.score)


def _as_value(offer: Offer) -> str:
    return f"({offer.query})" if offer.query else "@r{}c{}".format(*offer.cells[0])
