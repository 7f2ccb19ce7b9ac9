"""Finds pages whose headings and row labels mean what the question says, in other words."""

from array import array
from base64 import b64decode, b64encode
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np

from tablereason.retrieval.embedding import DIMENSIONS, MODEL, embed

Store = Callable[[str, Callable[[], Any]], Any]
"""Gives the value that is kept under a key, or else makes it."""

_SCALE = 254  # fits a vector in bytes; no component of MiniLM's comes near a half
_LABELS_AT_ONCE = 1000
_RUNNING_HEAD_SHARE, _MIN_RUNNING_HEAD_PAGES = 0.25, 3


class Meanings:
    def __init__(self, labels_by_page: dict[int, list[str]], store: Store) -> None:
        rows: dict[str, int] = {}
        # One entry for each time that a label is on a page.
        self._label_rows, self._pages = array("i"), array("i")
        for page, labels in labels_by_page.items():
            self._label_rows.extend(rows.setdefault(label, len(rows)) for label in labels)
            self._pages.extend([page] * len(labels))
        self._vectors = bytearray()
        distinct = list(rows)
        for start in range(0, len(distinct), _LABELS_AT_ONCE):
            labels = distinct[start : start + _LABELS_AT_ONCE]
            key = sha256(ascii([MODEL, _SCALE, labels]).encode()).hexdigest()
            self._vectors += b64decode(store(f"vectors {key}", partial(_packed, labels)))

    def scores(self, question: str, n_pages: int) -> np.ndarray:
        """The cosine of each page's nearest label. Index 0 is page 1."""
        vectors = np.frombuffer(self._vectors, np.int8).reshape(-1, DIMENSIONS)
        # Unlike `@`, einsum makes no float copy of all the vectors.
        cosines = np.einsum("ij,j->i", vectors, embed([question])[0]) / _SCALE
        rows = np.asarray(self._label_rows)
        most = max(_MIN_RUNNING_HEAD_PAGES, _RUNNING_HEAD_SHARE * n_pages)
        cosines[np.bincount(rows) > most] = 0
        scores = np.zeros(n_pages)
        np.maximum.at(scores, np.asarray(self._pages) - 1, cosines[rows])
        return scores


def _packed(labels: list[str]) -> str:
    return b64encode((embed(labels) * _SCALE).round().clip(-127, 127).astype(np.int8)).decode()
