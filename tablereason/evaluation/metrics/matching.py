"""The normalised match: forgives how an answer is written, never what it says."""

import re
import unicodedata
from collections.abc import Sequence

from tablereason.evaluation.metrics.quantities import parse_quantity
from tablereason.tables.numbers import parse_date

_LOOK_ALIKES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-") | dict.fromkeys('‘’´`“”"', "'"))
_LATIN_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_FOOTNOTE = re.compile(r"(?<=\S) ?(?:\[\w{1,2}\]|[†‡]){1,4}$")
_RAISED_FOOTNOTE = re.compile(r"(?<=[\d%)])[¹²³⁰⁴-⁹]+$")
_CONCLUSION = re.compile(r".+ (?:is|are|was|were|equals|=) (.+)")
_LIST_SEPARATOR = re.compile(r",? and |, |[;|\n]")


def answers_match(predicted: str | Sequence[str], gold: str | Sequence[str]) -> bool:
    """Whether both give the same values, in any order. An empty answer is never right."""
    given, wanted = _values(predicted), _values(gold)
    if not given or not wanted:
        return False
    if _same_set(given, wanted):
        return True
    # One side may have written the other's list as one text.
    return (len(given) == 1) != (len(wanted) == 1) and _same_set(_split(given), _split(wanted))


def _values(answer: str | Sequence[str]) -> list[str]:
    values = [answer] if isinstance(answer, str) else map(str, answer)
    return [value for value in values if value.strip()]


def _split(values: list[str]) -> list[str]:
    return _values([part for value in values for part in _LIST_SEPARATOR.split(value)])


def _same_set(given: list[str], wanted: list[str]) -> bool:
    pairs = [[_same_value(_tidy(one), _tidy(other)) for other in wanted] for one in given]
    return bool(given and wanted) and all(map(any, [*pairs, *zip(*pairs, strict=True)]))


def _same_value(given: str, wanted: str) -> bool:
    if quantity := parse_quantity(wanted):
        # In "Out of 200, that is 35%" only the number that the sentence ends in is the answer.
        conclusion = _CONCLUSION.fullmatch(given)
        found = parse_quantity(conclusion[1] if conclusion else given)
        return found is not None and found.equals(quantity)
    return _as_date(_words(given)) == _as_date(_words(wanted))


def _tidy(text: str) -> str:
    text = _RAISED_FOOTNOTE.sub("", text.translate(_LOOK_ALIKES))  # or 12³ would become 123
    text = unicodedata.normalize("NFKD", text).casefold()
    text = " ".join(_LATIN_ACCENTS.sub("", text).split())
    return _FOOTNOTE.sub("", text).rstrip(".'* ").lstrip("'* ") or text


def _words(text: str) -> str:
    """Without a leading article, and without punctuation that is not part of a number."""
    text = re.sub(r"(?<!\d)\.(?!\d)|'", "", text.removeprefix("the "))
    spaced = re.sub(r",(?!\d)|(?<=[^\W\d])-(?=[^\W\d])", " ", text)
    return re.sub(r" ?([^\w ]) ?", r"\1", " ".join(spaced.split())) or text


def _as_date(text: str) -> str:
    dates = dates_in(text)
    return dates.pop() if len(dates) == 1 else text


def dates_in(text: str) -> set[str]:
    """The days that the text can stand for: two for 03/04/2021."""
    if not re.search(r"\d{4}", text):  # 1-2-21 may be a score
        return set()
    return {date for day_first in (False, True) if (date := parse_date(text, day_first))}
