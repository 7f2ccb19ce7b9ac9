"""A picture to its tables: the stages in order."""

from PIL import Image

from tablereason.reading.ocr.engines import Engine, load_engine
from tablereason.reading.vision.boxes import Text, into_lines
from tablereason.reading.vision.columns import find_columns, split_at_gutters
from tablereason.reading.vision.merging import Grid, Patch, build_grid
from tablereason.reading.vision.page import Page
from tablereason.reading.vision.recognition import read, upright_page
from tablereason.reading.vision.regions import Region, find_regions
from tablereason.reading.vision.rows import find_rows
from tablereason.tables.table import Cell, Table


def find_tables(image: Image.Image, ocr: str = "rapidocr") -> list[Table]:
    """The picture's tables from top to bottom, with boxes in its own pixels. Thread-safe."""
    engine = load_engine(ocr)
    page = upright_page(image, engine)
    if page is None:
        return []
    tables = (_read_table(region, page, engine) for region in find_regions(page))
    return [table for table in tables if table]


def _read_table(region: Region, page: Page, engine: Engine) -> Table | None:
    columns = find_columns(region.phrases, region.box, page)
    if len(columns) < 3:
        return None
    texts = split_at_gutters(region.phrases, columns, page.text_height)
    read(texts, page, engine)
    texts = [text for text in texts if text.text]
    if not texts:
        return None
    grid = build_grid(texts, find_rows(texts, columns, region.box, page), columns, page)
    if grid.n_rows < 2:
        return None
    return Table(
        [_cell(patch, grid, page) for patch in grid.patches()],
        grid.n_rows,
        grid.n_cols,
        bbox=page.view.original_box(region.box),
    )


def _cell(patch: Patch, grid: Grid, page: Page) -> Cell:
    return Cell(
        row=patch.rows.start + 1,
        col=patch.columns.start + 1,
        text=_wording(patch.texts, page.text_height),
        row_span=len(patch.rows),
        col_span=len(patch.columns),
        bbox=page.view.original_box(grid.box(patch)),
        confidence=round(min((text.confidence for text in patch.texts), default=1.0), 3),
    )


def _wording(texts: list[Text], height: float) -> str:
    return " ".join(text.text for line in into_lines(texts, height) for text in line)
