"""A picture to its tables: the stages in order."""

from PIL import Image

from tablereason.reading.ocr.engines import Engine, load_engine
from tablereason.reading.vision.columns import find_columns, ruled_boundaries, split_at_gutters
from tablereason.reading.vision.headers import count_header_rows, deepen_headings, widen_headings
from tablereason.reading.vision.judging import looks_like_table, reads_like_table
from tablereason.reading.vision.justified import join_justified
from tablereason.reading.vision.merging import Grid, Patch, build_grid
from tablereason.reading.vision.outline import Outline, find_title, trim
from tablereason.reading.vision.page import Page
from tablereason.reading.vision.proofreading import proofread
from tablereason.reading.vision.recognition import read, upright_page, wording
from tablereason.reading.vision.regions import find_regions
from tablereason.reading.vision.rows import find_rows
from tablereason.reading.vision.symbols import attach_symbols
from tablereason.tables.table import Cell, Table

UNREAD = 0.2  # confidence that a cell is empty when it holds an icon or a smudge


def find_tables(image: Image.Image, ocr: str = "rapidocr") -> list[Table]:
    """The picture's tables from top to bottom, with boxes in its own pixels. Thread-safe."""
    engine = load_engine(ocr)
    page = upright_page(image, engine)
    if page is None:
        return []
    outlines = [trim(region, page, engine) for region in find_regions(page)]
    found = [(outline, grid) for outline in outlines if (grid := _read_grid(outline, page, engine))]
    taken = {phrase for outline, _ in found for phrase in outline.phrases}
    return [
        Table(
            [_cell(patch, grid, page) for patch in grid.patches()],
            grid.n_rows,
            grid.n_cols,
            header_rows=count_header_rows(grid),
            title=find_title(outline.box, taken, page, engine),
            bbox=page.view.original_box(outline.box),
        )
        for outline, grid in found
    ]


def _read_grid(outline: Outline, page: Page, engine: Engine) -> Grid | None:
    ruled = ruled_boundaries(outline.phrases, outline.box, page)
    phrases = join_justified(outline.phrases, ruled, page.text_height)
    phrases = attach_symbols(phrases, outline.box, page, engine)
    columns = find_columns(phrases, ruled, outline.box, page)
    texts = split_at_gutters(phrases, columns, page.text_height)
    if not looks_like_table(texts, columns, outline.box, page):
        return None
    read(texts, page, engine)
    texts = [text for text in texts if text.text]
    if all(text.is_mark(page.text_height) for text in texts):
        return None
    grid = build_grid(texts, find_rows(texts, columns, outline.box, page), columns, page)
    if not reads_like_table(grid, outline.box, page):
        return None
    widen_headings(grid, page)
    header_rows = count_header_rows(grid)
    deepen_headings(grid, header_rows, page)
    proofread(grid, header_rows, page.is_blurred)
    return grid


def _cell(patch: Patch, grid: Grid, page: Page) -> Cell:
    box = grid.box(patch)
    if patch.texts:
        confidence = min(text.confidence for text in patch.texts)
    else:
        confidence = 1.0 if page.is_blank(box) else UNREAD
    return Cell(
        row=patch.rows.start + 1,
        col=patch.columns.start + 1,
        text=wording(patch.texts, page.text_height),
        row_span=len(patch.rows),
        col_span=len(patch.columns),
        bbox=page.view.original_box(box),
        confidence=round(confidence, 3),
    )
