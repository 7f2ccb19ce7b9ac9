"""Tells a remark below a sheet's table from a row that has only its label."""

import re
from collections.abc import Iterable

from tablereason.reading.header_rows import is_figure

_MARKED = re.compile(r"(?i)(?:notes?|sources?)\s*:|[*†‡#]+\s*[^\W\d]|©|\(\d+ rows?\b")
_NAME_PARTICLES = {"van", "von", "de", "der", "den", "la", "le", "du", "da", "di", "del", "dos"}


def is_note(text: str, labels: list[str]) -> bool:
    """Whether it is marked as one, or is a sentence below labels that have no such words."""
    words = text.split()
    is_sentence = _count_small(words) >= max(2, len(words) / 2)
    are_names = bool(labels) and not _count_small(" ".join(labels).split())
    return bool(_MARKED.match(text)) or (is_sentence and are_names)


def is_value(text: str) -> bool:
    """Whether a lone text below a blank row still belongs to the table, and is no remark."""
    return is_figure(text) or (text.count(" ") < 2 and text[-1] not in ".)" and ":" not in text)


def _count_small(words: Iterable[str]) -> int:
    return sum(word.islower() and word not in _NAME_PARTICLES for word in words)
