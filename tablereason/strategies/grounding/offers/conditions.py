"""The conditions on rows that a question may mean, as SQL."""

import re
from collections.abc import Collection, Iterator
from itertools import combinations
from typing import cast

from tablereason.strategies.grounding.offers.bounds import ABOVE, BELOW, bounds, comparisons, signs
from tablereason.strategies.grounding.offers.cues import CUES
from tablereason.strategies.grounding.offers.dates import dated
from tablereason.strategies.grounding.offers.fields import Field
from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.strategies.grounding.offers.likeness import RELATED
from tablereason.strategies.grounding.offers.linking import Links, Mention
from tablereason.strategies.grounding.offers.measuring import wants_highest
from tablereason.strategies.grounding.offers.series import column_pairs
from tablereason.strategies.grounding.offers.sql import Condition, literal, naming
from tablereason.strategies.grounding.offers.wording import Wording

_KEPT_SINGLE, _KEPT = 10, 12
_CONDITION_COST = 0.15
_YES, _NO = re.compile(r"(?i)y(es)?|true|[x✓✔]"), re.compile(r"(?i)no?|false")


def conditions(links: Links, picks_rows: bool) -> list[Condition]:
    """The likeliest conditions and their conjunctions, and the empty one.

    Columns are compared with each other only if the question `picks_rows`, and not a figure.
    """
    makers = [_named, _either, _sections, _empty, _flagged, _bounded, _relative, dated]
    makers += [_measured] if picks_rows else []
    singles = sorted((condition for make in makers for condition in make(links)), key=_rank)
    singles = [c._replace(fit=c.fit + -_CONDITION_COST) for c in singles[:_KEPT_SINGLE]]
    joined = [_both(a, b) for a, b in combinations(singles, 2)]
    joined += [_both(a, b) for a in sorted(filter(None, joined), key=_rank)[:3] for b in singles]
    return [*sorted([*singles, *filter(None, joined)], key=_rank)[:_KEPT], Condition(Fit())]


def _named(links: Links) -> Iterator[Condition]:
    for mention in _likely(links):
        column, header = links.columns[mention.col - 1], links.headers[mention.col]
        may_be_chance = column.kind == "number" and not column.is_time and not header.explained
        fit = mention.fit + Fit(header.explained, -0.6 * may_be_chance)
        if denial := _denial(links.wording, mention.fit):
            yield Condition(fit + denial, (f"NOT {naming(mention)}",))
        fixed = frozenset([] if mention.words else [mention.col])
        yield Condition(fit, (naming(mention),), fixed, frozenset(mention.rows))


def _either(links: Links) -> Iterator[Condition]:
    """Several names from one column."""
    mentions = _likely(links) if links.wording.has("and|or") else []
    for col in {mention.col for mention in mentions}:
        listed: list[Mention] = []
        fit = Fit()
        for mention in mentions:
            if mention.col == col and mention.fit.beyond(fit):
                listed, fit = [*listed, mention], fit + mention.fit
        places = [links.wording.place(_words(mention.fit)) for mention in listed]
        if len(listed) > 2 or (listed[1:] and links.wording.joins(places, "and|or", listed[0].fit)):
            either = f"({' OR '.join(map(naming, listed))})"
            rows = frozenset(row for mention in listed for row in mention.rows)
            yield Condition(fit + -0.2, (either,), frozenset([col]), rows, is_list=True)


def _likely(links: Links) -> list[Mention]:
    return [mention for mention in links.mentions[:20] if mention.fit.score > 0]


def _sections(links: Links) -> Iterator[Condition]:
    outline = links.outline
    for section in dict.fromkeys(outline.section(row + 1) for row in outline.headings):
        if (fit := links.fit(section)).score > 0:
            rows = frozenset(row for row in outline.rows if outline.section(row) == section)
            yield Condition(fit, (f"section = {literal(section)}",), rows=rows)


def _empty(links: Links) -> Iterator[Condition]:
    """As in "no medals" or "never launched"."""
    cue = links.wording.cue("not")
    for column in (column for column in links.columns if column.col != links.name_column):
        header, key = links.headers[column.col], column.key
        if cue and header.explained and _denial(links.wording, header):
            test = f"coalesce({key}, 0) = 0" if column.kind == "number" else f"{key} IS NULL"
            yield Condition(header + cue, (test,), frozenset([column.col]))


def _bounded(links: Links) -> Iterator[Condition]:
    wording = links.wording
    for column in links.columns:
        header, tests = links.headers[column.col], list(_bounds_on(links, column))
        for fit, test in tests:
            yield Condition(header + fit, (test,))
            if _words(fit) and (denial := _denial(wording, fit + header)):
                yield Condition(header + fit + denial, (f"NOT {test}",))
        for (a, test_a), (b, test_b) in combinations(tests, 2) if wording.has("or") else []:
            yield Condition(header + a + Fit(b.explained, 0.5), (f"({test_a} OR {test_b})",))


def _bounds_on(links: Links, column: Field) -> Iterator[tuple[Fit, str]]:
    values = cast(Collection[float], column.values.values() if column.kind == "number" else ())
    for fit, test, value in bounds(links.wording, values, column.written_unit):
        is_top = "top" in fit.explained
        if column.is_time and 1700 < value < 2100:
            yield fit + 0.6, f"{column.key if values else f'year_in({column.text_key})'} {test}"
        elif values and not column.is_time and (column.is_rank or not is_top):
            is_near = min(values) <= value <= max(values)
            # As in "65 and over", or a year that no amount comes near.
            is_label = links.is_in_a_label(fit) or (1700 < value < 2100 and not is_near)
            yield fit + (0.4 * is_near + 0.6 * is_top - 2 * is_label - 0.2), f"{column.key} {test}"
    for fit, test, _ in signs(links.wording) if values and not column.is_time else []:
        yield fit, f"{column.key} {test}"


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
        for column in links.columns if len(anchor.rows) == 1 else []:
            col, fit = column.col, anchor.fit + links.headers[column.col]
            for cue, operator in (("after", ">"), ("before", "<")):
                is_named = column.is_time and links.headers[col].explained and col != anchor.col
                if is_named and re.search(rf"(?<!right )(?<!just )(?<!ly )\b{cue}\b", before):
                    test = f"{column.key} {operator} @r{row}c{col}"
                    yield Condition(fit + wording.explaining(cue) + 0.5, (test,))
            if same := wording.cue("same"):
                tests = (f"text{col} = {literal(links.outline.text(row, col))}", f"row <> {row}")
                yield Condition(fit + same + 0.5, tests, frozenset([col]))
            for cue in ("more", "less"):
                if " than" in before and (more := wording.cue(cue)) and column.kind == "number":
                    operator = ">" if wants_highest(links, column, cue) else "<"
                    yield Condition(fit + more + 0.3, (f"c{col} {operator} @r{row}c{col}",))


def _measured(links: Links) -> Iterator[Condition]:
    """Against the column's average, or against another column."""
    wording = links.wording
    for operator, beyond in ((">", ABOVE), ("<", BELOW)):
        if said := wording.saying(rf"(?:{beyond}) (?:the )?(average|mean)").explained:
            for column in (column for column in links.columns if column.is_amount):
                test = f"{column.key} {operator} (SELECT avg({column.key}) FROM @t)"
                yield Condition(links.headers[column.col] + Fit(said, 0.5), (test,))
    for first, second in column_pairs(links):
        for fit, test in comparisons(links, first, second):
            yield Condition(first.fit + second.fit + fit, (test,))


def _flagged(links: Links) -> Iterator[Condition]:
    """In a column of Yes and No, the header is what the question says."""
    for column in links.columns:
        header = links.headers[column.col]
        is_named = max(header.explained.values(), default=0) > RELATED
        texts = set(links.outline.texts(column.col)) - {""} if is_named else set()
        if texts and all(_YES.fullmatch(text) or _NO.fullmatch(text) for text in texts):
            denial = _denial(links.wording, header)
            meant = sorted(filter((_NO if denial else _YES).fullmatch, texts)) or [""]
            test = f"{column.text_key} IN ({', '.join(map(literal, meant))})"
            yield Condition(header + (denial or 0.0) + 0.3, (test,), frozenset([column.col]))


def _denial(wording: Wording, named: Fit) -> Fit | None:
    before = " ".join(wording.text[: wording.place(_words(named))].split()[-4:])
    found = re.search(rf"\b(?!else|also)({CUES['not']}|{CUES['other']})\b", before)
    return wording.explaining(found[0]) if found else None


def _both(a: Condition | None, b: Condition) -> Condition | None:
    if not (a and a.fit.beyond(b.fit) and b.fit.beyond(a.fit)):
        return None
    known = [rows for rows in (a.rows, b.rows) if rows is not None]
    rows = frozenset.intersection(*known) if len(known) == 2 else None
    if rows is not None and not rows and a.fixed & b.fixed:
        return None
    # That no row meets both is possible, but more often one of them is a false match.
    fit = a.fit + b.fit + (-0.7 if rows is not None and not rows else 0.0)
    return Condition(fit, a.sql + b.sql, a.fixed | b.fixed, rows, a.is_list or b.is_list)


def _words(fit: Fit) -> list[str]:
    return [term for term in fit.explained if " " not in term]


def _rank(condition: Condition) -> float:
    return -condition.fit.score
