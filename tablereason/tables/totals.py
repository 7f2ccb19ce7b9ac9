"""Finds the rows that sum up other rows, so that nothing is counted twice."""

import re
from collections.abc import Sequence
from typing import Any

_WORD = (
    r"(?:sub[- ]?)?(?:tota(?:l|ls|le|les|al|ux)|sum|summe|somme|suma|(?:ins)?gesamt\w*"
    r"|zwischensumme|overall|razem|yhteensä|итого|всего|合计|合計|总计|總計|小计|小計)"
)
_ONLY_TOTAL = re.compile(rf"(?i)\W*(?:(?:grand |sum )?{_WORD}|average|mean|median)\W*(\(.*\))?")
_HINT = re.compile(rf"(?i)\b(?:{_WORD}|all|combined)\b")
_ROUNDING = 0.005
_LOOK_BACK = 2_000

Amounts = Sequence[Sequence[Any]]
"""By column, then by row: a float, or None."""


def find_totals(labels: Sequence[Sequence[str]], amounts: Amounts) -> set[int]:
    """Indexes of total rows. A label such as "Total Recall" counts only if the figures agree."""
    totals: set[int] = set()
    ends = (0, len(labels) - 1)
    for index, texts in enumerate(labels):
        label = " ".join(filter(None, texts))
        if _HINT.search(label) or not label:
            is_total = any(map(_ONLY_TOTAL.fullmatch, texts)) or _adds_up(
                index, amounts, totals, 2 if label or len(amounts) > 1 else 3, loose=bool(label)
            )
        else:  # such as "World" or "Average"
            is_total = index in ends and (
                bool(_ONLY_TOTAL.fullmatch(label))
                or (len(amounts) > 1 and _adds_up(index, amounts, totals, least=4, loose=False))
            )
        if is_total:
            totals.add(index)
    return totals


def _adds_up(index: int, amounts: Amounts, totals: set[int], least: int, loose: bool) -> bool:
    columns = [column for column in amounts if column[index]]
    agreeing = sum(_is_sum(index, column, totals, least, loose) for column in columns)
    # Rates and prices in a total row are not sums.
    return agreeing > 0 and agreeing >= (len(columns) / 3 if loose else min(len(columns), 2))


def _is_sum(index: int, column: Sequence[Any], totals: set[int], least: int, loose: bool) -> bool:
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
