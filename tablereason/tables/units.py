"""Brings amounts in different units of one kind to one of those units."""

import re
from collections import Counter
from collections.abc import Collection
from decimal import Decimal
from typing import Any

from tablereason.tables.numbers import Number

# For each kind of quantity, the size of each unit by its spellings. Case counts where it is fixed.
_KINDS: list[dict[str, Any]] = [
    {r"s|sec(ond)?s?": 1, r"m|min(ute)?s?": 60, r"h|hours?|hrs?": 3600, r"d|days?": 86_400}
    | {r"weeks?|wks?": 604_800, "ms": "0.001"},
    {r"months?": 1, r"years?|yrs?": 12},
    {"mm": 1, "cm": 10, "m": 1000, "km": 10**6, "in": "25.4", "ft|feet": "304.8"}
    | {r"mi|miles?": 1_609_344},
    {"mg": 1, "g": 1000, "kg": 10**6, r"t|tonnes?": 10**9}
    | {"oz": "28349.523125", "lbs?": "453592.37"},
    {"ml": 1, "cl": 10, "dl": 100, "l": 1000},
    {r"(?-i:B)|bytes?": 1}
    | {f"{prefix}(?-i:B)": 1000**power for power, prefix in enumerate("kmgtp", 1)}
    | {f"{prefix}ib": 1024**power for power, prefix in enumerate("kmgtp", 1)},
    *(
        {f"(?-i:m){w}": "0.001", w: 1, f"k{w}": 10**3, f"(?-i:M){w}": 10**6, f"g{w}": 10**9}
        for w in ("w", "wh")
    ),
    {"cr": 1, "dr": -1},  # credits and debits, as a bank statement has them
]
_FIRST_CHOICES = ("seconds", "cr")


def to_one_unit(numbers: dict[str, Number]) -> dict[str, Number] | None:
    """In the commonest of their units; None unless there are several, all of one kind."""
    units = Counter(number.unit for number in numbers.values() if number.unit)
    if len(units) < 2:
        return None
    target = max(units, key=lambda unit: (unit.lower() in _FIRST_CHOICES, units[unit]))
    if not (factors := factors_to(target, units)):
        return None
    return {
        text: Number(float(Decimal(repr(value)) * factors.get(unit, 1)), target)
        for text, (value, unit) in numbers.items()
    }


def factors_to(target: str, units: Collection[str]) -> dict[str, Decimal]:
    """How many of `target` each unit is; empty unless all are of one kind."""
    for kind in _KINDS:
        sizes = {unit: size for unit in {target, *units} if (size := _size(unit, kind))}
        if len(sizes) == len({target, *units}):
            return {unit: sizes[unit] / sizes[target] for unit in units}
    return {}


def _size(unit: str, kind: dict[str, Any]) -> Decimal | None:
    sizes = (size for name, size in kind.items() if re.fullmatch(rf"(?i)(?:{name})\.?", unit))
    return next(map(Decimal, sizes), None)
