"""BM25 over stemmed words and phrases, by SQLite's full-text index."""

import re
import sqlite3
from array import array
from collections.abc import Iterable
from threading import Lock

import numpy as np

# Chinese and Japanese have no spaces, so each character is a word and its pairs are phrases.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+|\d+")


def words_of(text: str) -> list[str]:
    """Letters and digits are parted, so that "FY2015" finds "2015"."""
    return _WORD.findall(text.casefold())


class FullText:
    """Pieces of text, each from one page. The pieces themselves are not kept."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._pages = array("i")
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute(
            "CREATE VIRTUAL TABLE pieces USING fts5(words, content='', tokenize='porter')"
        )

    def __del__(self) -> None:
        self._database.close()

    def __len__(self) -> int:
        return len(self._pages)

    def add(self, page: int, pieces: Iterable[list[str]]) -> None:
        for words in pieces:
            row = len(self._pages), " ".join(words)
            self._database.execute("INSERT INTO pieces (rowid, words) VALUES (?, ?)", row)
            self._pages.append(page)

    def count(self, term: str) -> int:
        """How many pieces hold the word or phrase."""
        return self._select("count(*)", [term])[0][0]

    def scores(self, terms: list[str], n_pages: int) -> np.ndarray:
        """Each page's best piece, from 0 to 1. Index 0 is page 1."""
        scores = np.zeros(n_pages)
        if terms and (found := self._select("rowid, -bm25(pieces)", terms)):
            rows, values = zip(*found, strict=True)
            np.maximum.at(scores, np.asarray(self._pages)[list(rows)] - 1, values)
        return scores / (scores.max() or 1)

    def _select(self, columns: str, terms: list[str]) -> list[tuple]:
        # Terms come from `words_of` and hold no quotes, so nothing in them acts as an operator.
        query = " OR ".join(f'"{term}"' for term in terms)
        with self._lock:
            statement = f"SELECT {columns} FROM pieces WHERE pieces MATCH ?"
            return self._database.execute(statement, (query,)).fetchall()
