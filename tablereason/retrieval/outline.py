"""The lines that say what a page is about: headings, captions, table headers and row labels."""

import re
from collections.abc import Iterator

MAX_LABELS = 60
_MAX_HEADING_WORDS = 12
_MAX_CAPTION_WORDS = 30
_OPENING_LINES = 3
_MIN_STATEMENT_ROWS = 3

_CAPTION = re.compile(
    r"(?i:table|fig(?:ure|\.)|exhibit|chart)\s*[A-Z]?\.?\d+(?:[.-]\d+)*(?!,| [a-z])"
)
_FIGURE = re.compile(r"[\W\d]+")
_HAS_WORD = re.compile(r"[^\W\d_]{3}|[\u3040-\u9fff]{2}")
_CONSOLIDATED = re.compile(r"(?i)(?!.*\bnotes? to\b).*\bconsolidated\b")
_NUMBERING = re.compile(r"^[\W\d]+")


def labels_of(text: str) -> list[str]:
    """Works on plain text, so that a scan and its original give the same."""
    labels: dict[str, None] = {}
    for label in _labels(text):
        if _HAS_WORD.search(label):
            labels[label] = None
        if len(labels) == MAX_LABELS:
            break
    return list(labels)


def _labels(text: str) -> Iterator[str]:
    for number, line in enumerate(text.split("\n")):
        words, is_row = _before_figures(line)
        if _CAPTION.match(line) or (number < _OPENING_LINES and " | " in line):
            yield " ".join(words[:_MAX_CAPTION_WORDS])
        elif is_row or is_heading(line):
            yield " ".join(words[:_MAX_HEADING_WORDS])


def _before_figures(line: str) -> tuple[list[str], bool]:
    """The line's words, and whether enough figures follow them to make it a table's row."""
    words, n_figures = line.split(), 0
    while words and _FIGURE.fullmatch(words[-1]):
        n_figures += any(map(str.isdigit, words.pop()))
    return words, n_figures >= 2


def is_consolidated(text: str, labels: list[str]) -> bool:
    """Whether the page has a table for a whole company, as against one of its segments."""
    if not any(map(_CONSOLIDATED.match, labels)):
        return False
    return sum(all(_before_figures(line)) for line in text.split("\n")) >= _MIN_STATEMENT_ROWS


def is_heading(line: str) -> bool:
    return (
        len(line.split()) <= _MAX_HEADING_WORDS
        and not _NUMBERING.sub("", line)[:1].islower()
        and not line.endswith((".", ",", ";", "-", "。"))
    )
