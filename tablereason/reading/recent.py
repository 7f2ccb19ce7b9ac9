"""Keeps the last few Documents open, so that questions about one file share its reading."""

from threading import Lock
from typing import Any

from cachetools import LRUCache

from tablereason.reading.document import Document
from tablereason.reading.sources import Source, open_document

_KEPT = 4


class OpenDocuments:
    def __init__(self, **options: Any) -> None:
        self._options = options
        self._recent: LRUCache[tuple[str, str], Document] = LRUCache(_KEPT)
        self._lock = Lock()

    def open(self, source: Source) -> Document:
        """Goes by content, so a file that has changed is read anew."""
        document = open_document(source, **self._options)
        with self._lock:
            return self._recent.setdefault((document.digest, document.name), document)
