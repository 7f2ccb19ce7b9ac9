"""An answer as a number with a unit."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

_WORDS = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
).split()
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
# A closed list, so that "3 Doors Down" is not the number 3.
_UNITS = (
    "%|percent|percentage point|point|pt|time|dollar|euro|cent|year|month|week|day|hour|minute|"
    "second|mm|cm|km|m|ft|feet|inch|inche|mile|meter|metre|yard|acre|kg|g|lb|ton|tonne|mph|km/h|"
    "[$€£¥]"
)
_UNIT_SPELLINGS = {"percent": "%", "dollar": "$", "euro": "€", "feet": "ft", "pt": "point"}
_DIGITS = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+"
_QUANTITY = re.compile(
    rf"(?P<before>[-+($€£¥ ]{{0,5}})(?P<digits>{_DIGITS}|{'|'.join(_WORDS)})(?P<after>[ %)]{{0,4}})"
    rf"(?P<scale>{'|'.join(_SCALES)})? ?(?:(?P<unit>{_UNITS})s?)?"
)
_LONGEST = 60
# Fewer digits than these say too little to be the same result, rounded.
_ROUNDED_DECIMALS, _ROUNDED_DIGITS = 2, 3


@dataclass(frozen=True)
class Quantity:
    value: Decimal
    scale: int = 1
    unit: str = ""

    def equals(self, other: "Quantity") -> bool:
        """A unit or scale that only one side gives is taken as understood."""
        if self.unit and other.unit and self.unit != other.unit:
            return False
        if Fraction(self.value) * self.scale == Fraction(other.value) * other.scale:
            return True
        if self.scale != other.scale and 1 not in (self.scale, other.scale):
            return False
        return _rounds_to(self.value, other.value) or _rounds_to(other.value, self.value)


def parse_quantity(text: str) -> Quantity | None:
    """From lower-case text such as "$(1,234.5) million"; brackets make it negative."""
    found = _QUANTITY.fullmatch(text) if len(text) <= _LONGEST else None
    if not found or ("(" in found["before"]) != (")" in found["after"]):
        return None
    digits, marks = found["digits"], found["before"] + found["after"]
    value = Decimal(_WORDS.index(digits) if digits in _WORDS else digits.replace(",", ""))
    unit = found["unit"] or "".join(mark for mark in marks if mark in "$€£¥%")
    return Quantity(
        value.copy_negate() if set(marks) & set("-(") else value,
        _SCALES.get(found["scale"], 1),
        _UNIT_SPELLINGS.get(unit, unit),
    )


def plain_number(text: str) -> str:
    """Turns $1,234 into 1234, which is all that some scorers parse. Other text stays as it is."""
    found = re.fullmatch(rf"([-−]?)[$€£¥]? ?({_DIGITS}) ?%?", text.strip())
    return ("-" if found[1] else "") + found[2].replace(",", "") if found else text


def _rounds_to(long: Decimal, short: Decimal) -> bool:
    _, digits, exponent = short.as_tuple()
    decimals = -int(exponent)
    if decimals < _ROUNDED_DECIMALS or len(digits) < _ROUNDED_DIGITS:
        return long == short
    return abs(long - short) * 2 <= Decimal(10) ** -decimals
