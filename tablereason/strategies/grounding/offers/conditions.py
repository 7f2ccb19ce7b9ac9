"""The conditions on rows that a question may mean, as SQL."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from sqlglot import exp

from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.strategies.grounding.offers.linking import RANKING, Links, Mention
from tablereason.strategies.grounding.offers.wording import CUES, NUMBER_OF, QUARTER, Wording
from tablereason.tables.columns import Column
from tablereason.tables.numbers import MONTHS, parse_date, parse_number
from tablereason.tables.words import stem

_KEPT_SINGLE, _KEPT = 10, 12
_CONDITION_COST = 0.15
_AMOUNT = rf"(?:negative )?\d+(?:\.\d+)?(?: (?:thousand|million|billion))?|{'|'.join(NUMBER_OF)}"
_MORE, _LESS = (CUES[name].removeprefix("(?<!or )") for name in ("more", "less"))
_ABOVE = rf"{_MORE}(?: \w+){{0,2}} than|over|above|after|exceed\w*"
_BELOW = rf"{_LESS}(?: \w+){{0,2}} than|under|below|before|prior to"
# The longer wordings come first, since they hold the shorter ones.
_BOUNDS = {
    rf"(?:at least|no (?:less|fewer) than|minimum of|since) (?:the year )?(?P<low>{_AMOUNT})": ">=",
    rf"(?:at most|no more than|up to|until|top) (?:the year )?(?P<low>{_AMOUNT})": "<=",
    rf"(?P<low>{_AMOUNT})(?: \w+)? (?:or|and) (?:{_MORE}|above|over|after|up)": ">=",
    rf"(?P<low>{_AMOUNT})(?: \w+)? (?:or|and) (?:{_LESS}|below|under|before)": "<=",
    rf"(?:{_ABOVE}) (?:the year |an? )?(?P<low>{_AMOUNT})": ">",
    rf"(?:{_BELOW}) (?:the year |an? )?(?P<low>{_AMOUNT})": "<",
    rf"(?:between|from) (?P<low>{_AMOUNT})(?: and| to| through)? (?P<high>{_AMOUNT})": "BETWEEN",
    r"in the (?P<decade>\d{3}0)(?: s)?": "BETWEEN",
}
_TIME_TESTS = {"after": ">", "since": ">=", "before": "<", "until": "<="}
_DATE = (
    rf"\d{{4}} \d\d \d\d|(?:\d\d? )?(?:{'|'.join(MONTHS)})(?: \d\d?)? \d{{4}}|{'|'.join(MONTHS)}"
)


class Condition(NamedTuple):
    fit: Fit
    sql: tuple[str, ...] = ()
    fixed: frozenset[int] = frozenset()
    """The columns whose content it gives away, and which are therefore not asked for."""
    rows: frozenset[int] | None = None
    """The rows that meet it, where that is known without a query."""


class Bound(NamedTuple):
    fit: Fit
    test: str
    value: float


def conditions(links: Links) -> list[Condition]:
    """The likeliest conditions and their conjunctions, and the empty one."""
    singles = sorted(
        [c for make in (_named, _bounded, _relative, _measured, _dated) for c in make(links)],
        key=_rank,
    )
    singles = [c._replace(fit=c.fit + -_CONDITION_COST) for c in singles[:_KEPT_SINGLE]]
    joined = [_both(a, b) for a, b in combinations(singles, 2)]
    joined += [_both(a, b) for a in sorted(filter(None, joined), key=_rank)[:3] for b in singles]
    return [*sorted([*singles, *filter(None, joined)], key=_rank)[:_KEPT], Condition(Fit())]


def bounds(wording: Wording) -> Iterator[Bound]:
    taken: set[int] = set()
    for pattern, operator in _BOUNDS.items():
        for match in wording.find(pattern):
            if taken.isdisjoint(span := range(*match.span())):
                taken.update(span)
                ends = [_amount(text) for text in match.groupdict().values()]
                ends += [ends[0] + 9] * ("decade" in match.groupdict())
                test = f"{operator} {' AND '.join(f'{end:.15g}' for end in ends)}"
                said = re.sub(r"(?<= )(\w+ ){1,2}(?=than)|(?<=\d )\w+ (?=or|and)", "", match[0])
                yield Bound(wording.explaining(said), test, ends[0])


def select(what: str, condition: Condition, *tests: str, end: str = "") -> str:
    where = " AND ".join([*condition.sql, *tests])
    return f"SELECT {what} FROM @t{' WHERE ' * bool(where)}{where} {end}".strip()


def literal(text: str) -> str:
    return exp.Literal.string(text).sql(dialect="sqlite")


def naming(mention: Mention) -> str:
    if len(mention.texts) == 1:
        return f"text{mention.col} = {literal(mention.texts[0])}"
    if mention.words:
        return f"mentions(text{mention.col}, {literal(' '.join(mention.words))})"
    return f"text{mention.col} IN ({', '.join(map(literal, mention.texts))})"


def _named(links: Links) -> Iterator[Condition]:
    wording, outline = links.wording, links.outline
    mentions = [mention for mention in links.mentions[:20] if mention.fit.score > 0]
    for mention in mentions:
        header = links.headers[mention.col]
        if outline.columns[mention.col - 1].kind == "number" and not header.explained:
            is_time = links.is_time(outline.columns[mention.col - 1])
            header = Fit(bonus=0 if is_time else -0.6)  # a number may be there by chance
        else:
            header = Fit(header.explained)
        fit, fixed = mention.fit + header, frozenset([mention.col] * (not mention.words))
        before = wording.text[: wording.place(_words(mention.fit))].split()[-4:]
        if denial := re.search(rf"\b({CUES['not']}|{CUES['other']})\b", " ".join(before)):
            denied = fit + wording.explaining(denial[0])
            yield Condition(denied, (f"NOT {naming(mention)}",))
        yield Condition(fit, (naming(mention),), fixed, frozenset(mention.rows))
    for col in {mention.col for mention in mentions} if wording.has("and|or") else ():
        listed: list[Mention] = []
        fit = Fit()
        for mention in (mention for mention in mentions if mention.col == col):
            if mention.fit.beyond(fit):
                listed, fit = [*listed, mention], fit + mention.fit
        if len(listed) > 1:
            either = f"({' OR '.join(map(naming, listed))})"
            rows = frozenset(row for mention in listed for row in mention.rows)
            yield Condition(fit + -0.2, (either,), frozenset([col]), rows)
    for section in dict.fromkeys(outline.section(row + 1) for row in outline.headings):
        if (fit := links.fit(section)).score > 0:
            rows = frozenset(row for row in outline.rows if outline.section(row) == section)
            yield Condition(fit, (f"section = {literal(section)}",), rows=rows)
    if denial_fit := wording.cue("not"):
        for column in outline.columns:
            if (header := links.headers[column.col]).explained:
                nothing = f"coalesce(c{column.col}, 0) = 0"
                test = nothing if column.kind == "number" else f"text{column.col} = ''"
                yield Condition(header + denial_fit, (test,), frozenset([column.col]))


def _bounded(links: Links) -> Iterator[Condition]:
    for bound in bounds(links.wording):
        is_year = 1700 < bound.value < 2100
        for column in links.outline.columns:
            fit = bound.fit + links.headers[column.col]
            if is_year and links.is_time(column):
                is_number = column.kind == "number"
                year = f"c{column.col}" if is_number else f"year_in(text{column.col})"
                yield Condition(fit + 0.6, (f"{year} {bound.test}",))
            elif column.kind == "number" and not links.is_time(column):
                values = [*map(float, column.values.values())]
                is_near = bool(values) and min(values) <= bound.value <= max(values)
                is_rank = bool(RANKING.search(column.header)) and links.wording.has("top")
                fit += 0.4 * is_near + 0.6 * is_rank - 0.2
                yield Condition(fit, (f"c{column.col} {bound.test}",))


def _relative(links: Links) -> Iterator[Condition]:
    """Conditions that go by another row, as in "more goals than Ajax"."""
    wording = links.wording
    is_a_gap = wording.cue("difference") and wording.has("than")  # "how much more than Ajax"
    anchors = [m for m in links.mentions[:3] if m.fit.score > 0.3 and not is_a_gap]
    for anchor in anchors:
        row, before = anchor.rows[0], wording.text[: wording.place(_words(anchor.fit))]
        for cue, test in (("after", f"> {anchor.rows[-1]}"), ("before", f"< {row}")):
            if re.search(rf"\b({CUES[cue]})\b", before) and (fit := wording.cue(cue)):
                yield Condition(anchor.fit + fit + -0.1, (f"row {test}",))
        for column in links.outline.columns if len(anchor.rows) == 1 else []:
            col, fit = column.col, anchor.fit + links.headers[column.col]
            if same := wording.cue("same"):
                tests = (f"text{col} = {literal(links.outline.text(row, col))}", f"row <> {row}")
                yield Condition(fit + same + 0.5, tests, frozenset([col]))
            for cue, operator in (("more", ">"), ("less", "<")):
                if " than" in before and (more := wording.cue(cue)) and column.kind == "number":
                    operator = _for_ranks(operator, column)
                    yield Condition(fit + more + 0.3, (f"c{col} {operator} @r{row}c{col}",))


def _measured(links: Links) -> Iterator[Condition]:
    """Against zero, against the column's average, or against another column."""
    wording = links.wording
    columns = [c for c in links.outline.columns if c.kind == "number" and not links.is_time(c)]
    for column in columns:
        key, header = f"c{column.col}", links.headers[column.col]
        for operator, sign, beyond in ((">", "positive", _ABOVE), ("<", "negative", _BELOW)):
            if wording.has(rf"{sign}(?! \d)"):
                yield Condition(header + wording.explaining(sign), (f"{key} {operator} 0",))
            for found in wording.find(rf"(?:{beyond}) (?:the )?(\w+)"):
                fit = header + wording.explaining(found[0]) + 0.5
                if found[found.re.groups] in ("average", "mean"):
                    yield Condition(fit, (f"{key} {operator} (SELECT avg({key}) FROM @t)",))
                for other in columns:
                    is_named = stem(found[found.re.groups]) in links.headers[other.col].explained
                    if is_named and other is not column:
                        yield Condition(fit, (f"{key} {operator} c{other.col}",))


def _dated(links: Links) -> Iterator[Condition]:
    """Months, quarters and days, however the cells spell their dates."""
    wording = links.wording
    for column in (column for column in links.outline.columns if column.kind == "date"):
        key, header = f"c{column.col}", Fit(links.headers[column.col].explained, 0.2)
        for found in wording.find(rf"(?:({'|'.join(_TIME_TESTS)}) )?({_DATE})"):
            test, said = _TIME_TESTS.get(found[1], "="), found[2]
            fit = header + wording.explaining(found[0])
            if day := parse_date(said) or parse_date(said.replace(" ", "-")):
                yield Condition(fit, (f"{key} {test} '{day}'",))
            elif said in MONTHS:
                yield Condition(fit, (f"substr({key}, 6, 2) {test} '{MONTHS[said]:02}'",))
        for found in wording.find(QUARTER):
            said = found[1] or found[2]
            last = 3 * int(NUMBER_OF.get(said, said))
            test = f"substr({key}, 6, 2) BETWEEN '{last - 2:02}' AND '{last:02}'"
            yield Condition(header + wording.explaining(found[0]), (test,))


def _for_ranks(operator: str, column: Column) -> str:
    return {"<": ">", ">": "<"}[operator] if RANKING.search(column.header) else operator


def _both(a: Condition | None, b: Condition) -> Condition | None:
    if not (a and a.fit.beyond(b.fit) and b.fit.beyond(a.fit)):
        return None
    known = [rows for rows in (a.rows, b.rows) if rows is not None]
    rows = frozenset.intersection(*known) if len(known) == 2 else None
    if rows is not None and not rows and a.fixed & b.fixed:
        return None
    # That no row meets both is possible, but more often one of them is a false match.
    fit = a.fit + b.fit + (-0.7 if rows is not None and not rows else 0.0)
    return Condition(fit, a.sql + b.sql, a.fixed | b.fixed, rows)


def _amount(text: str) -> float:
    number = parse_number(text.replace("negative ", "-"))
    return number.value if number else NUMBER_OF.get(text, 0)


def _words(fit: Fit) -> list[str]:
    return [term for term in fit.explained if " " not in term]


def _rank(condition: Condition) -> float:
    return -condition.fit.score
