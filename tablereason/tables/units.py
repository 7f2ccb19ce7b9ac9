"""Brings amounts in different units of one kind to one of those units."""

import re
from collections import Counter
from decimal import Decimal
from typing import Any

from tablereason.tables.numbers import Number

# For each kind of quantity, the size of each unit by its spellings in lower case.
_KINDS: list[dict[str, Any]] = [
    {r"s|sec(ond)?s?": 1, r"min(ute)?s?": 60, r"h|hours?|hrs?": 3600, r"days?": 86_400}
    | {r"weeks?|wks?": 604_800, "ms": "0.001"},
    {"mm": 1, "cm": 10, "m": 1000, "km": 10**6, "in": "25.4", "ft": "304.8"}
    | {r"mi|miles?": 1_609_344},
    {"mg": 1, "g": 1000, "kg": 10**6, r"t|tonnes?": 10**9}
    | {"oz": "28349.523125", "lbs?": "453592.37"},
    {"ml": 1, "cl": 10, "dl": 100, "l": 1000},
    {r"b|bytes?": 1}
    | {f"{prefix}b": 1000**power for power, prefix in enumerate("kmgtp", 1)}
    | {f"{prefix}ib": 1024**power for power, prefix in enumerate("kmgtp", 1)},
    {"w": 1, "kw": 10**3, "mw": 10**6, "gw": 10**9},
    {"wh": 1, "kwh": 10**3, "mwh": 10**6, "gwh": 10**9},
    {"cr": 1, "dr": -1},  # credits and debits, as a bank statement has them
]
_FIRST_CHOICES = ("seconds", "cr")


def to_one_unit(numbers: dict[str, Number]) -> dict[str, Number] | None:
    """In the commonest of their units; None unless there are several, all of one kind."""
    units = Counter(number.unit for number in numbers.values() if number.unit)
    for kind in _KINDS if len(units) > 1 else []:
        sizes = {unit: size for unit in units if (size := _size(unit, kind))}
        if len(sizes) == len(units):
            target = max(units, key=lambda unit: (unit.lower() in _FIRST_CHOICES, units[unit]))
            factors = {unit: size / sizes[target] for unit, size in sizes.items()}
            return {
                text: Number(float(Decimal(repr(value)) * factors.get(unit, 1)), target)
                for text, (value, unit) in numbers.items()
            }
    return None


def _size(unit: str, kind: dict[str, Any]) -> Decimal | None:
    spelling = unit.lower().removesuffix(".")
    return next(
        (Decimal(size) for name, size in kind.items() if re.fullmatch(name, spelling)), None
    )
