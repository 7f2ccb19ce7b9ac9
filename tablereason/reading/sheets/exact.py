"""The value behind a workbook's displayed text, where the text does not say it."""

import re
from decimal import Decimal

_ONE_NUMBER = re.compile(r"(\D*)(\d[\d,]*(?:\.\d+)?)(\D*)")


class Shown(str):
    """Displayed text that takes its value along until it becomes a Cell."""

    exact: str


def shown(text: str, exact: str) -> str:
    if not text or text == exact:
        return text
    carrier = Shown(text)
    carrier.exact = exact
    return carrier


def shown_number(text: str, value: float, is_scaled: bool = False) -> str:
    """`value` is on the displayed scale. `is_scaled`: that is thousands or millions."""
    exact = format(Decimal(f"{value + 0.0:.15g}"), "f")
    if len(exact.partition(".")[2]) == 3:  # or the point could be taken for a thousands mark
        return shown(text, f"{exact}0")
    if not is_scaled and (match := _ONE_NUMBER.fullmatch(text)):
        sign = "-" if re.search("[-−–(]", match[1]) else ""
        if float(sign + match[2].replace(",", "")) == float(exact):
            return text
    return shown(text, exact)


def shown_date(text: str, iso: str) -> str:
    return shown(text, iso[:19].replace("T", " ").removesuffix(" 00:00:00"))
