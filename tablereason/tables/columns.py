"""What a column holds: numbers, dates or text."""

import re
from dataclasses import dataclass, field
from typing import Literal

from tablereason.tables.numbers import (
    decimal_mark_of,
    is_blank,
    is_day_first,
    parse_date,
    parse_number,
)
from tablereason.tables.units import to_one_unit
from tablereason.tables.words import stem

Value = float | str | None

_TYPED_SHARE = 0.6
_MAX_UNITS = 3  # with more, the words after the numbers are names, as in "5 Elm" and "7 Oak"
_SAMPLE = 300
_MONTH = re.compile(r"\d{4}-(0[1-9]|1[0-2])")
_CODE = re.compile(r"\d+[A-JLN-Z]")
_THREE_DECIMALS = re.compile(r"\d\.\d{3}\b")


@dataclass
class Column:
    col: int
    header: str
    kind: Literal["number", "date", "text"] = "text"
    values: dict[str, float | str] = field(default_factory=dict)
    """By the cell's text: a float or an ISO date. Empty for a column of text."""
    decimal_mark: str = "."
    unit: str = ""
    """That of `values`, where it is not what each cell has."""
    mixes_units: bool = False
    """Such as two currencies, which cannot be converted."""
    has_numbers: bool = False
    """Whether any cell holds one, even in a column of text."""
    clock_parts: int = 0
    """For durations: 2 if they are written like 7:30, and 3 if like 1:07:30."""
    doubts: list[str] = field(default_factory=list)
    """What a person should know when this column is calculated with."""

    @property
    def name(self) -> str:
        return f"“{self.header or f'column {self.col}'}”"

    def value(self, text: str) -> Value:
        return (text or None) if self.kind == "text" else self.values.get(text)


def read_column(col: int, header: str, texts: list[str], table_mark: str | None) -> Column:
    """`table_mark` is the decimal mark that the rest of the table proves."""
    filled = [text for text in dict.fromkeys(texts) if text[-1:].isdigit() or not is_blank(text)]
    sample = filled[:: len(filled) // _SAMPLE + 1]
    column = Column(col, header, has_numbers=any(map(parse_number, sample)))
    if _mostly([parse_date(text) for text in sample]):
        _read_dates(column, filled, table_mark)
    elif _are_months(sample):
        column.kind, column.values = "date", {t: t for t in filled if _MONTH.fullmatch(t)}
    elif _mostly([parse_number(text) for text in sample]):
        _read_numbers(column, filled, table_mark)
    if column.kind != "text" and len(column.values) < len(filled):
        stray = next(text for text in filled if text not in column.values)
        column.doubts.append(
            f"Cells of {column.name} that hold no {column.kind}, such as “{stray[:40]}”, "
            "were treated as empty."
        )
    return column


def _read_dates(column: Column, texts: list[str], table_mark: str | None) -> None:
    day_first = is_day_first(texts)
    if day_first is None and table_mark == ",":  # no country has both 3,5 and the month first
        day_first = True
    column.kind = "date"
    column.values = {text: day for text in texts if (day := parse_date(text, bool(day_first)))}
    if day_first is None:
        column.doubts.append(
            f"The dates in {column.name}, such as {texts[0]}, could have the day or the month "
            "first; they were read month first. Write them as YYYY-MM-DD to be sure."
        )


def _read_numbers(column: Column, texts: list[str], table_mark: str | None) -> None:
    mark = decimal_mark_of(texts) or table_mark
    numbers = {text: number for text in texts if (number := parse_number(text, mark or "."))}
    units = sorted({number.unit for number in numbers.values()} - {""})
    if units and _are_codes(texts):
        return
    if converted := to_one_unit(numbers):
        numbers, column.unit = converted, next(iter(converted.values())).unit
    elif len(units) > 1:
        column.mixes_units = len({stem(unit.lower()) for unit in units}) > 1
        column.doubts.append(f"{column.name} mixes {', '.join(units[:5])}; no unit was converted.")
        if sum(map(str.isalpha, units)) > _MAX_UNITS:
            return
    if "seconds" in units:
        column.clock_parts = max(text.count(":") for text in texts) + 1
        if converted and column.clock_parts == 2:
            column.doubts.append(f"Times like 1:30 in {column.name} count as minutes and seconds.")
        column.unit = "seconds" if column.clock_parts == 1 else ""
    if column.unit:
        column.doubts.append(f"The amounts in {column.name} are counted in {column.unit}.")
    column.kind, column.decimal_mark = "number", mark or "."
    column.values = {text: number.value for text, number in numbers.items()}
    if not mark and (dotted := next(filter(_THREE_DECIMALS.search, texts), None)):
        column.doubts.append(f"The point in {dotted} ({column.name}) was read as a decimal point.")


def _are_months(texts: list[str]) -> bool:
    """As in 2024-03; but 2008-09 and 2009-10 are seasons."""
    is_spelt_so = _mostly([_MONTH.fullmatch(text) for text in texts])
    return is_spelt_so and len({text[:4] for text in texts}) < len(texts)


def _are_codes(texts: list[str]) -> bool:
    """As in 5A and 5B."""
    return sum(map(bool, map(_CODE.fullmatch, texts))) > 1 and len({t[-1] for t in texts}) > 1


def _mostly(values: list) -> bool:
    return bool(values) and sum(v is not None for v in values) >= _TYPED_SHARE * len(values)
