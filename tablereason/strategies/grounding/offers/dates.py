"""Conditions on days, months and quarters, however the cells spell their dates."""

from collections.abc import Iterator

from tablereason.strategies.grounding.offers.fields import Field
from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.sql import Condition
from tablereason.strategies.grounding.offers.wording import Wording
from tablereason.tables.numbers import MONTHS, parse_date

_TESTS = {"after": ">", "since": ">=", "before": "<", "until": "<="}
_MONTH = f"(?:{'|'.join(MONTHS)})"
_DAY = rf"\d\d? {_MONTH}|{_MONTH} \d\d?"
_DATE = rf"\d{{4}} \d\d \d\d|(?:{_DAY}|{_MONTH}) \d{{4}}|{_MONTH}"
_END = rf"({_DAY}|{_MONTH})( \d{{4}})?"
_PERIOD = rf"(?:from|between) {_END} (?:to|and|through) {_END}"


def dated(links: Links) -> Iterator[Condition]:
    for column in (column for column in links.columns if column.kind == "date"):
        header = Fit(links.headers[column.col].explained, 0.2)
        for said, test in _tests(links.wording, column):
            yield Condition(header + links.wording.explaining(said), (test,))


def _tests(wording: Wording, column: Field) -> Iterator[tuple[str, str]]:
    key, month = column.key, f"substr({column.key}, 6, 2)"
    for found in wording.find(rf"(?:({'|'.join(_TESTS)}) )?({_DATE})"):
        test, said = _TESTS.get(found[1], "="), found[2]
        if day := parse_date(said) or parse_date(said.replace(" ", "-")):
            yield found[0], f"{key} {test} '{day}'"
        elif said in MONTHS:
            yield found[0], f"{month} {test} '{MONTHS[said]:02}'"
    for found in wording.find(_PERIOD):
        year = found[4] or found[2] or f" {min(map(str, column.values.values()))[:4]}"
        start, end = parse_date(found[1] + (found[2] or year)), parse_date(found[3] + year)
        if start and end:
            yield found[0], f"{key} >= '{start}' AND {key} <= '{end}'"
    for said, last in wording.quarters():
        yield said, f"{month} BETWEEN '{last - 2:02}' AND '{last:02}'"
