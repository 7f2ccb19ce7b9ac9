"""Finds the rows that sum up other rows, so that nothing is counted twice."""

import re
from collections.abc import Container, Sequence
from statistics import fmean, median
from typing import Any

_WORD = (
    r"(?:sub[- ]?)?(?:tota(?:l|ls|le|les|al|ux)|sum|summe|somme|suma|(?:ins)?gesamt\w*"
    r"|zwischensumme|overall|razem|yhteensä|итого|всего|合计|合計|总计|總計|小计|小計)"
)
_ONLY_TOTAL = re.compile(rf"(?i)\W*(?:grand |sum )?{_WORD}\W*(\(.*\))?")
_STATISTIC = re.compile(
    r"(?i)\W*(?:(?P<middle>average|avg|mean|median)|(?:min|max)(?:imum)?|count|st\w*\.? ?dev\w*)\W*"
)
_HINT = re.compile(rf"(?i)\b(?:{_WORD}|all|combined)\b")
_ROUNDING = 0.005
_LOOK_BACK = 2_000

Amounts = Sequence[Sequence[Any]]
"""By column, then by row: a float, or None."""


def find_totals(labels: Sequence[Sequence[str]], amounts: Amounts) -> dict[int, bool]:
    """By each total row's index, whether the figures bear it out. "Total Recall" needs them to."""
    totals = dict.fromkeys(_statistics(labels, amounts), True)
    ends, unproven = (0, len(labels) - 1), []
    for index, texts in enumerate(labels):
        label = " ".join(filter(None, texts))
        if hint := _HINT.search(label):
            group = label.replace(hint[0], "").strip(" :-")  # "South" in "South Total"
            is_pivot = index and (group in labels[index - 1] if group else index - 2 in totals)
            is_sum = _adds_up(index, amounts, totals, 1 if is_pivot else 2, loose=True)
        elif not label:
            least = 2 if len(amounts) > 1 or index == ends[1] else 3
            is_sum = _adds_up(index, amounts, totals, least, loose=False)
        else:  # such as "World"
            is_sum = (
                index in ends and len(amounts) > 1 and _adds_up(index, amounts, totals, 4, False)
            )
        if is_sum or any(map(_ONLY_TOTAL.fullmatch, texts)):
            totals[index] = is_sum or not amounts
            unproven += [index] * (not totals[index])
    # Amid the data, a lone "Total" that adds up nothing is somebody's name.
    if len(totals) == len(unproven) == 1 and 0 < unproven[0] < ends[1]:
        return {}
    return totals


def _statistics(labels: Sequence[Sequence[str]], amounts: Amounts) -> list[int]:
    """A footer such as Average and Max. One alone may be data: "Average" is also a grade."""
    end = len(labels)
    while end > 1 and any(
        _STATISTIC.fullmatch(text) or _ONLY_TOTAL.fullmatch(text) for text in labels[end - 1][:2]
    ):
        end -= 1
    found = {
        index: match
        for index in range(end, len(labels))
        for text in labels[index][:2]
        if (match := _STATISTIC.fullmatch(text))
    }
    if len(found) == 1 and amounts:
        ((index, match),) = found.items()
        return [index] * any(_sums_up(column[index], column[:end], match) for column in amounts)
    return list(found)


def _sums_up(value: float | None, column: Sequence[Any], label: re.Match[str]) -> bool:
    values = [other for other in column if other is not None]
    if value is None or not values:
        return False
    if label["middle"]:  # near enough, since it may be weighted
        return any(abs(value - middle(values)) <= 0.1 * abs(value) for middle in (fmean, median))
    return value in (min(values), max(values), len(values))


def _adds_up(index: int, amounts: Amounts, totals: Container[int], least: int, loose: bool) -> bool:
    columns = [column for column in amounts if column[index]]
    agreeing = sum(_is_sum(index, column, totals, least, loose) for column in columns)
    # Rates and prices in a total row are not sums.
    return agreeing > 0 and agreeing >= (len(columns) / 3 if loose else min(len(columns), 2))


def _is_sum(
    index: int, column: Sequence[Any], totals: Container[int], least: int, loose: bool
) -> bool:
    target = column[index]
    tolerance = abs(target) * (_ROUNDING if loose else 1e-9)
    reach = len(column) if index in (0, len(column) - 1) else _LOOK_BACK
    above = range(index - 1, max(-1, index - 1 - reach), -1)
    below = range(index + 1, min(len(column), index + 1 + reach))
    # A run of rows next to it adds up to it; in a statement the run may end at an earlier total.
    for run in (above, below) if loose or index == 0 else (above,):
        running, count = 0.0, 0
        for other in run:
            value = column[other] or 0
            if loose and other in totals and count and abs(running + value - target) <= tolerance:
                return True
            if other not in totals and value:
                running, count = running + value, count + 1
                is_whole = loose or other == run[-1]
                if is_whole and count >= least and abs(running - target) <= tolerance:
                    return True
    return False
