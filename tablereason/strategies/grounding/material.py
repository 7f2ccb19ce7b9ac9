"""The tables and prose of the chosen pages, and their compact text for a prompt."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tablereason import waiting
from tablereason.answer import Evidence
from tablereason.errors import InputError
from tablereason.reading import Document, Line
from tablereason.reading.boxes import holds_middle, union
from tablereason.reading.images import ImageDocument
from tablereason.retrieval.cells import rows_by_relevance
from tablereason.tables.outline import Outline
from tablereason.tables.query_rewrite import Address

if TYPE_CHECKING:  # reports read material too, and should not wait for LangGraph to load
    from tablereason.strategies.stage import Stage

DOUBTFUL_CONFIDENCE = 0.7
_DOUBTFUL_SHARE, _SAMPLED_CELLS = 0.4, 2_000
_CELL_CHARACTERS = 400
_MIN_ROWS = 8
_MAX_LISTED_VALUES = 25


@dataclass
class Material:
    outlines: list[Outline]
    prose: dict[int, list[Line]]
    """By page: the lines outside its tables."""
    sheet_names: dict[int, str | None] = field(default_factory=dict)
    sheet_notes: dict[int, list[Line]] = field(default_factory=dict)

    @classmethod
    def read(cls, document: Document, pages: list[int]) -> "Material":
        joined = document.tables(_with_continuations(document, pages))
        tables = [table for table in joined if any(cell.page in pages for cell in table.cells)]
        # Where a single picture holds a table, the model reads the rest there; OCR would be waste.
        is_one_picture = document.n_pages == 1 and isinstance(document, ImageDocument)
        has_prose = document.has_picture and not (tables and is_one_picture)
        prose = {page: _prose(document, page) for page in pages if has_prose}
        names = {page: document.label(page) for page in pages if not document.has_picture}
        notes = {page: [*map(Line, document.notes(page))] for page in names}
        return cls([Outline.of(table) for table in tables], prose, names, notes)

    @property
    def other_text(self) -> dict[int, list[Line]]:
        return self.prose | self.sheet_notes

    def title(self, outline: Outline) -> str:
        names = (self.sheet_names.get(outline.table.page), outline.table.title)
        return " / ".join(dict.fromkeys(filter(None, names)))

    def evidence(self, address: Address) -> Evidence:
        outline = self.outlines[address.table - 1]
        cell = outline.cell(address.row, address.col)
        return Evidence(
            page=cell.page,
            row=cell.row,
            col=cell.col,
            text=cell.text,
            bbox=cell.bbox,
            table=address.table if len(self.outlines) > 1 else None,
            row_header=outline.label(address.row),
            column_header=outline.columns[address.col - 1].header,
        )

    def is_doubtful(self, outline: Outline) -> bool:
        """Whether so much was hard to read that the picture is the better source."""
        filled = [cell for cell in outline.table.cells[:_SAMPLED_CELLS] if cell.text]
        unsure = sum(cell.confidence < DOUBTFUL_CONFIDENCE for cell in filled)
        return unsure > _DOUBTFUL_SHARE * len(filled)

    def doubts_of(self, evidence: list[Evidence]) -> list[str]:
        cells = [self.outlines[(e.table or 1) - 1].cell(e.row or 1, e.col or 1) for e in evidence]
        return [
            f"Row {cell.row}, column {cell.col} was hard to read; check “{cell.text[:40]}”."
            for cell in cells
            if cell.confidence < DOUBTFUL_CONFIDENCE
        ][:3]

    def listing(self, question: str, characters: int) -> dict[str, Any]:
        """The variables of the prompt `grounded_tables`."""
        prose = {
            page: " ".join(line.text for line in lines) for page, lines in self.other_text.items()
        }
        room = max(characters - sum(map(len, prose.values())), characters // 2)
        tables: dict[int, Any] = {}
        by_size = sorted(enumerate(self.outlines, 1), key=lambda entry: len(entry[1].table.cells))
        for place, outline in by_size:  # what small tables do not use goes to the large ones
            tables[place] = _list_table(outline, question, room // (len(by_size) - len(tables)))
            tables[place]["title"] = _one_line(self.title(outline))
            room -= sum(map(len, tables[place]["lines"]))
        return {"tables": dict(sorted(tables.items())), "prose": prose}


async def material_of(stage: "Stage") -> Material:
    return await waiting.compute(Material.read, stage.document, stage.pages)


def passage(page: int, lines: list[Line]) -> Evidence:
    boxes = [line.bbox for line in lines if line.bbox]
    box = union(boxes) if boxes else None
    return Evidence(page=page, text=" ".join(line.text for line in lines), bbox=box)


def _with_continuations(document: Document, pages: list[int]) -> list[int]:
    """A table that runs over pages must be queried whole, or its sums would be short."""
    wanted = set(pages)
    if not document.has_picture:
        return pages
    for page in pages:
        for step in (-1, 1):
            here = page
            while here + step not in wanted and _continues(document, here, here + step):
                here += step
                wanted.add(here)
    return sorted(wanted)


def _continues(document: Document, page: int, neighbour: int) -> bool:
    if not 1 <= neighbour <= document.n_pages or not (own := document.tables([page])):
        return False
    try:
        return len(document.tables([page, neighbour])) < len(own + document.tables([neighbour]))
    except InputError:
        return False


def _prose(document: Document, page: int) -> list[Line]:
    boxes = [table.bbox for table in document.page_tables(page).tables if table.bbox]
    return [
        line
        for line in document.lines(page)
        if not any(line.bbox and holds_middle(box, line.bbox) for box in boxes)
    ]


def _list_table(outline: Outline, question: str, characters: int) -> dict[str, Any]:
    body = sorted(outline.rows + outline.headings)
    lines = _lines_within(outline, body, characters)
    if is_partial := len(lines) < len(body):
        ranked = rows_by_relevance(outline, question, max(len(lines), _MIN_ROWS))
        lines = _lines_within(outline, ranked, characters // 4)
    return {
        "page": outline.table.page,
        "header_rows": outline.header_rows,
        "columns": [
            {
                "header": _one_line(column.header),
                "kind": column.kind + f", in {column.unit}" * bool(column.unit),
                "values": _few_values(outline, column.col) if is_partial else [],
            }
            for column in outline.columns
        ],
        "lines": [lines[row] for row in sorted(lines)],
        "hidden_rows": len(body) - len(lines),
    }


def _lines_within(outline: Outline, rows: list[int], characters: int) -> dict[int, str]:
    lines: dict[int, str] = {}
    for row in rows:
        line = _line(outline, row)
        characters -= len(line)
        if characters < 0 and len(lines) >= _MIN_ROWS:
            break
        lines[row] = line
    return lines


def _line(outline: Outline, row: int) -> str:
    cells = [outline.cell(row, column.col) for column in outline.columns]
    if row in outline.headings:
        return f"r{row} (section) {_one_line(next(cell.text for cell in cells if cell.text))}"
    texts = [
        _one_line(c.text)
        + f" ={c.exact}" * bool(c.exact)
        + "(?)" * (c.confidence < DOUBTFUL_CONFIDENCE)
        for c in cells
    ]
    return f"r{row}{' (total)' * (row in outline.totals)} | {' | '.join(texts)}"


def _few_values(outline: Outline, col: int) -> list[str]:
    """The categories of a column, which a query must spell rightly without seeing every row."""
    values = set(outline.texts(col)) - {""}
    return sorted(map(_one_line, values)) if len(values) <= _MAX_LISTED_VALUES else []


def _one_line(text: str) -> str:
    """No cell can pass for another cell, a row or a part of the prompt."""
    text = " ".join(text.split()).replace("|", "\\|")
    return text if len(text) <= _CELL_CHARACTERS else f"{text[:_CELL_CHARACTERS]}…"
