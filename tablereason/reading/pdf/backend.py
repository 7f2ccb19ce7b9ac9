"""Every call to PyMuPDF, which is not thread-safe, under one lock."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from math import atan2, degrees
from pathlib import Path
from threading import RLock
from typing import Any

import pymupdf
from PIL import Image

from tablereason.errors import InputError
from tablereason.reading.boxes import scaled
from tablereason.reading.lines import Line
from tablereason.reading.pdf.extraction import to_graphics, to_words
from tablereason.reading.pdf.page import Graphics, Page
from tablereason.tables import BBox

_LOCK = RLock()
# No ligatures, and U+FFFD for a glyph of unknown meaning, by which we know a garbled layer.
_TEXT_FLAGS = pymupdf.TEXT_MEDIABOX_CLIP
_FAILURES = (pymupdf.mupdf.FzErrorBase, RuntimeError, ValueError, IndexError)
_LOST_CONTENT = ("zlib error", "cannot load page", "content stream is not", "non-page object")
_PAGES_BETWEEN_SWEEPS = 200

pymupdf.TOOLS.mupdf_display_errors(False)  # it prints them to standard output
_fonts: dict[str, bytes] = {}


class Pdf:
    """Boxes are in points on the page as a viewer shows it, except those of a `Page`."""

    def __init__(self, data: bytes, name: str, password: str | None) -> None:
        self._name, self._n_loads = name, 0
        damaged = InputError(f"{name} is damaged or cut off. Save or download it again.")
        with _LOCK:
            try:
                self._pdf = pymupdf.open(stream=data, filetype="pdf")
                self.is_protected = bool(self._pdf.needs_pass)
                if self.is_protected and not self._pdf.authenticate(password or ""):
                    remedy = "This password is wrong." if password else "Give its password."
                    raise InputError(f"{name} is password-protected. {remedy}")
                self.n_pages: int = self._pdf.page_count
            except _FAILURES as error:
                raise damaged from error
            # MuPDF mends what is left of a cut-off file, and the lost pages would seem blank.
            if not self.n_pages or (self._pdf.is_repaired and b"%%EOF" not in data[-4096:]):
                raise damaged

    def __del__(self) -> None:
        with _LOCK:
            self._pdf = None

    def size(self, number: int) -> tuple[float, float]:
        with self._page(number) as page:
            return page.rect.width, page.rect.height

    def turn(self, number: int) -> int:
        """The degrees clockwise that set most of the page's text upright."""
        with self._page(number) as page:
            return _turn(_text_lines(page, "dict"), page)

    def label(self, number: int) -> str | None:
        with self._page(number) as page:
            return page.get_label() or None

    def render(self, number: int, scale: float, clip: BBox | None = None) -> Image.Image:
        with self._page(number) as page:
            pixels = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), clip=clip, alpha=False)
            return Image.frombytes("RGB", (pixels.width, pixels.height), pixels.samples_mv)

    def lines(self, number: int) -> list[Line]:
        with self._page(number) as page:
            lines = []
            for line in _text_lines(page, "dict"):
                if text := " ".join("".join(span["text"] for span in line["spans"]).split()):
                    size = max(line["spans"], key=lambda span: len(span["text"]))["size"]
                    lines.append(Line(text, _as_shown(line["bbox"], page), size=round(size, 1)))
            return lines

    def graphics(self, number: int) -> Graphics:
        with self._page(number) as page, self._turned(page, 0) as shown:
            return _graphics(shown)

    def page(self, number: int) -> Page:
        with self._page(number) as page:
            lines = _text_lines(page, "rawdict")
            turn = _turn(lines, page)
            with self._turned(page, turn) as upright:
                words = to_words(lines if upright is page else _text_lines(upright, "rawdict"))
                return Page(
                    upright.rect.width, upright.rect.height, words, _graphics(upright), turn
                )

    def regions(self, number: int, turn: int) -> list[BBox]:
        """Where PyMuPDF's layout model sees tables on the turned page."""
        with self._page(number) as page, self._turned(page, turn) as upright:
            found = _layout_model().predict(upright)
            return [scaled(region[:4], 1) for region in found if region[4] == "table"]

    @contextmanager
    def _page(self, number: int) -> Iterator[Any]:
        damaged = InputError(
            f"Page {number} of {self._name} is damaged. Leave it out, or get the file again."
        )
        with _LOCK:
            self._n_loads += 1
            if self._n_loads % _PAGES_BETWEEN_SWEEPS == 0:
                pymupdf.TOOLS.store_shrink(100)  # or it keeps the fonts and pictures of every page
            pymupdf.TOOLS.reset_mupdf_warnings()
            try:
                yield self._pdf[number - 1]
            except _FAILURES as error:
                raise damaged from error
            warnings = pymupdf.TOOLS.mupdf_warnings()
            if any(sign in warnings for sign in _LOST_CONTENT):
                raise damaged

    @contextmanager
    def _turned(self, page: Any, turn: int) -> Iterator[Any]:
        """The page with its rotation, and a further turn, built into its coordinates."""
        if not turn and not page.rotation:
            yield page
            return
        with pymupdf.open() as copy:
            rotation = (page.rotation + turn) % 360
            copy.insert_pdf(
                self._pdf, from_page=page.number, to_page=page.number, links=False, annots=False
            )
            copy[0].set_rotation(rotation)
            copy[0].remove_rotation()
            yield copy[0]


def font_with(character: str, source: str | Path) -> tuple[bytes, bool]:
    """The font's file, or that of a bundled stand-in if it lacks the character; and which."""
    with _LOCK:
        font = _font(source)
        _, found = pymupdf.mupdf.fz_encode_character_with_fallback(font.this, ord(character), 0, 0)
        name = pymupdf.mupdf.fz_font_name(found)
        if name == font.name:
            return _fonts.setdefault(str(source), font.buffer), False
        if name not in _fonts:
            buffer = pymupdf.mupdf.FzBuffer(
                pymupdf.mupdf.ll_fz_keep_buffer(found.m_internal.buffer)
            )
            _fonts[name] = pymupdf.mupdf.fz_buffer_extract_copy(buffer)
        return _fonts[name], True


@cache
def _font(source: str | Path) -> Any:
    return pymupdf.Font(fontfile=str(source)) if isinstance(source, Path) else pymupdf.Font(source)


@cache
def _layout_model() -> Any:
    from pymupdf.layout.onnx.BoxRFDGNN import BoxRFDGNN

    model = BoxRFDGNN(use_sort=False)
    model.table_grid_extractor = None  # we want only the regions
    # The networks are small: more threads only spin, on cores that other pages could use.
    for session in (model.session, model.feature_extractor._session):
        session.get_session_options().intra_op_num_threads = 1
        session.set_providers(session.get_providers())
    return model


def _turn(lines: list[Any], page: Any) -> int:
    lengths: Counter[int] = Counter()
    for line in lines:
        left, top, right, bottom = line["bbox"]
        angle = round(degrees(atan2(-line["dir"][1], line["dir"][0])) / 90) * 90
        is_upright = (angle - page.rotation) % 360 == 0
        weight = 2 if is_upright else 1  # a page with many headers set on end is still upright
        lengths[(angle - page.rotation) % 360] += weight * round(max(right - left, bottom - top))
    return max(lengths, key=lengths.__getitem__, default=0)


def _text_lines(page: Any, detail: str) -> list[Any]:
    blocks = page.get_text(detail, flags=_TEXT_FLAGS)["blocks"]
    return [line for block in blocks for line in block.get("lines", ())]


def _as_shown(box: BBox, page: Any) -> BBox:
    return tuple(pymupdf.Rect(box) * page.rotation_matrix) if page.rotation else box


def _graphics(page: Any) -> Graphics:
    pictures = [box for kind, box in page.get_bboxlog() if kind in ("fill-image", "fill-imgmask")]
    return to_graphics(page.get_cdrawings(), pictures)
