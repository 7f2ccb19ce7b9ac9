"""Whatever the user passes as a source, to a Document."""

import json
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from PIL import Image

from tablereason.errors import InputError, LimitError
from tablereason.reading.document import Document, Options, Pages
from tablereason.reading.images import ImageDocument, check_size, upright_rgb
from tablereason.reading.sheets.document import Sheet, SheetDocument
from tablereason.reading.sheets.frames import frame_to_table
from tablereason.reading.sheets.ods import read_ods
from tablereason.reading.sheets.packages import Package
from tablereason.reading.sheets.text_files import read_text_file
from tablereason.reading.sheets.xlsx import read_xlsx
from tablereason.tables import Cell, Table

if TYPE_CHECKING:
    import pandas

File: TypeAlias = str | os.PathLike[str] | bytes | Image.Image
Source: TypeAlias = "File | Sequence[File] | Table | pandas.DataFrame | Document"

MAX_FILE_BYTES = 500_000_000

_IMAGE_START = re.compile(
    rb"(?s)\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|RIFF....WEBP|BM....\0\0|GIF8[79]a"
    rb"|\0\0\0.ftypavi|\0\0\0\x0cjP|P[4-6]\n(?:#[^\n]*\n)*\d+ \d+\n"
)
_IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".gif", ".avif"}
_PDF_START = re.compile(rb"(?s).{0,1024}?%PDF-\d\.\d[\s%]")
_HEIC_START = re.compile(rb"(?s)\0\0\0.ftyp(?:hei|hev|mif)")
_COMPRESSED_START = re.compile(rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd")
_ZIP_START = b"PK\3\4"
_OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"


def read_tables(
    source: Source,
    pages: Pages = None,
    *,
    ocr: str = "rapidocr",
    cache: bool = True,
    password: str | None = None,
    encoding: str | None = None,
) -> list[Table]:
    """The tables of a source, or of some of its pages, such as "2-5,7"."""
    document = open_document(source, ocr=ocr, cache=cache, password=password, encoding=encoding)
    return document.tables(pages)


def open_document(
    source: Source,
    *,
    ocr: str = "rapidocr",
    cache: bool = True,
    password: str | None = None,
    encoding: str | None = None,
) -> Document:
    """A path, bytes, a PIL image, a list of page images, a DataFrame or a Table."""
    options = Options(ocr, cache, password, encoding)
    if isinstance(source, Document):
        return source
    if isinstance(source, Table):
        return _open_table(source, options)
    if _is_frame(source):
        return _open_table(frame_to_table(source), options)
    if isinstance(source, list | tuple):
        return _open_images(source, options)
    return _open_file(*_load(source), options)


def _open_file(name: str, data: bytes, options: Options) -> Document:
    """The content decides the format; the name only tells text formats apart."""
    digest, suffix = sha256(data).hexdigest(), Path(name).suffix.lower()
    if _IMAGE_START.match(data):
        return ImageDocument([data], name, digest, options)
    if data.startswith(_ZIP_START):
        return SheetDocument(lambda: _read_package(data, name), name, digest, options)
    if data.startswith(_OLD_OFFICE_START):
        from tablereason.reading.sheets.xls import read_xls

        return SheetDocument(lambda: read_xls(data, name), name, digest, options)
    if _PDF_START.match(data):
        from tablereason.reading.pdf.document import PdfDocument

        return PdfDocument(data, name, digest, options)
    if _HEIC_START.match(data):
        raise InputError(f"{name} is a HEIC photo. Export it as JPEG or PNG.")
    if _COMPRESSED_START.match(data):
        raise InputError(f"{name} is compressed. Unpack it first.")
    if suffix in {*_IMAGE_SUFFIXES, ".pdf", ".xlsx", ".xlsm", ".ods"}:
        kind = "an image" if suffix in _IMAGE_SUFFIXES else f"in {suffix[1:].upper()} format"
        raise InputError(f"{name} is damaged or is not {kind}. Save or download it again.")
    encoding = options.encoding
    return SheetDocument(lambda: read_text_file(data, name, encoding), name, digest, options)


def _read_package(data: bytes, name: str) -> list[Sheet]:
    package = Package(data, name)
    with package.reading():
        if "mimetype" in package and b".spreadsheet" in package.read("mimetype"):
            return read_ods(package)
        if "xl/workbook.bin" in package:
            raise InputError(f"{name} is a binary workbook (XLSB). Save it as XLSX.")
        if "_rels/.rels" in package and (sheets := read_xlsx(package)):
            return sheets
    raise InputError(
        f"{name} is an archive or a document, not a workbook. Unpack it, or export it as PDF."
    )


def _open_images(sources: Sequence[Any], options: Options) -> Document:
    files = [_load(source) for source in sources]
    if not files:
        raise InputError("The list of page images is empty. Give at least one.")
    for name, data in files:
        if not _IMAGE_START.match(data):
            raise InputError(f"{name} is not an image. A list of sources holds page images only.")
    digest = sha256(b"".join(sha256(data).digest() for _, data in files)).hexdigest()
    return ImageDocument([data for _, data in files], files[0][0], digest, options)


def _open_table(table: Table, options: Options) -> Document:
    if not table.cells:
        raise InputError("The table is empty. Give one with at least one cell.")
    # A copy: it becomes page 1 of a drawing, where the boxes of its origin mean nothing.
    cells = [
        Cell(c.row, c.col, c.text, c.row_span, c.col_span, 1, None, c.confidence, c.exact)
        for c in table.cells
    ]
    copy = replace(table, cells=cells, page=1, bbox=None)
    content = [
        table.title,
        table.header_rows,
        [(c.text, c.exact, c.row_span, c.col_span) for c in cells],
    ]
    digest = sha256(json.dumps([table.n_cols, content]).encode()).hexdigest()
    return SheetDocument(
        lambda: [Sheet(lambda: ([copy], []))], table.file or "the table", digest, options
    )


def _is_frame(source: object) -> bool:
    pandas = sys.modules.get("pandas")  # whoever has a DataFrame has imported it
    return pandas is not None and isinstance(source, pandas.DataFrame)


def _load(source: object) -> tuple[str, bytes]:
    if isinstance(source, Image.Image):
        name, data = "the image", _png_bytes(source)
    elif isinstance(source, bytes):
        name, data = "the source", source
    elif isinstance(source, str | os.PathLike):
        name, data = os.fspath(source), _file_bytes(Path(source))
    else:
        raise InputError(
            "A source is a path, bytes, a PIL image, a list of images, a DataFrame or a Table, "
            f"not {type(source).__name__}."
        )
    if not data:
        raise InputError(f"{name} is empty. Save or download it again.")
    return name, data


def _file_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise LimitError(f"{path} is larger than {MAX_FILE_BYTES // 10**6} MB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _png_bytes(image: Image.Image) -> bytes:
    check_size(image, "the image")
    buffer = BytesIO()
    try:
        upright_rgb(image).save(buffer, "PNG", compress_level=1)
    except (OSError, ValueError) as error:
        raise InputError(f"The image is damaged or closed ({error}). Open it again.") from error
    return buffer.getvalue()
