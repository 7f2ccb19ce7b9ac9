"""Documents without a picture of their own."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

from tablereason.reading.document import Document, Options, Pages
from tablereason.reading.drawing import Drawing, lay_out
from tablereason.reading.joining import PageTables
from tablereason.reading.lines import Line
from tablereason.reading.pages import check_page_count
from tablereason.tables import BBox, Cell, Table

Content = tuple[list[Table], list[str]]
"""A sheet's tables, and the notes that stand outside them."""

_log = logging.getLogger(__name__)


@dataclass
class Sheet:
    read: Callable[[], Content]
    name: str | None = None
    is_hidden: bool = False


class SheetDocument(Document):
    """Nothing is cached on disk: loading the cells from JSON takes as long as reading them."""

    has_picture = False

    def __init__(
        self, list_sheets: Callable[[], list[Sheet]], name: str, digest: str, options: Options
    ) -> None:
        super().__init__(name, digest, options)
        self._list_sheets = list_sheets

    @property
    def n_pages(self) -> int:
        return check_page_count(len(self._sheets()), self.name)

    def select(self, pages: Pages) -> list[int]:
        """Hidden sheets only by number: whoever passes a workbook on may not know of them."""
        return self._once("visible", self._visible)[:] if pages is None else super().select(pages)

    def image(self, page: int = 1) -> Image.Image:
        return self._drawing(page).image()

    def lines(self, page: int = 1) -> list[Line]:
        tables, notes = self._content(page)
        texts = [self.label(page)]
        for table in tables:
            texts += [table.title, *(" | ".join(row) for row in table.to_rows())]
        return [Line(text) for text in [*texts, *notes] if text]

    def label(self, page: int) -> str | None:
        return self._sheets()[self._checked(page) - 1].name

    def notes(self, page: int) -> list[str]:
        return self._content(page)[1]

    def is_drawn_whole(self, page: int = 1) -> bool:
        return self._drawing(page).is_whole

    def pixel_box(self, cell: Cell) -> BBox | None:
        return self._drawing(cell.page).box_of(cell)

    def _read_tables(self, page: int) -> PageTables:
        return PageTables(page, self._content(page)[0])

    def _visible(self) -> list[int]:
        pages = super().select(None)
        if hidden := [page for page in pages if self._sheets()[page - 1].is_hidden]:
            numbers = ",".join(map(str, hidden))
            _log.warning("%s has hidden sheets, which only --pages %s reads.", self.name, numbers)
        return [page for page in pages if page not in hidden]

    def _sheets(self) -> list[Sheet]:
        return self._once("sheets", self._list_sheets)

    def _content(self, page: int) -> Content:
        def read() -> Content:
            tables, notes = self._sheets()[self._checked(page) - 1].read()
            for table in tables if page > 1 else []:
                table.page = page
                for cell in table.cells:
                    cell.page = page
            return tables, notes

        return self._once(("content", page), read)

    def _drawing(self, page: int) -> Drawing:
        tables, notes = self._content(page)
        sheet = self.label(page)
        return self._once(("drawing", page), lambda: lay_out(tables, notes=notes, sheet=sheet))
