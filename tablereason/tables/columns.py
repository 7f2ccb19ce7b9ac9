"""What a column holds: numbers, dates or text."""

import re
from dataclasses import dataclass, field
from typing import Literal

from tablereason.tables.numbers import (
    Number,
    decimal_mark_of,
    is_blank,
    is_day_first,
    parse_date,
    parse_number,
)

Value = float | str | None

_TYPED_SHARE = 0.6
_MAX_UNITS = 3  # with more, the words after the numbers are names, as in "5 Elm" and "7 Oak"
_SAMPLE = 300


@dataclass
class Column:
    col: int
    header: str
    kind: Literal["number", "date", "text"] = "text"
    values: dict[str, Value] = field(default_factory=dict)
    """By the cell's text: a float or an ISO date. Empty for a column of text."""
    decimal_mark: str = "."
    has_numbers: bool = False
    """Whether any cell holds one, even in a column of text."""
    clock_parts: int = 0
    """For durations: 2 if they are written like 7:30, and 3 if like 1:07:30."""
    doubts: list[str] = field(default_factory=list)
    """What a person should know when this column is calculated with."""

    def value(self, text: str) -> Value:
        return (text or None) if self.kind == "text" else self.values.get(text)


def read_column(col: int, header: str, texts: list[str], table_mark: str | None) -> Column:
    """`table_mark` is the decimal mark that the rest of the table proves."""
    filled = [text for text in dict.fromkeys(texts) if not is_blank(text)]
    sample = filled[:: len(filled) // _SAMPLE + 1]
    column = Column(col, header)
    column.has_numbers = any(map(parse_number, sample))
    name = f"“{header or f'column {col}'}”"
    if _mostly([parse_date(text) for text in sample]):
        day_first = is_day_first(filled)
        column.kind = "date"
        column.values = {text: parse_date(text, bool(day_first)) for text in filled}
        if day_first is None:
            column.doubts.append(
                f"The dates in {name}, such as {filled[0]}, could have the day or the month "
                "first; they were read month first. Write them as YYYY-MM-DD to be sure."
            )
    elif _mostly([parse_number(text) for text in sample]):
        mark = decimal_mark_of(filled) or table_mark
        numbers = {text: parse_number(text, mark or ".") for text in filled}
        if _mixes_durations([number for number in numbers.values() if number]):
            numbers = {text: number and number.in_seconds() for text, number in numbers.items()}
            column.clock_parts = max(text.count(":") for text in filled) + 1
            if column.clock_parts == 1:
                column.doubts.append(f"The durations in {name} are counted in seconds.")
        units = sorted({number.unit for number in numbers.values() if number and number.unit})
        is_coded = sum(bool(re.fullmatch(r"\d+[A-JLN-Z]", text)) for text in filled) > 1
        is_coded = is_coded and len({text[-1] for text in filled}) > 1  # as in 5A and 5B
        if is_coded or sum(unit.isalpha() for unit in units) > _MAX_UNITS:
            return column
        column.kind, column.decimal_mark = "number", mark or "."
        column.values = {text: number and number.value for text, number in numbers.items()}
        if len(units) > 1:
            column.doubts.append(f"{name} mixes {', '.join(units)}; no unit was converted.")
        if not mark and (dotted := [t for t in sample if re.search(r"\d\.\d{3}\b", t)]):
            column.doubts.append(f"The point in {dotted[0]} ({name}) was read as a decimal point.")
    if strays := [text for text, value in column.values.items() if value is None]:
        column.doubts.append(
            f"Cells of {name} that hold no {column.kind}, such as “{strays[0][:40]}”, "
            "were treated as empty."
        )
    return column


def _mixes_durations(numbers: list[Number]) -> bool:
    """A column that is all in minutes stays in minutes."""
    units = {
        n.unit for n in {n.unit: n for n in numbers}.values() if n.in_seconds().unit == "seconds"
    }
    return "seconds" in units or len({unit[0].lower() for unit in units}) > 1


def _mostly(values: list) -> bool:
    return bool(values) and sum(v is not None for v in values) >= _TYPED_SHARE * len(values)
