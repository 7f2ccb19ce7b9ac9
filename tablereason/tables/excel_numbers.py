"""A cell's text as the number and the format that make a spreadsheet show that text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tablereason.tables.numbers import decimal_mark_of, parse_number

_FIGURE = re.compile(
    r"(?P<before>[-−–+($€£¥₹ ]{0,4})(?P<digits>[0-9][0-9.,'’ \xa0\u202f]{0,30}(?<=[0-9])|\.[0-9]+)"
    r"(?P<after>[)%$€£¥₹ \xa0\u202f]{0,4}[*†‡¹²³⁰⁴-⁹]{0,3})"
)
_IDENTIFIER = re.compile(r"0\d|\d{12}")  # 007, or as long as a barcode
_THOUSANDS = re.compile(r"\d{1,3}(?:[.,]\d{3})+")
_EXCEL_DIGITS = 15


class Figure(NamedTuple):
    value: float
    format: str

    def with_exact(self, exact: str | None) -> "Figure":
        """With the value that the cell's own workbook stored, which the format rounds again."""
        if not (number := exact and parse_number(exact)):
            return self
        return self._replace(value=_stored(number.value, self.format))


def figures_of(column: Iterable[str], table_mark: str | None) -> dict[str, Figure]:
    """By text. Empty if one figure must stay text, since a sum would silently lack it."""
    matches = [*filter(None, map(_FIGURE.fullmatch, set(column)))]
    mark = decimal_mark_of(match["digits"] for match in matches) or table_mark or "."
    figures = {}
    for match in matches:
        if not (figure := _figure(match, mark)):
            return {}
        figures[match[0]] = figure
    return figures


def _figure(match: re.Match[str], mark: str) -> Figure | None:
    whole, _, fraction = match["digits"].partition(mark)
    number, digits = parse_number(match[0], mark), re.sub(r"\D", "", whole + fraction)
    if not number or _IDENTIFIER.match(whole) or len(digits) > _EXCEL_DIGITS:
        return None
    if abs(number.value) != int(digits) / 10 ** len(fraction):  # it has the other decimal mark
        return None
    if _THOUSANDS.fullmatch(whole):
        places = "#,##0"
    else:
        places = "0" if whole.isdigit() else re.sub(r"\d", "0", _literal(whole)) or "#"
    places += f".{'0' * len(fraction)}" if fraction else ""
    code = _literal(match["before"]) + places + _literal(match["after"])
    if number.value < 0:  # the second section is for negative numbers, and shows no sign itself
        code = re.sub(r"\\[-−–()]", "", code) + f";{code}"
    return Figure(_stored(number.value, code), code)


def _stored(shown: float, code: str) -> float:
    return float(f"{shown / 100:.15g}") if "%" in code else shown


def _literal(text: str) -> str:
    return re.sub(r"[^0-9%]", r"\\\g<0>", text)
