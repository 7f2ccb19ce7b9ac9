"""Columns that a table lacks but a question means: a product, a change, a span of days, a month."""

import re
from collections.abc import Iterator
from itertools import combinations, product

from tablereason.strategies.grounding.offers.fields import Field
from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.measuring import Measure
from tablereason.strategies.grounding.offers.over_series import calculated
from tablereason.strategies.grounding.offers.series import column_pairs

_QUANTITY = re.compile(r"(?i)qty|quantity|units|on.hand|stock|hours|nights|count|volume")
_PRICE = re.compile(r"(?i)price|rate|\bper\b|each|unit.cost")
_PRODUCT_WORDS = r"value|worth|revenue|sales|spen[dt]|bill(ed)?|times|owe[ds]?"
_SPAN_WORDS = r"how long|(how many |number of )?(days|years)|duration|(long|short)e(st|r)"
_KEPT = 4


def amounts(links: Links) -> list[Measure]:
    found = [*_products(links), *_between_columns(links), *_spans(links)]
    return sorted(found, key=lambda measure: -measure.fit.score)[:_KEPT]


def periods(links: Links) -> Iterator[Measure]:
    """The month or year of a date, for "which month"."""
    for unit, function in (("month", "month_of"), ("year", "year_in")):
        for column in links.columns if unit in links.wording.focus else []:
            if column.kind == "date":
                fit = links.wording.explaining(unit) + Fit(links.headers[column.col].explained, 2.0)
                yield Measure(Field.derived(f"{function}({column.key})", "text"), fit)


def _products(links: Links) -> Iterator[Measure]:
    said = links.wording.saying(_PRODUCT_WORDS)
    if not said.explained.keys() - links.exact_terms:
        return
    columns = [column for column in links.columns if column.is_amount]
    for count, price in product(columns, columns):
        if count is not price and _QUANTITY.search(count.header) and _PRICE.search(price.header):
            named = Fit((links.headers[count.col] + links.headers[price.col]).explained)
            yield Measure(Field.derived(f"({count.key} * {price.key})"), said + named + 0.3)


def _between_columns(links: Links) -> Iterator[Measure]:
    for first, second in column_pairs(links):
        for offer in calculated(links, first.fit + second.fit, first, second):
            yield Measure(Field.derived(f"({offer.query})"), offer.fit + -0.4)


def _spans(links: Links) -> Iterator[Measure]:
    said = links.wording.saying(_SPAN_WORDS)
    if not said.explained.keys() - links.spelt_terms:
        return
    dates = [column for column in links.columns if column.kind == "date"]
    for start, end in combinations(dates, 2):
        function = "year_in" if links.wording.has("years") else "julianday"
        span = f"abs({function}({end.key}) - {function}({start.key}))"
        named = Fit((links.headers[start.col] + links.headers[end.col]).explained)
        yield Measure(Field.derived(span), said + named + 0.9)
