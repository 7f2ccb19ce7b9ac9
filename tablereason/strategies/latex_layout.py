"""A page as LaTeX, written by code from its lines, grids and figures."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from tablereason.reading import Document, Line
from tablereason.reading.boxes import holds_middle, union
from tablereason.reading.lines import join_lines
from tablereason.retrieval.fulltext import words_of
from tablereason.retrieval.outline import is_heading
from tablereason.tables import BBox, Table
from tablereason.tables.latex_text import escape_latex

# Font sizes as multiples of the body's.
_SECTION_SIZE, _SUBSECTION_SIZE = 1.45, 1.15
_PARAGRAPH_GAP = 0.6  # of a line's height
_WIDE_GAP = 2  # line heights between pieces that do not read as one phrase
_MAX_HEADING_LINES = 3
_MIN_TITLE_CHARACTERS = 12
_BULLET = re.compile(r"[•●○◦▪■□·➢►✓\uf000-\uf0ff]\s*|[-–*]\s+(?=[^\s\d])")
_NUMBERED = re.compile(r"\(?(?:\d{1,2}|[a-z])[.)] [A-Z]")


@dataclass
class _Float:
    """A table, or else a figure."""

    bbox: BBox
    table: Table | None = None
    lines: list[Line] = field(default_factory=list)

    def __post_init__(self) -> None:
        cells = self.table.cells if self.table else []
        self._words = set(words_of(" ".join(cell.text for cell in cells)))

    def takes(self, line: Line) -> bool:
        is_inside = line.bbox is not None and holds_middle(self.bbox, line.bbox)
        if not self.table:
            return is_inside
        title = self.table.title or ""
        if line.text in title and len(line.text) >= min(len(title), _MIN_TITLE_CHARACTERS):
            return True
        # What the grid missed stays on the page as prose.
        words = words_of(line.text)
        return is_inside and 2 * sum(word in self._words for word in words) >= len(words)


def page_latex(document: Document, page: int) -> str:
    """The body of a LaTeX document. Figures have the virtual paths figures/pagePAGE-N."""
    lines, tables = document.lines(page), document.page_tables(page).tables
    if not document.has_picture:
        return _sheet(lines, tables, document.label(page))
    floats = [_Float(table.bbox, table) for table in tables if table.bbox]
    floats += map(_Float, document.figures(page))
    flow = _reading_order(lines, floats)
    body_size = _body_size([item for item in flow if isinstance(item, Line)])
    parts: list[str] = []
    n_figures = 0
    for _, group in groupby(flow, key=lambda item: isinstance(item, Line) or id(item)):
        items = list(group)
        if not isinstance(first := items[0], _Float):
            parts += _prose([item for item in items if isinstance(item, Line)], body_size)
        elif first.table:
            parts.append(first.table.to_latex())
        else:
            n_figures += 1
            parts.append(_figure(f"figures/page{page}-{n_figures}", first.lines))
    return "\n\n".join(parts)


def _sheet(lines: list[Line], tables: list[Table], name: str | None) -> str:
    written = {name} | {table.title for table in tables}
    written |= {" | ".join(row) for table in tables for row in table.to_rows()}
    heading = [f"\\section*{{{escape_latex(name)}}}"] if name else []
    notes = [escape_latex(line.text) for line in lines if line.text not in written]
    return "\n\n".join([*heading, *(table.to_latex() for table in tables), *notes])


def _reading_order(lines: list[Line], floats: list[_Float]) -> list[Line | _Float]:
    """A float stands where its first line was; one without lines, above the line below it."""
    flow: list[Line | _Float] = []
    for line in lines:
        if not (owner := next((found for found in floats if found.takes(line)), None)):
            flow.append(line)
            continue
        if not owner.lines:
            flow.append(owner)
        owner.lines.append(line)
    for found in floats:
        if not found.lines:
            below = [
                (box[1], place)
                for place, item in enumerate(flow)
                if (box := item.bbox) and box[1] >= found.bbox[1] and _overlap(box, found.bbox)
            ]
            flow.insert(min(below)[1] if below else len(flow), found)
    return flow


def _figure(path: str, lines: list[Line]) -> str:
    labels = " \\\\\n".join(map(_escaped, _rows(lines)))
    parts = [r"\begin{figure}", f"\\includegraphics{{{path}}}", labels, r"\end{figure}"]
    return "\n".join(filter(None, parts))


def _prose(lines: list[Line], body_size: float) -> Iterator[str]:
    paragraphs: list[list[Line]] = []
    for row in _rows(lines):
        if paragraphs and _continues(paragraphs[-1], row):
            paragraphs[-1].append(row)
        else:
            paragraphs.append([row])
    for is_list, group in groupby(paragraphs, key=lambda rows: bool(_BULLET.match(rows[0].text))):
        if is_list:
            items = [f"\\item {_joined(_without_bullet(rows))}" for rows in group]
            yield "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
        else:
            yield from (_paragraph(rows, body_size) for rows in group)


def _rows(lines: list[Line]) -> list[Line]:
    """Joins the pieces that stand side by side. A tab marks a wide gap."""
    rows: list[Line] = []
    for line in lines:
        if rows and "\n" not in join_lines([left := rows[-1], line]):
            gap = _box(line)[0] - _box(left)[2]
            is_wide = gap > _WIDE_GAP * _height(line) and not _BULLET.fullmatch(left.text)
            text = left.text + ("\t" if is_wide else " ") + line.text
            longer = max(left, line, key=lambda piece: len(piece.text))
            rows[-1] = replace(longer, text=text, bbox=union([_box(left), _box(line)]))
        else:
            rows.append(line)
    return rows


def _continues(paragraph: list[Line], row: Line) -> bool:
    last = paragraph[-1]
    above, box = _box(last), _box(row)
    right_margin = max(box[2], *(_box(line)[2] for line in paragraph))
    # A line ends a paragraph if the next word would have fitted on it.
    next_word = (box[2] - box[0]) * (len(row.text.split()[0]) + 1) / len(row.text)
    return (
        above[1] < box[1] < above[3] + _PARAGRAPH_GAP * _height(last)
        and _overlap(above, box)
        and (above[2] + 2 * next_word + _height(last) > right_margin or row.text[0].islower())
        and abs((last.size or 0) - (row.size or 0)) < 1
        and "\t" not in last.text + row.text
        and not (_BULLET.match(row.text) or _NUMBERED.match(row.text))
    )


def _paragraph(rows: list[Line], body_size: float) -> str:
    text, plain = _joined(rows), rows[0].text
    words = re.findall(r"[^\W\d_]{4,}", plain)
    if len(rows) > _MAX_HEADING_LINES or "\t" in plain or not words or not is_heading(plain):
        return text
    size = _size(rows[0]) / body_size
    if size >= _SUBSECTION_SIZE:
        return f"\\{'section' if size >= _SECTION_SIZE else 'subsection'}*{{{text}}}"
    is_in_capitals = all(row.text.isupper() for row in rows)
    is_title_case = is_in_capitals or (len(rows) == 1 and all(word[0].isupper() for word in words))
    return f"\\subsubsection*{{{text}}}" if is_title_case and ":" not in plain else text


def _without_bullet(rows: list[Line]) -> list[Line]:
    return [replace(rows[0], text=_BULLET.sub("", rows[0].text, count=1)), *rows[1:]]


def _joined(rows: list[Line]) -> str:
    return re.sub(r"(?<=[^\W\d]-)\n", "", "\n".join(map(_escaped, rows))).replace("\n", " ")


def _escaped(row: Line) -> str:
    return escape_latex(row.text).replace("\t", r" \hfill ")


def _body_size(lines: list[Line]) -> float:
    characters: Counter[float] = Counter()
    for line in lines:
        characters[_size(line)] += len(line.text)
    return max(characters, key=characters.__getitem__, default=0) or 1


def _size(line: Line) -> float:
    return line.size or round(_height(line))


def _height(line: Line) -> float:
    return _box(line)[3] - _box(line)[1]


def _box(line: Line) -> BBox:
    assert line.bbox, "only the lines of sheets have no box"
    return line.bbox


def _overlap(a: BBox, b: BBox) -> bool:
    return a[0] < b[2] and b[0] < a[2]
