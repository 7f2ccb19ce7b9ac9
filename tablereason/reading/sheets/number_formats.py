"""Excel's number formats: a stored number to the text that the sheet shows."""

import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from tablereason.reading.sheets.date_formats import date_formatter
from tablereason.reading.sheets.exact import shown_date, shown_number

Formatter = Callable[[float], str]

_ACCOUNTING = "{0}#,##0{1};{0}(#,##0{1});{0}-"
# Excel shows 14, 22 and the East Asian dates in the reader's locale; ISO is never ambiguous.
BUILT_IN_FORMATS = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"},
    **dict.fromkeys((5, 6), "$#,##0;($#,##0)"),
    **dict.fromkeys((7, 8), "$#,##0.00;($#,##0.00)"),
    **{12: "# ?/?", 13: "# ??/??", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy"},
    **{18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 22: "yyyy-mm-dd h:mm"},
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys((37, 38), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40), "#,##0.00;(#,##0.00)"),
    **{41: _ACCOUNTING.format("", ""), 42: _ACCOUNTING.format("$", "")},
    **{43: _ACCOUNTING.format("", ".00"), 44: _ACCOUNTING.format("$", ".00")},
    **{45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0"},
}
_TOKEN = re.compile(
    r'(?is)"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[-+]0+|y+|m+|d+|h+|s+(?:\.0+)?|.'
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+\.?\d*)\]")
_COMPARISONS = {
    **{"<": operator.lt, "<=": operator.le, "=": operator.eq},
    **{">": operator.gt, ">=": operator.ge, "<>": operator.ne},
}
_DATE_PART = re.compile(r"(?i)[ymdhs]|\[(?:h+|m+|s+)\]")
_PLACES = ("0", "#", "?")
_HALF_UP = Context(prec=700, rounding=ROUND_HALF_UP)  # room for any float's digits


def general(value: float) -> str:
    """Excel keeps 15 significant digits."""
    text = f"{value + 0.0:.15g}"
    return format(Decimal(text), "f") if "e-0" in text else text.upper()


@lru_cache(maxsize=1024)
def formatter(code: str, starts_1904: bool = False) -> Formatter:
    if code.lower() in ("general", "@", ""):
        return general
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    sections = [tokens for tokens in sections[:3] if "@" not in tokens] or [["General"]]
    writers = [_section_formatter(tokens, starts_1904) for tokens in sections]
    keepers = [_exact_keeper(tokens, starts_1904) for tokens in sections]
    conditions = [
        next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections
    ]

    def write(value: float) -> str:
        index = _choose_section(value, conditions)
        try:
            text = " ".join(writers[index](abs(value)).split())
        except (ArithmeticError, ValueError):  # such as a date beyond the year 9999
            return general(value)
        has_own_sign = index == 1 and not conditions[0]
        needs_sign = value < 0 and not has_own_sign and re.search("[1-9]", text)
        return keepers[index](f"-{text}" if needs_sign else text, value)

    return write


def _exact_keeper(tokens: list[str], starts_1904: bool) -> Callable[[str, float], str]:
    """Attaches the stored date or number; not to times, nor to codes such as 12345-6789."""
    code = "".join(token[-1] for token in tokens if len(token) == 1 or token in (r"\-", r"\)"))
    if re.search("[0#?]", code) or not any(map(_DATE_PART.match, tokens)):
        if re.search(r"0[-) ]+0", code):
            return lambda text, _: text
        n_thousands = sum(map(len, re.findall(r"(?<=[0#?]),+(?![0#?,])", code)))
        factor = 100 ** code.count("%") / 1000**n_thousands
        return lambda text, value: shown_number(text, value * factor, n_thousands > 0)
    if not any(re.match("(?i)[yd]|mmm", token) for token in tokens):
        return lambda text, _: text
    iso = date_formatter(_TOKEN.findall("yyyy-mm-dd hh:mm:ss"), _literal, starts_1904)
    return lambda text, value: shown_date(text, iso(abs(value)))


def _choose_section(value: float, conditions: list[re.Match[str] | None]) -> int:
    if not conditions[0]:
        index = 1 if value < 0 else 2 if value == 0 else 0
        return index if index < len(conditions) else 0
    for index, condition in enumerate(conditions):
        if not condition or _COMPARISONS[condition[1]](value, float(condition[2])):
            return index
    return len(conditions) - 1


def _literal(token: str) -> str:
    if len(token) == 1:
        return token
    if token.startswith("[$"):  # a currency sign and a locale
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": "", "[": ""}.get(token[0], token)


def _section_formatter(tokens: list[str], starts_1904: bool) -> Formatter:
    lowered = [token.lower() for token in tokens]
    places = [index for index, token in enumerate(tokens) if token in _PLACES]
    write: Formatter
    if "general" in lowered:
        start = lowered.index("general")
        end, write = start + 1, general
    elif any(map(_DATE_PART.match, tokens)) and not places:
        return date_formatter(tokens, _literal, starts_1904)
    elif not places:
        return lambda _: "".join(map(_literal, tokens))
    else:
        start, end = places[0] - (tokens[places[0] - 1] == "." and places[0] > 0), places[-1] + 1
        while end < len(tokens) and re.fullmatch(r"[,./\d]|e[-+]0+", lowered[end]):
            end += 1
        write = _digits_formatter(tokens[start:end], tokens.count("%"))
    before, after = ("".join(map(_literal, part)) for part in (tokens[:start], tokens[end:]))
    return lambda value: before + write(value) + after


def _digits_formatter(tokens: list[str], n_percent_signs: int) -> Formatter:
    if "/" in tokens:
        return lambda value: _fraction(value, "".join(map(_literal, tokens)))
    exponent = tokens.pop() if tokens[-1][0] in "eE" and len(tokens[-1]) > 2 else None
    shift = 2 * n_percent_signs
    point = tokens.index(".") if "." in tokens else len(tokens)
    whole, decimals = tokens[:point], tokens[point + 1 :]
    for part in (whole, decimals):
        while part and part[-1] == ",":  # each shows the number in thousands
            part.pop()
            shift -= 3
    n_places = sum(token in _PLACES for token in whole)
    unit = Decimal(1).scaleb(-sum(token in _PLACES for token in decimals))
    min_whole, min_decimals = whole.count("0"), decimals.count("0")
    grouping = "," if "," in whole else ""
    has_literals = any(token not in (*_PLACES, ",") for token in whole)

    def write(value: float) -> str:
        number, suffix = Decimal(f"{value:.15g}").scaleb(shift), ""
        if exponent:
            rounded = Context(prec=1 - unit.adjusted(), rounding=ROUND_HALF_UP).plus(number)
            power = rounded.adjusted() // max(1, n_places) * max(1, n_places) if number else 0
            number, suffix = number.scaleb(-power), f"E{power:+0{len(exponent) - 1}d}"
        text = format(
            number.quantize(unit, context=_HALF_UP), "f" if has_literals else f"{grouping}f"
        )
        digits, _, fraction = text.partition(".")
        digits = digits.lstrip("0").zfill(min_whole)
        fraction = fraction.rstrip("0").ljust(min_decimals, "0")
        digits = _interleaved(digits, whole) if has_literals else digits
        return f"{digits}.{fraction}{suffix}" if fraction else digits + suffix

    return write


def _interleaved(digits: str, tokens: list[str]) -> str:
    """Fills a pattern such as 000-0000 from the right."""
    text = ""
    for token in reversed(tokens):
        if token in _PLACES:
            text, digits = digits[-1:] + text, digits[:-1]
        elif token != ",":
            text = _literal(token) + text
    return digits + text


def _fraction(value: float, pattern: str) -> str:
    above, _, below = pattern.partition("/")
    whole = int(value) if " " in above else 0
    if below.isdigit() and int(below):
        numerator, denominator = round((value - whole) * int(below)), int(below)
    else:
        nearest = Fraction(value - whole).limit_denominator(10 ** len(below) - 1)
        numerator, denominator = nearest.as_integer_ratio()
    if numerator % denominator == 0:
        return str(whole + numerator // denominator)
    return f"{whole or ''} {numerator}/{denominator}"
