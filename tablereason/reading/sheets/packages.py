"""The zip files of XML that XLSX and ODS workbooks are."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile

from tablereason.errors import InputError, LimitError

MAX_UNPACKED_BYTES = 1_000_000_000

_ZIP_FAILURES = (BadZipFile, zlib.error, EOFError, RuntimeError)
_XML_FAILURES = (SyntaxError, LookupError, ValueError, TypeError, AttributeError)


class Package:
    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        with self.reading():
            self._archive = ZipFile(BytesIO(data))
        if sum(entry.file_size for entry in self._archive.infolist()) > MAX_UNPACKED_BYTES:
            raise LimitError(
                f"{name} unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB. Split it."
            )

    def __contains__(self, path: str) -> bool:
        return path in self._archive.namelist()

    def read(self, path: str) -> bytes:
        return self._archive.read(path)

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (*_ZIP_FAILURES, *_XML_FAILURES) as error:
            raise InputError(
                f"{self.name} is a damaged or cut-off workbook. Save or download it again."
            ) from error

    def stream(self, path: str, *tags: str) -> Iterator[Any]:
        """These elements, in any namespace, each freed after use."""
        from lxml import etree

        with self._archive.open(path) as file:
            names = [f"{{*}}{tag}" for tag in tags]
            for _, element in etree.iterparse(file, tag=names, resolve_entities=False):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
