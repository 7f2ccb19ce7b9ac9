"""The date and time codes of Excel's number formats."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

# Day 0. Excel counts a 29 February 1900, so the days before it are one off.
_EPOCH, _EPOCH_1904, _FALSE_LEAP_DAY = datetime(1899, 12, 30), datetime(1904, 1, 1), 60
_DATE_FIELDS = {
    **dict.fromkeys(("y", "yy"), "{t:%y}"),
    **dict.fromkeys(("yyy", "yyyy"), "{t.year}"),
    **{"m": "{t.month}", "mm": "{t.month:02}", "mmm": "{t:%b}", "mmmm": "{t:%B}"},
    **{"d": "{t.day}", "dd": "{t.day:02}", "ddd": "{t:%a}", "dddd": "{t:%A}"},
    **{"mmmmm": "{t:%b}", "am/pm": "{half}M", "a/p": "{half}"},
}
_CLOCK = re.compile(r"(\[?)(h+|m{1,2}|s+)\]?(\.0+)?")
_CLOCK_FIELDS = {"h": "hour", "m": "t.minute", "s": "t.second"}


def date_formatter(
    tokens: list[str], literal: Callable[[str], str], starts_1904: bool
) -> Callable[[float], str]:
    codes = [token.lower() for token in tokens]
    is_twelve_hour = "am/pm" in codes or "a/p" in codes
    n_decimals = max(code.count("0") if code.startswith("s") else 0 for code in codes)
    template = ""
    for index, code in enumerate(codes):
        clock = _CLOCK.fullmatch(code)
        if clock and (clock[1] or code[0] != "m" or _is_minute(codes, index)):
            unit = clock[2][0]
            name = f"total_{unit}" if clock[1] else _CLOCK_FIELDS[unit]
            template += f"{{{name}:0{len(clock[2])}}}" + (".{decimals}" if clock[3] else "")
        else:
            text = literal(tokens[index]).replace("{", "{{").replace("}", "}}")
            template += _DATE_FIELDS.get(code, text)

    def write(days: float) -> str:
        seconds = round(days * 86_400, n_decimals)
        epoch = _EPOCH_1904 if starts_1904 else _EPOCH + timedelta(days < _FALSE_LEAP_DAY)
        time = epoch + timedelta(seconds=seconds)
        return template.format(
            t=time,
            hour=(time.hour % 12 or 12) if is_twelve_hour else time.hour,
            half="AP"[time.hour >= 12],
            decimals=f"{time.microsecond:06}"[:n_decimals],
            total_h=int(seconds // 3600),
            total_m=int(seconds // 60),
            total_s=int(seconds),
        )

    return write


def _is_minute(codes: list[str], index: int) -> bool:
    """`m` is the month, except after hours or before seconds."""
    before, after = (
        [code.lstrip("[")[0] for code in part if re.match(r"\[?[ymdhs]", code)]
        for part in (codes[:index], codes[index + 1 :])
    )
    return before[-1:] == ["h"] or after[:1] == ["s"]
