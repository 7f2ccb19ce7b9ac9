"""The one place that understands numbers, durations and dates as tables write them."""

import calendar
import re
from collections import Counter
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import NamedTuple

_MAX_DIGITS = 15  # a longer number is an identifier, and a float would change it
_SCALES = {"k": 3, "thousand": 3, "million": 6, "mn": 6, "mio": 6, "billion": 9, "bn": 9}
_SCALES |= {"trillion": 12}
_MONEY_SCALES = {"m": 6, "b": 9}  # but 3 m and 3 B are metres and bytes
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}

_BLANK = re.compile(r"(?i)[$€£¥\s]*(|[-–—−.…x?]+|n/?\.?a\.?|nan|null|none|nil)\s*%?")
# What most cells look like, by decimal mark; this is ten times as fast as the whole grammar.
_COMMON = {
    mark: re.compile(
        rf"(-?)([$€£]?)(\d{{1,15}}|[1-9]\d{{0,2}}(?:[{group}]\d{{3}}){{1,4}})"
        rf"(?:[{mark}](\d{{1,20}}))?(?: ?([%€]))?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN_SIGNS = str.maketrans("−–‒—－０１２３４５６７８９．，％", "-----0123456789.,%")
_SHAPE = str.maketrans("23456789", "11111111")
_FOOTNOTE = re.compile(r"(?<=.)(\s*([*†‡§↑↓▲▼¹²³⁰⁴-⁹ᵃ-ᵟ]+|\[\w{1,6}\]|\([^()]*\)|±\s*[\d.,]+%?))$")
# "590 ft 180 m" says one length twice; "2 km 500 m" does not.
_METRIC, _IMPERIAL = "(?:k?m|cm|kg)", "(?:ft|mi|in|lb)"
_CONVERSION = re.compile(
    rf"(?:(?<=\d )({_IMPERIAL}) [\d.,]+ {_METRIC}|(?<=\d )({_METRIC}) [\d.,]+ {_IMPERIAL})$"
)
_CURRENCY = r"(?:[A-Z]{0,3}[$€£¥₹₩₽₺₪₫฿]|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|RMB|INR|SEK|NOK|DKK|Rs\.?)"
_NUMBER = re.compile(
    rf"""[~≈#]?\s*(?P<before>[(+\-\s]*)(?P<currency>{_CURRENCY})?(?P<between>[(+\-\s]*)
    (?P<digits>\d[\d.,'’ ]*\d|\d|[.,]\d+)(?:[eE](?P<exponent>[+-]?\d{{1,2}}))?\.?
    (?P<after>[)\s]*)(?P<scale>(?i:{"|".join([*_SCALES, *_MONEY_SCALES])})\b\.?)?\s*
    (?P<unit>[%‰¢$€£¥₹₽°]|°?[^\W\d_]{{1,12}}(?:/[^\W\d_]+)?[²³]?\.?)?(?P<end>[)\s]*-?)""",
    re.VERBOSE,
)
_GROUPED = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})(?:[{mark}](\d+))?")
    for mark, group in ((".", "[,'’ ]"), (",", "[.'’ ]"))
}
_CLOCK = re.compile(r"\+?(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
_SPAN_PART = (
    r"(\d+(?:\.\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\b"
)
_SPAN = re.compile(rf"(?i)(?:{_SPAN_PART}\s*){{2,4}}")

YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
MONTHS = {name.lower(): n for n, name in enumerate(calendar.month_name) if name}
MONTHS |= {name[:3]: n for name, n in MONTHS.items()} | {"sept": 9}
_TIME = r"(?:(?:T|,? )(\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?)[\d.:+Z-]*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_TIME}")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_WITH_MONTH_NAME = [
    re.compile(rf"(?:\w+day,? )?{first}[ -]?{second},?[ -](?P<year>\d{{4}}|(?<=-)\d\d)")
    for month in [r"(?P<month>[a-z]{3,9})\.?"]
    for first, second in ((_DAY, month), (month, _DAY), (month, "(?P<day>)"))
]


class Number(NamedTuple):
    value: float
    unit: str = ""
    """As written, such as "$", "%" or "kg"; "seconds" for a duration of several parts."""


def is_blank(text: str) -> bool:
    """Whether the cell says that it has no value."""
    return bool(_BLANK.fullmatch(text))


def parse_number(text: str, decimal_mark: str = ".") -> Number | None:
    """`decimal_mark` settles only what could be read both ways, such as 1,234."""
    if found := _COMMON[decimal_mark].fullmatch(text):
        sign, currency, whole, fraction, unit = found.groups("")
        whole = whole.replace(",", "").replace(".", "")
        return Number(float(f"{sign}{whole}.{fraction}"), currency or unit)
    text = _CONVERSION.sub(r"\1\2", " ".join(text.translate(_PLAIN_SIGNS).split()))
    return _read(text, decimal_mark) or _read(_without_footnotes(text), decimal_mark)


def first_number(text: str) -> Number | None:
    """Also out of words, as in "Leeds 16" or "3-1"."""
    found = re.search(r"(?:(?<![\w)])[-−])?\d+(?:[.,]\d+)*", text)
    return parse_number(text) or (parse_number(found[0]) if found else None)


def decimal_mark_of(texts: Iterable[str]) -> str | None:
    """The mark that these cells prove, if they prove one."""
    votes = {".": 0, ",": 0}
    for text, count in Counter("\n".join(texts).translate(_SHAPE).split("\n")).items():
        if ("." in text or "," in text) and (found := _NUMBER.fullmatch(text)):
            possible = [mark for mark in votes if _GROUPED[mark].fullmatch(found["digits"])]
            if len(possible) == 1:
                votes[possible[0]] += count
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def format_number(value: float) -> str:
    """Without an exponent, thousands marks or a needless ".0"."""
    return f"{Decimal(repr(value)).normalize() + 0:f}"


def format_clock(seconds: float, parts: int) -> str:
    """As 1:02:03 or, with two parts, 62:03."""
    minutes, rest = divmod(Decimal(repr(round(abs(seconds), 3))), 60)
    lead = f"{minutes // 60}:{minutes % 60:02}" if parts == 3 else f"{minutes}"
    return f"{'-' * (seconds < 0)}{lead}:{'0' * (rest < 10)}{format_number(float(rest))}"


def parse_date(text: str, day_first: bool = False) -> str | None:
    """The date as YYYY-MM-DD, which sorts rightly; `day_first` settles 01/02/2024."""
    text = _without_footnotes(" ".join(text.split()))
    if found := _YEAR_FIRST.fullmatch(text):
        return _iso(found[1], int(found[2]), int(found[3]), found[4])
    if found := _YEAR_LAST.fullmatch(text):
        first, second = int(found[1]), int(found[3])
        if first > 12 or (second <= 12 and (day_first or found[2] == ".")):
            first, second = second, first
        return _iso(found[4], first, second, found[5])
    for pattern in _WITH_MONTH_NAME:
        if (found := pattern.fullmatch(text.lower())) and found["month"] in MONTHS:
            iso = _iso(found["year"], MONTHS[found["month"]], int(found["day"] or 1))
            return iso and (iso if found["day"] else iso[:7])
    return None


def is_day_first(texts: Iterable[str]) -> bool | None:
    """The order of day and month that these dates prove; None if it matters and none does."""
    unsure = False
    for found in filter(None, map(_YEAR_LAST.fullmatch, texts)):
        first, second = int(found[1]), int(found[3])
        if first > 12 or second > 12 or found[2] == ".":
            return second <= 12
        unsure = unsure or first != second
    return None if unsure else False


def _without_footnotes(text: str) -> str:
    return _FOOTNOTE.sub("", _FOOTNOTE.sub("", text)) if len(text) < 100 else ""


def _read(text: str, decimal_mark: str) -> Number | None:
    if len(text) > 100:
        return None
    if (seconds := _seconds(text)) is not None:
        return Number(seconds, "seconds")
    found = _NUMBER.fullmatch(text)
    if not found or text.count("(") != text.count(")"):
        return None
    marks = (decimal_mark, "," if decimal_mark == "." else ".")
    parts = next(filter(None, (_GROUPED[m].fullmatch(found["digits"]) for m in marks)), None)
    whole = re.sub(r"\D", "", parts[1]) if parts else ""
    if not parts or len(whole) > _MAX_DIGITS:
        return None
    unit, scale = found["currency"] or found["unit"] or "", (found["scale"] or "").lower()
    is_money = re.fullmatch(_CURRENCY, unit) or re.search(r"\d[MB]\b", text)
    power = (_SCALES | _MONEY_SCALES if is_money else _SCALES).get(scale.rstrip("."), 0)
    value = float(f"{whole or 0}.{parts[2] or 0}e{int(found['exponent'] or 0) + power}")
    signs = found["before"] + found["between"] + found["end"]
    if unit in ("st", "nd", "rd", "th"):
        unit = ""
    return Number(-value if "-" in signs or "(" in signs else value, unit or scale * (not power))


def _seconds(text: str) -> float | None:
    if found := _CLOCK.fullmatch(text):
        minutes = int(found[1] or 0) * 60 + int(found[2])
        return float(minutes * 60 + Decimal(found[3].replace(",", ".")))
    spaced = re.sub(r"(?<=[a-z])(?=\d)", " ", text)
    if _SPAN.fullmatch(spaced):
        parts = re.findall(_SPAN_PART, spaced.lower())
        return float(sum(Decimal(amount) * _SECONDS[unit[0]] for amount, unit in parts))
    return None


def _iso(year: str, month: int, day: int, time: str | None = None) -> str | None:
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX has it
    try:
        iso = date(century + int(year), month, day).isoformat()
    except ValueError:
        return None
    hour, minute, second = [*map(int, re.findall(r"\d+", time or "")), 0, 0, 0][:3]
    if time and time[-1] in "Mm":
        hour = hour % 12 + 12 * (time[-2] in "Pp")
    return f"{iso} {hour:02}:{minute:02}:{second:02}" if hour or minute or second else iso
