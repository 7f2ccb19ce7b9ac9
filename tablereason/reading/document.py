"""What strategies know of a source, whatever its format."""

import codecs
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, TypeVar

from PIL import Image

from tablereason.errors import InputError, SetupError
from tablereason.reading.joining import PageTables, join_pages
from tablereason.reading.lines import Line, join_lines
from tablereason.reading.ocr import ENGINES, read_lines
from tablereason.reading.pages import parse_pages
from tablereason.reading.stored import stored
from tablereason.tables import BBox, Cell, Table

Pages = str | int | Iterable[int] | None
T = TypeVar("T")


def codec_name(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name
    except LookupError:
        raise SetupError(f"There is no encoding {encoding!r}. Try cp1252, say.") from None


@dataclass(frozen=True)
class Options:
    ocr: str = "rapidocr"
    cache: bool = True
    password: str | None = field(default=None, repr=False)
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.ocr not in ENGINES:
            raise SetupError(f"There is no OCR engine {self.ocr!r}. Choose {' or '.join(ENGINES)}.")
        codec_name(self.encoding or "utf-8")


class Document(ABC):
    """A source's pages. Opening one is cheap: pixels and tables are read when asked for.

    Threads may share a Document. They also share the tables it returns, so copy before changing.
    """

    has_picture = True
    """False for sheets and markup, whose pages are drawn by us."""

    def __init__(self, name: str, digest: str, options: Options) -> None:
        self.name = name
        self.digest = digest
        """Identifies the content, so that equal files share cached work."""
        self._options = options
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}

    @property
    @abstractmethod
    def n_pages(self) -> int: ...

    @abstractmethod
    def image(self, page: int = 1) -> Image.Image:
        """The page, upright and in RGB."""

    @abstractmethod
    def lines(self, page: int = 1) -> list[Line]:
        """The page's text, tables included: the text layer where it is sound, else OCR."""

    def text(self, page: int = 1) -> str:
        return join_lines(self.lines(page))

    def tables(self, pages: Pages = None) -> list[Table]:
        """The tables on these pages; one that runs over several of them is joined."""
        chosen = tuple(self.select(pages))
        return list(self._once(chosen, lambda: join_pages(map(self.page_tables, chosen))))

    def page_tables(self, page: int) -> PageTables:
        """One page's tables as they stand on it, not joined."""

        def read() -> PageTables:
            found = self._read_tables(self._checked(page))
            for table in found.tables:
                table.file = self.name
            return found

        return self._once(page, read)

    def select(self, pages: Pages) -> list[int]:
        """The page numbers in rising order; all of them for None."""
        if pages is None:
            return list(range(1, self.n_pages + 1))
        if isinstance(pages, str | int):
            pages = parse_pages(str(pages))
        return sorted({self._checked(page) for page in pages})

    def label(self, page: int) -> str | None:
        """A PDF's printed page number, such as "iv", or a sheet's name."""
        return None

    def notes(self, page: int) -> list[str]:
        """What a sheet says outside its tables."""
        return []

    def figures(self, page: int) -> list[BBox]:
        """The pictures and charts on a PDF's page."""
        return []

    def is_drawn_whole(self, page: int = 1) -> bool:
        """False if `image` had to leave out part of a large sheet."""
        return True

    def to_pixels(self, page: int, bbox: BBox) -> BBox:
        """Where a box of this page is in `image(page)`."""
        return bbox

    def pixel_box(self, cell: Cell) -> BBox | None:
        """Where the cell is in `image(cell.page)`, if it is there."""
        return self.to_pixels(cell.page, cell.bbox) if cell.bbox else None

    @abstractmethod
    def _read_tables(self, page: int) -> PageTables: ...

    def _checked(self, page: int) -> int:
        if not 1 <= page <= self.n_pages:
            raise InputError(f"{self.name} has no page {page}. Choose from 1-{self.n_pages}.")
        return page

    def _once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Threads that want the same result wait for the first; others go on."""
        with self._locks.setdefault(key, Lock()):
            if key not in self._results:
                self._results[key] = compute()
            return self._results[key]

    def _stored(self, key: str, read: Callable[[], Any]) -> Any:
        if not self._options.cache:
            return read()
        return stored(f"{self.digest} {self._options.ocr} {key}", read)

    def _stored_tables(self, page: int, read: Callable[[], PageTables]) -> PageTables:
        return PageTables.from_dict(self._stored(f"tables {page}", lambda: read().to_dict()))

    def _ocr_lines(self, page: int) -> list[Line]:
        """In the pixels of `image(page)`."""

        def read() -> list[Any]:
            lines = read_lines(self.image(page), ocr=self._options.ocr)
            return [(ln.text, [*map(float, ln.bbox)], float(ln.confidence)) for ln in lines]

        records = self._once(("lines", page), lambda: self._stored(f"lines {page}", read))
        return [Line(text, tuple(bbox), confidence) for text, bbox, confidence in records]
