"""Draws an answer's evidence on the source."""

from typing import Any

from PIL import Image, ImageDraw

from tablereason.answer import Answer, Evidence
from tablereason.reading import Document, Source, open_document
from tablereason.reading.drawing import draw_table
from tablereason.tables import BBox, Cell, Table

_FILL, _EDGE = (255, 214, 10, 70), (214, 69, 0, 255)
_GAP = 24
_LISTED_CELLS = 50

Box = BBox | None


def highlight(source: "Source | Document", answer: Answer, **reading: Any) -> Image.Image:
    """The pages that hold the evidence, one below the other. `reading` is as for read_tables."""
    pictures = [*highlighted_pages(source, answer, **reading).values()]
    height = sum(picture.height + _GAP for picture in pictures) - _GAP
    sheet, top = Image.new("RGB", (max(p.width for p in pictures), height), "gray"), 0
    for picture in pictures:
        sheet.paste(picture, (0, top))
        top += picture.height + _GAP
    return sheet


def highlighted_pages(
    source: "Source | Document", answer: Answer, **reading: Any
) -> dict[int, Image.Image]:
    """Without evidence, the best page as it is."""
    document = source if isinstance(source, Document) else open_document(source, **reading)
    pages = sorted({cell.page for cell in answer.evidence}) or answer.pages[:1] or [1]
    tables = [] if document.has_picture else [t for t in document.tables(answer.pages) if t.cells]
    return {page: _page(document, page, answer.evidence, tables) for page in pages}


def _page(
    document: Document, page: int, evidence: list[Evidence], tables: list[Table]
) -> Image.Image:
    here = [cell for cell in evidence if cell.page == page]
    boxes = [document.pixel_box(_as_cell(cell, tables)) for cell in here]
    if None in boxes and not document.is_drawn_whole(page):
        return _marked(*_listed(here, document.label(page)))
    return _marked(document.image(page), boxes)


def _as_cell(evidence: Evidence, tables: list[Table]) -> Cell:
    """A sheet's own cell, since two of its tables may hold the same text in the same place."""
    row, col = evidence.row or 0, evidence.col or 0
    if evidence.table and evidence.table <= len(tables):
        return tables[evidence.table - 1].grid[row - 1][col - 1]
    return Cell(row, col, evidence.text, page=evidence.page, bbox=evidence.bbox)


def _listed(evidence: list[Evidence], sheet: str | None) -> tuple[Image.Image, list[Box]]:
    """For cells that lie beyond what can be drawn of a large sheet."""
    rows = [[str(e.row), e.row_header, e.column_header, e.text] for e in evidence[:_LISTED_CELLS]]
    title = f"Cells of sheet {sheet} behind the answer" if sheet else "Cells behind the answer"
    if len(evidence) > len(rows):
        title += f" (the first {_LISTED_CELLS})"
    image, cells = draw_table(
        Table.from_rows([["Row", "Label", "Column", "Text"], *rows], title=title)
    )
    return image, [box for cell, box in cells if cell.col == 4 and cell.row > 1]


def _marked(image: Image.Image, boxes: list[Box]) -> Image.Image:
    image = image.copy()
    draw = ImageDraw.Draw(image, "RGBA")
    for box in dict.fromkeys(filter(None, boxes)):
        draw.rectangle(box, _FILL, _EDGE, width=max(2, image.width // 500))
    return image
