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
_NOTE = re.compile(
    r"(?i)(?:notes?|sources?|n\.?b\.?)\s*[:.]|[*†‡]|\(?[a-z\d][).]? +\S+ \S+ \S+ \S+ \S+"
)
_MAX_CAPTION_LINES = 4
_MAX_HEADING_WORDS = 14


def trim(lines: list[TextLine], rules: Rules) -> tuple[list[TextLine], str | None]:
    """The lines without a title above the header or notes below the body; and that title."""
    tabular = [index for index, line in enumerate(lines) if _is_tabular(line, rules, lines)]
    if not tabular:
        return [], None
    start, end = 0, len(lines)
    left, right = min(line[0].left for line in lines), max(line[-1].right for line in lines)
    first_column_end = min(lines[index][0].right for index in tabular)
    second_column = min((lines[i][1].left for i in tabular if len(lines[i]) > 1), default=right)
    for index, line in enumerate(lines[: tabular[0]]):
        is_wide = (
            line[0].left < max(first_column_end, (left + second_column) / 2)
            and line[-1].right > second_column
        )
        is_ruled_off = parts(rules.level, line[0].y, lines[index + 1][0].y, left + 1)
        follows_title = start == index > 0 and not parts(
            rules.level, lines[index - 1][0].y, line[0].y, left + 1
        )
        is_centred = abs(line[0].x - (left + right) / 2) < line[0].size
        if (
            CAPTION.match(line[0].text)
            or is_wide
            or (is_centred and is_ruled_off)
            or (follows_title and is_centred)
        ):
            start = index + 1
    for index in range(len(lines) - 1, tabular[-1], -1):
        first = lines[index][0]
        is_wide = first.left < first_column_end and first.right > second_column + first.size
        if (
            (_NOTE.match(first.text)
            and first.left < first_column_end)
            or is_wide
            or CAPTION.match(first.text)
        ):
            end = index
    title = wording(phrase for line in lines[:start] for phrase in line)
    return lines[start:end], title or None


def _is_tabular(line: TextLine, rules: Rules, lines: list[TextLine]) -> bool:
    if CAPTION.match(line[0].text) or (
        len(line) == 2
        and len(line[0].text) < 8
        and _NOTE.match(wording(line))
        and line is not lines[0]
        and not line[0].text[0].isdigit()
    ):
        return False
    left, right = min(other[0].right for other in lines), max(other[-1].left for other in lines)
    return len(line) > 1 or parts(rules.upright, left, right, line[0].y)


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
