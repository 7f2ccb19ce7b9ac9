"""A table's title and notes, which are not among its rows."""

import re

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


def title_above(box: BBox, words: list[Word], others: list[BBox]) -> str | None:
    """A numbered caption just above or below the table, else a short heading right above it."""
    beside = [word for word in words if box[0] - 6 * word.size < word.x < box[2] + 6 * word.size]
    ceiling = max(
        (
            other[3]
            for other in others
            if other[3] <= box[1] and other[0] < box[2] and other[2] > box[0]
        ),
        default=0,
    )
    above = _paragraph(into_lines(w for w in beside if ceiling < w.y < box[1])[::-1], box[1])
    texts = [wording(line) for line in reversed(above)]
    start = next((index for index, text in enumerate(texts) if CAPTION.match(text)), None)
    if start is not None:
        return " ".join(texts[start:])
    below = _paragraph(into_lines(word for word in beside if word.y > box[3]), box[3])
    caption = " ".join(map(wording, below))
    heads_another = below and any(0 < o[1] - below[-1][0].y < 3 * below[-1][0].size for o in others)
    if CAPTION.match(caption) and not heads_another:
        return caption
    is_heading = above and len(above[0]) <= _MAX_HEADING_WORDS and not texts[-1].endswith(".")
    return texts[-1] if is_heading and (len(above) == 1 or above[0][0].is_bold) else None


def _paragraph(lines: list[TextLine], edge: float) -> list[TextLine]:
    """The first lines, going away from the table's edge, as long as they are close together."""
    taken: list[TextLine] = []
    for line in lines[:_MAX_CAPTION_LINES]:
        if abs(line[0].y - edge) > (2.2 if taken else 3.5) * line[0].size:
            break
        taken.append(line)
        edge = line[0].y
    return taken
