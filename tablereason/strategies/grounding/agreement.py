"""Whether a value that the model states is the one that code found."""

import re
import unicodedata
from decimal import Decimal

from tablereason.tables.numbers import format_number, parse_date, parse_number

_TRUTH = {"yes": 1, "true": 1, "no": 0, "false": 0}
_EXACT_PLACES = 6
_ROUNDED_PLACES = 2
_SIGNIFICANT_DIGITS = 3


def plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(re.sub("[−–—‐]", "-", text).split()).strip(" .\"'")


def same_value(stated: str, written: str) -> bool:
    """Whether two texts spell one value, such as 1234 and $1,234."""
    if plain(stated) == plain(written):
        return True
    if date := parse_date(stated):
        return date in (parse_date(written), parse_date(written, day_first=True))
    number = parse_number(stated)
    readings = [parse_number(written, mark) for mark in ".,"]
    return number is not None and any(r and r.value == number.value for r in readings)


def is_part_of(stated: str, text: str) -> bool:
    """As whole words or numbers: 12 is no part of 120, -12, (12) or 12.5."""
    start = r"(?<!\w)(?<!\d[.,])" + r"(?<!^[-(])(?<!\s-)(?<![$€£]\()" * stated[:1].isdigit()
    pattern = rf"{start}{re.escape(plain(stated))}(?!\w|[.,]\d)"
    return bool(plain(stated)) and bool(re.search(pattern, plain(text)))


def settle(stated: str, computed: float) -> str | None:
    """The answer's text if the model's number is the computed one or a rounding of it."""
    number = parse_number(stated)
    if number is None:
        return stated if _TRUTH.get(plain(stated)) == computed else None
    if number.unit == "%" and abs(number.value - computed * 100) < abs(number.value - computed):
        computed = float(Decimal(repr(computed)) * 100)  # the query gave a fraction
    places = max(0, -int(Decimal(repr(number.value)).normalize().as_tuple().exponent))
    if abs(number.value - computed) > 0.5 * 10**-places * (1 + 1e-9):
        return None
    is_fine_enough = number.value == computed or (places >= _ROUNDED_PLACES and _is_long(computed))
    return stated if is_fine_enough else display(computed)


def display(value: float) -> str:
    """Exact if it is short; an endless fraction is rounded."""
    if _is_long(value):
        leading_zeros = -Decimal(repr(value)).adjusted() - 1
        is_small = leading_zeros > 0
        value = round(value, leading_zeros + _SIGNIFICANT_DIGITS if is_small else _ROUNDED_PLACES)
    return format_number(value)


def _is_long(value: float) -> bool:
    return round(value, _EXACT_PLACES) != value
