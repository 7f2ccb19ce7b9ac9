"""Whether a line of text in a column is the rest of the one above it, going by what it says."""

import re
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from tablereason.reading.vision.boxes import Text
from tablereason.reading.vision.page import Page

# In text heights.
INDENT = 0.5
SHORTEST_SAMPLE = 2.5

BOLDER = 1.22  # ratio of stroke widths

NUMBER = re.compile(r"[^\w(]*\(?\W*\d[\d\W]*|[-–—]+")
YEAR = re.compile(r"\W*(19|20)\d\d(\W+\d{1,4})*\W*")
UNFINISHED = re.compile(r"(\w[-–,/]| (and|or|of|for|to|in|the|&))$")


@dataclass(eq=False)
class Line:
    """The texts on one baseline, by column."""

    texts: dict[int, Text]
    baseline: float


class Habits(NamedTuple):
    """How the texts of a column are set."""

    room: int
    is_capitalised: bool
    is_flush_left: bool


def are_records(upper: Line, lower: Line) -> bool:
    """Numbers do not wrap, so labelled lines with numbers over numbers are different rows."""
    shared = [(upper.texts[c].text, lower.texts[c].text) for c in upper.texts.keys() & lower.texts]
    numbers = sum(
        bool(NUMBER.fullmatch(first) and NUMBER.fullmatch(second))
        and not UNFINISHED.search(first)
        and (first[0] == "(" or second[0] != "(")
        for first, second in shared
    )
    return len(shared) > 1 and numbers >= max(1, (len(shared) - 1) / 2)


def is_figure(text: str) -> bool:
    """A number that is more likely a value than a heading."""
    return bool(NUMBER.fullmatch(text)) and not YEAR.fullmatch(text)


def starts_figures(upper: Line, lower: Line) -> bool:
    """Whether a labelled line of figures follows a line that has none."""
    values = [text.text for column, text in lower.texts.items() if column > 0]
    return (
        0 in lower.texts
        and 2 * sum(is_figure(value) and value[0] != "(" for value in values) >= max(1, len(values))
        and not any(is_figure(text.text) for text in upper.texts.values())
    )


def are_entries(upper: Line, lower: Line) -> bool:
    """Whether three or more columns all start afresh, which wrapped text hardly does at once."""
    return (
        len(lower.texts) > 2
        and upper.texts.keys() == lower.texts.keys()
        and not any(text.text[0].islower() for text in lower.texts.values())
    )


def is_bolder(upper: Line, lower: Line, page: Page) -> bool:
    first, second = (fmean(map(page.stroke_width, line.texts.values())) for line in (upper, lower))
    return first > BOLDER * second


def is_ruled_off(first: Text, second: Text, page: Page) -> bool:
    return page.edges.across(first.baseline, second.top, first.left, first.right, drawn=True) > 0.9


def changes_weight(first: Text, second: Text, page: Page) -> bool:
    if min(first.width, second.width) < SHORTEST_SAMPLE * page.text_height:
        return False
    return not 1 / BOLDER < page.stroke_width(first) / page.stroke_width(second) < BOLDER


def is_outdented(first: Text, second: Text, habits: Habits, height: float) -> bool:
    shifts: list[float] = [first.left - second.left]
    if not habits.is_flush_left:
        shifts += [abs(first.centre_x - second.centre_x), abs(first.right - second.right)]
    return min(shifts) > INDENT * height and not second.text[0].islower()


def is_full(first: Text, second: Text, habits: Habits, height: float) -> bool:
    """Whether the second line's first word would not have fitted on the first."""
    return first.width + second.words[0].width + height > habits.room


def heads_several(upper: Line, lower: Line, column: int) -> bool:
    """Whether one of the two texts spans several texts of the other line."""
    for wide, other in ((upper, lower), (lower, upper)):
        spanned = [c for c, text in wide.texts.items() if text is wide.texts[column]]
        if len({other.texts[c] for c in spanned if c in other.texts}) > 1:
            return True
    return False


def habits_of(stack: list[Line], column: int, height: float) -> Habits:
    fullest = max((len(line.texts) for line in stack), default=0)
    starts = [line.texts[column].text[0] for line in stack if len(line.texts) >= 0.75 * fullest]
    widths = [
        line.texts[column].width
        for line in stack
        if line.texts[column] is not line.texts.get(column + 1)
    ]
    texts = [line.texts[column] for line in stack]
    lefts, centres, rights = (
        len({round(x / (INDENT * height)) for x in places})
        for places in (
            [t.left for t in texts],
            [t.centre_x for t in texts],
            [t.right for t in texts],
        )
    )
    return Habits(
        room=max(widths, default=0),
        is_capitalised=sum(map(str.islower, starts)) < 0.6 * len(starts),
        is_flush_left=2 * lefts < min(centres, rights),
    )


def reads_on(upper: Line, lower: Line, column: int, habits: Habits, height: float) -> bool:
    """Where spacing says nothing: whether the lower text is the rest of the upper."""
    first, second = upper.texts[column], lower.texts[column]
    is_rest = lower.texts.keys() < upper.texts.keys() or len(lower.texts) == 1
    if are_records(upper, lower) or first.text.endswith(":"):
        return False
    if second.text[0] == "(" and is_rest and (column > 0) != (0 in lower.texts):
        return True
    if NUMBER.fullmatch(first.text):
        return False
    if habits.is_capitalised and second.text[0].islower():
        return column == 0 or 0 not in lower.texts or lower.texts[0].text[0].islower()
    if not is_full(first, second, habits, height):
        return False
    if column > 0:
        return is_rest and 0 not in lower.texts
    is_hanging = second.left - first.left > INDENT * height and len(lower.texts) == 1
    return is_hanging or bool(UNFINISHED.search(first.text))
