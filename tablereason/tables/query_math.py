"""The arithmetic of queries: decimal, and loud where SQLite would be quietly wrong."""

import calendar
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from statistics import median
from typing import Any

from tablereason.tables.numbers import first_number, is_blank, parse_date, parse_number
from tablereason.tables.words import mentions


class QueryError(Exception):
    """Why a query gave no result, in words from which a model can repair it."""


def to_decimal(value: Any, decimal_mark: str = ".") -> Decimal | None:
    if isinstance(value, str):
        if is_blank(value):
            return None
        if (number := parse_number(value.strip(), decimal_mark)) is None:
            raise QueryError(f"{value[:60]!r} is not a number")
        value = number.value
    return None if value is None else Decimal(repr(value))


def to_sql(value: Decimal | None) -> float | int | None:
    """Whole numbers stay integers, which functions such as substr need."""
    if value is None:
        return None
    return int(value) if value == value.to_integral() and abs(value) < 2**63 else float(value)


def number(value: Any, decimal_mark: str = ".") -> float | int | None:
    return to_sql(to_decimal(value, decimal_mark))


def number_in(value: Any) -> float | int | None:
    """For a query that asks outright for the number in a text."""
    if not isinstance(value, str):
        return number(value)
    return number(found.value) if (found := first_number(value.strip())) else None


def rounded(value: Any, places: int = 0) -> float | int | None:
    exact = to_decimal(value)
    step = Decimal(1).scaleb(-int(places))
    return None if exact is None else to_sql(exact.quantize(step, "ROUND_HALF_UP"))


def year_in(text: Any) -> int | None:
    found = re.search(r"(?<!\d)\d{4}(?!\d)", parse_date(str(text)) or str(text))
    return int(found[0]) if found else None


def month_of(day: Any) -> str | None:
    """The name of an ISO date's month."""
    found = re.match(r"\d{4}-(0\d|1[012])", str(day))
    return calendar.month_name[int(found[1])] if found else None


def _exactly(operation: Callable[[Decimal, Decimal], Decimal]) -> Callable[[Any, Any], Any]:
    def calculate(left: Any, right: Any) -> float | int | None:
        a, b = to_decimal(left), to_decimal(right)
        if b == 0 and operation in (operator.truediv, operator.mod):
            raise QueryError("it divides by zero; leave out the rows whose divisor is 0")
        return None if a is None or b is None else to_sql(operation(a, b))

    return calculate


class Sum:
    """An aggregate that also serves as a window function."""

    def __init__(self) -> None:
        self.total, self.count = Decimal(0), 0

    def step(self, value: float | None, sign: int = 1) -> None:
        if value is not None:
            self.total += sign * Decimal(repr(value))
            self.count += sign

    def inverse(self, value: float | None) -> None:
        self.step(value, -1)

    def value(self) -> float | int | None:
        return to_sql(self.total) if self.count else None

    def finalize(self) -> float | int | None:
        return self.value()


class SumOnce:
    """Counts a cell that is merged over several rows once."""

    def __init__(self) -> None:
        self._values: dict[int, Any] = {}

    def step(self, value: float | None, top_row: int) -> None:
        self._values[top_row] = value

    def finalize(self) -> float | int | None:
        total = Sum()
        for value in self._values.values():
            total.step(value)
        return total.value()


class Average(Sum):
    def value(self) -> float | int | None:
        return to_sql(self.total / self.count) if self.count else None


class Median:
    def __init__(self) -> None:
        self._values: list[Decimal] = []

    def step(self, value: float | None) -> None:
        self._values += [] if value is None else [Decimal(repr(value))]

    def finalize(self) -> float | int | None:
        return to_sql(median(self._values)) if self._values else None


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "as_number": number,
    "number": number_in,
    "round": rounded,
    "year_in": year_in,
    "month_of": month_of,
    "mentions": mentions,
    "exact_add": _exactly(operator.add),
    "exact_sub": _exactly(operator.sub),
    "exact_mul": _exactly(operator.mul),
    "exact_div": _exactly(operator.truediv),
    "exact_mod": _exactly(operator.mod),
    # SQLite's own change the case of ASCII letters only.
    "lower": lambda text: None if text is None else str(text).lower(),
    "upper": lambda text: None if text is None else str(text).upper(),
}
AGGREGATES = {"sum": Sum, "total": Sum, "avg": Average}
