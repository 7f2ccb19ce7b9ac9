"""Tells a row of column names from a row of data."""

import re
from collections.abc import Sequence
from itertools import pairwise

_FIGURE = re.compile(r"[^\w]*(?:[A-Z]{1,3}[$ ])?\d[\d\W]*(?:[eE][-+]?\d+|(?<!% )[a-zA-Z]{1,2})?\W*")
_YEAR = re.compile(r"(?:FY ?)?(?:19|20)\d\d(?:[-–/]\d{2,4})?\W*")
SAMPLE_ROWS = 50


def is_figure(text: str) -> bool:
    """A number, an amount or a date in digits."""
    return len(text) < 40 and _FIGURE.fullmatch(text) is not None


def is_year(text: str) -> bool:
    return _YEAR.fullmatch(text) is not None


def names_columns(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool | None:
    """Whether the row has words or years where the body has figures; None if it has no figures."""
    votes = []
    for text, column in zip(row, zip(*body[:SAMPLE_ROWS], strict=True), strict=False):
        values = [value for value in column if any(map(str.isalnum, value))]
        if any(map(str.isalnum, text)) and sum(map(is_figure, values)) > 0.7 * len(values):
            are_years = sum(map(is_year, values)) > len(values) / 2
            votes.append(not is_figure(text) or (is_year(text) and not are_years))
    return sum(votes) > len(votes) / 2 if votes else None


def is_data(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether a first row is too much like the rest to be their header."""
    if not row[0] or names_columns(row, body) is not False:
        return False
    numbers = [int(text) for text in row if text.isdecimal() and len(text) < 10]
    is_scale = len(numbers) > 2 and len({b - a for a, b in pairwise(numbers)}) == 1
    return not is_scale and all(
        _shape(text) in set(map(_shape, column))
        for text, column in zip(row, zip(*body, strict=True), strict=True)
        if is_figure(text)
    )


def _shape(figure: str) -> str:
    return re.sub(r"^[-−]?\d[\d.,]*", "0", re.sub(r"\d+", "0", figure))
