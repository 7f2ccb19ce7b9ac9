"""A table's title and notes, which are not among its rows."""

import re
from itertools import takewhile

from tablereason.reading.pdf.page import Word
from tablereason.reading.pdf.phrases import TextLine, into_lines, wording
from tablereason.reading.pdf.rules import Rules, parts
from tablereason.tables import BBox

CAPTION = re.compile(
    r"(?i)(?:table|tab\.|exhibit|schedule|tabelle|tableau|tabla|tabella|tabela|cuadro|таблица|表)"
    r"\s*(?:[A-Z]?[-.]?\d|[IVX]+\b|[A-Z][.:])"
)
_NOTE = re.compile(r"(?i)(?:notes?|sources?)\s*[:.]|[*†‡]")
_NOTE_MARK = re.compile(r"(?i)(?:notes?|sources?):|[*†‡]+")
_SENTENCE_END = re.compile(r"(?<=[a-z\d)]{2}\.) (?=[A-Z])")
_MAX_CAPTION_LINES = 4
_MAX_HEADING_WORDS = 14


def trim(lines: list[TextLine], rules: Rules) -> tuple[list[TextLine], str | None]:
    """The lines without a title above the header or notes below the body; and that title."""
    if not lines:
        return [], None
    inner = min(line[0].right for line in lines), max(line[-1].left for line in lines)
    rows = [
        index
        for index, line in enumerate(lines)
        if (len(line) > 1 or parts(rules.upright, *inner, line[0].y))
        and not CAPTION.match(line[0].text)
        and not (index and len(line) == 2 and _NOTE_MARK.fullmatch(line[0].text))
    ]
    if not rows:
        return [], None
    left, right = min(line[0].left for line in lines), max(line[-1].right for line in lines)
    second_column = min((lines[i][1].left for i in rows if len(lines[i]) > 1), default=right)
    stub = (left + second_column) / 2

    def is_ruled_off(index: int) -> bool:
        """Whether a rule runs above this line, through the first column."""
        below = lines[index][0].y if index < len(lines) else float("inf")
        return parts(rules.level, lines[index - 1][0].y, below, left + 1)

    def runs_across(phrase: Word) -> bool:
        return phrase.left < stub and phrase.right > second_column + phrase.size

    start, end = 0, len(lines)
    for index, (phrase, *_) in enumerate(lines[: rows[0]]):
        goes_on = start == index > 0 and not is_ruled_off(index)
        is_centred = abs(phrase.x - (left + right) / 2) < phrase.size
        is_set_off = (is_centred or phrase.left < stub) and is_ruled_off(index + 1)
        is_title = CAPTION.match(phrase.text) or runs_across(phrase)
        if is_title or is_set_off or (goes_on and is_centred):
            start = index + 1
    for index in range(len(lines) - 1, rows[-1], -1):
        phrase = lines[index][0]
        is_outside = is_ruled_off(index) and not parts(
            rules.level, phrase.y, float("inf"), phrase.x
        )
        if (
            is_outside
            or runs_across(phrase)
            or _NOTE.match(phrase.text)
            or CAPTION.match(phrase.text)
        ):
            end = index
    title = wording(phrase for line in lines[:start] for phrase in line)
    return lines[start:end], title or None


def find_title(box: BBox, words: list[Word], others: list[BBox], taken: list[str]) -> str | None:
    """A numbered caption just above or below the table, else the heading or sentence above.

    `taken` are the titles of the tables higher up, whose captions may stand right above this one.
    """
    beside = [word for word in words if box[0] - 6 * word.size < word.x < box[2] + 6 * word.size]
    stacked = [other for other in others if other[0] < box[2] and other[2] > box[0]]
    ceiling = max((other[3] for other in stacked if other[3] <= box[1]), default=0)
    floor = min((other[1] for other in stacked if other[1] >= box[3]), default=float("inf"))
    above = _paragraph(into_lines(w for w in beside if ceiling < w.y < box[1])[::-1], box[1])
    texts = [wording(line) for line in reversed(above)]
    start = next((index for index, text in enumerate(texts) if CAPTION.match(text)), None)
    if start is not None and not any(texts[start] in title for title in taken):
        return " ".join(texts[start:])
    below = _paragraph(into_lines(word for word in beside if box[3] < word.y < floor), box[3])
    below = list(takewhile(lambda line: abs(line[0].size - below[0][0].size) < 0.5, below))
    caption = " ".join(map(wording, below))
    if CAPTION.match(caption) and below[0][0].top - box[3] < 2 * (floor - below[-1][0].bottom):
        return caption
    return None if start is not None else _heading(above, box) or _lead_in(" ".join(texts))


def _heading(lines: list[TextLine], box: BBox) -> str | None:
    """Short lines, from the table upwards, that are bold, centred or alone."""

    def is_heading(line: TextLine) -> bool:
        left, right = line[0].left, line[-1].right
        is_centred = abs(left + right - box[0] - box[2]) / 2 < line[0].size < (left - box[0]) / 4
        is_short = len(line) <= _MAX_HEADING_WORDS and not line[0].text[0].islower()
        is_alone = len(lines) == 1 and not line[-1].text.endswith(".")
        return is_short and (line[0].is_bold or is_centred or is_alone)

    return " ".join(map(wording, reversed(list(takewhile(is_heading, lines))))) or None


def _lead_in(paragraph: str) -> str | None:
    """The sentence that announces the table; it often names the unit."""
    sentence = _SENTENCE_END.split(paragraph)[-1]
    return sentence if sentence.endswith(":") and sentence[0].isupper() else None


def _paragraph(lines: list[TextLine], edge: float) -> list[TextLine]:
    """The first lines, going away from the table's edge, as long as they are close together."""
    taken: list[TextLine] = []
    for line in lines[:_MAX_CAPTION_LINES]:
        if abs(line[0].y - edge) > (2.2 if taken else 3.5) * line[0].size:
            break
        taken.append(line)
        edge = line[0].y
    return taken
