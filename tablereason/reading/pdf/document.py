"""A PDF's pages: from the text layer where it is sound, else from pixels."""

from dataclasses import replace
from functools import partial
from math import sqrt

from PIL import Image

from tablereason.reading.boxes import (
    area,
    grown,
    holds_middle,
    intersection,
    scaled,
    share_inside,
    turned,
)
from tablereason.reading.document import Document, Options
from tablereason.reading.images import read_picture
from tablereason.reading.joining import PageTables, place
from tablereason.reading.lines import Line
from tablereason.reading.pages import check_page_count
from tablereason.reading.pdf.backend import Pdf
from tablereason.reading.pdf.page import Page
from tablereason.reading.pdf.text_layer import is_garbled
from tablereason.tables import BBox, Table

_SCALE = 150 / 72  # pixels to a point
_MAX_PAGE_PIXELS = 12_000_000
_FEW_WORDS = 15  # a scan may carry a stamp or a page number as real text
_OUTLINED_LETTERS = 50  # curves on a page without text that may be letters drawn as shapes
_STAMP_MARGIN = 0.1  # of a picture's shorter side; archives stamp text on the edge of a scan
_MIN_PICTURE_AREA = 0.03  # of the page, for a picture that may hold a table


class PdfDocument(Document):
    def __init__(self, data: bytes, name: str, digest: str, options: Options) -> None:
        self._pdf = Pdf(data, name, options.password)
        check_page_count(self._pdf.n_pages, name)
        # What a password protects must not lie on the disk in the clear.
        options = replace(options, cache=options.cache and not self._pdf.is_protected)
        super().__init__(name, digest, options)

    @property
    def n_pages(self) -> int:
        return self._pdf.n_pages

    def image(self, page: int = 1) -> Image.Image:
        """Turned, if a viewer would show the text on its side."""
        image = self._pdf.render(page, self._scale(page))
        return image.rotate(-self._turn(page), expand=True)

    def lines(self, page: int = 1) -> list[Line]:
        lines = self._pdf.lines(self._checked(page))
        if not self._needs_ocr(page, " ".join(line.text for line in lines)):
            return lines
        return [
            replace(line, bbox=line.bbox and self._to_points(page, line.bbox))
            for line in self._ocr_lines(page)
        ]

    def label(self, page: int) -> str | None:
        return self._pdf.label(self._checked(page))

    def figures(self, page: int) -> list[BBox]:
        from tablereason.reading.pdf.figures import find_figures

        return find_figures(self._pdf.page(self._checked(page)))

    def to_pixels(self, page: int, bbox: BBox) -> BBox:
        return scaled(turned(bbox, self._size(page), self._turn(page)), self._scale(page))

    def _to_points(self, page: int, bbox: BBox) -> BBox:
        _, _, width, height = self.to_pixels(page, (0, 0, *self._size(page)))
        return scaled(turned(bbox, (width, height), -self._turn(page)), 1 / self._scale(page))

    def _size(self, page: int) -> tuple[float, float]:
        return self._once(("size", page), lambda: self._pdf.size(self._checked(page)))

    def _turn(self, page: int) -> int:
        return self._once(("turn", page), lambda: self._pdf.turn(page))

    def _scale(self, page: int) -> float:
        width, height = self._size(page)
        return min(_SCALE, sqrt(_MAX_PAGE_PIXELS / (width * height)))

    def _needs_ocr(self, page: int, text: str) -> bool:
        n_words = len(text.split(maxsplit=_FEW_WORDS))
        if is_garbled(text):
            return True
        if n_words > _FEW_WORDS:
            return False
        graphics, (width, height) = self._pdf.graphics(page), self._size(page)
        pictured = sum(map(area, graphics.pictures)) / (width * height)
        return pictured > (0.5 if n_words else 0) or len(graphics.curves) > _OUTLINED_LETTERS

    def _read_tables(self, page: int) -> PageTables:
        return self._stored_tables(page, lambda: self._read_page(page))

    def _read_page(self, number: int) -> PageTables:
        from tablereason.reading.pdf.finding import read_page

        page = self._pdf.page(number)
        found = PageTables(number, [])
        text = " ".join(word.text for word in page.words)
        if not is_garbled(text):
            found = read_page(page, number, partial(self._pdf.regions, number, page.turn))
        if not found.tables and self._needs_ocr(number, text):
            found = read_picture(self.image(number), number, self._options.ocr)
            for table in found.tables:
                place(table, number, partial(self._to_points, number))
        elif pictured := self._pictured_tables(number, page):
            tables = sorted(found.tables + pictured, key=lambda t: t.bbox[1] if t.bbox else 0)
            found = PageTables(number, tables)
        return found

    def _pictured_tables(self, number: int, page: Page) -> list[Table]:
        """Tables that were pasted into a page of text as pictures."""
        from tablereason.reading.pdf.likeness import is_pictured_table

        tables: list[Table] = []
        seen: list[BBox] = []
        sheet = (0, 0, page.width, page.height)
        for picture in sorted(page.graphics.pictures, key=area, reverse=True):
            box = intersection(picture, sheet)
            is_new = all(share_inside(box, other) < 0.5 for other in seen)
            if not is_new or area(box) < _MIN_PICTURE_AREA * area(sheet):
                continue
            inner = grown(box, -_STAMP_MARGIN * min(box[2] - box[0], box[3] - box[1]))
            if sum(holds_middle(inner, word.bbox) for word in page.words) > 2:  # a backdrop
                continue
            seen.append(box)
            shown, scale = page.as_shown(box), self._scale(number) * 4 / 3
            image = self._pdf.render(number, scale, shown)
            if _is_mostly_flat(image):
                move = partial(scaled, factor=1 / scale, origin=shown[:2])
                found = read_picture(image, number, self._options.ocr)
                tables += [place(t, number, move) for t in found.tables if is_pictured_table(t)]
        return tables


def _is_mostly_flat(image: Image.Image) -> bool:
    """Print has a few background shades; a photograph has them all."""
    counts = sorted(image.convert("L").histogram())
    return sum(counts[-8:]) > 0.6 * sum(counts)
