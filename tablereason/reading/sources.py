"""Whatever the user passes as a source, to a Document."""

import os
from hashlib import sha256
from io import BytesIO
from pathlib import Path

from PIL import Image

from tablereason.errors import InputError, LimitError
from tablereason.reading.document import Document
from tablereason.reading.images import ImageDocument, check_size, upright_rgb

Source = str | os.PathLike[str] | bytes | Image.Image | Document

MAX_FILE_BYTES = 500_000_000


def open_document(source: Source) -> Document:
    if isinstance(source, Document):
        return source
    if isinstance(source, Image.Image):
        name, data = "the image", _png_bytes(source)
    elif isinstance(source, bytes):
        name, data = "the source", source
    elif isinstance(source, str | os.PathLike):
        name, data = os.fspath(source), _file_bytes(Path(source))
    else:
        raise InputError(f"A source is a path, bytes or a PIL image, not {type(source).__name__}.")
    if not data:
        raise InputError(f"{name} is empty. Save or download it again.")
    return ImageDocument(data, name, sha256(data).hexdigest())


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
