"""Which cells and rows of a table hold a question's words."""

import heapq
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from tablereason.tables.outline import Outline
from tablereason.tables.words import folded, letter_words_in, whole_word, words_of

_LEADING, _TRAILING = 5, 2


class CellSearch:
    """Scans each column's different texts: an index of a large sheet would never pay for itself."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._texts = {col: [*dict.fromkeys(outline.texts(col))] for col in outline.cols}
        self._folded = {col: _folded_lines(texts) for col, texts in self._texts.items()}

    @classmethod
    def of(cls, outline: Outline) -> "CellSearch":
        """Made once per table."""
        if "_search" not in vars(outline):
            vars(outline)["_search"] = cls(outline)
        return vars(outline)["_search"]

    @cached_property
    def words(self) -> set[str]:
        """All but the numbers."""
        return set().union(*map(letter_words_in, self._folded.values()))

    def texts_with(self, word: str) -> list[tuple[int, str]]:
        """Each with its column."""
        found = []
        for col, lines in self._folded.items():
            lines = lines.replace(",", "") if word[0].isdigit() else lines
            line, start = 0, 0
            for match in whole_word(word).finditer(lines):
                line, start = line + lines.count("\n", start, match.start()), match.start()
                found.append((col, self._texts[col][line]))
        return [*dict.fromkeys(found)]

    def rows_with(self, col: int, texts: Collection[str]) -> list[int]:
        wanted = set(texts)
        pairs = zip(self._outline.rows, self._outline.texts(col), strict=True)
        return [row for row, text in pairs if text in wanted]


def rows_by_relevance(outline: Outline, question: str, count: int) -> list[int]:
    """The table's ends, the rows that share rare words with the question, then the rest."""
    search, rows = CellSearch.of(outline), outline.rows
    scores: dict[int, float] = defaultdict(float)
    for word in set(words_of(question)):
        found = search.texts_with(word)
        by_column = {col: [text for c, text in found if c == col] for col in dict(found)}
        holding = {row for entry in by_column.items() for row in search.rows_with(*entry)}
        for row in holding:
            scores[row] += 1 / len(holding)
    best = heapq.nlargest(count, rows, key=lambda row: scores.get(row, 0))
    return [*dict.fromkeys([*rows[:_LEADING], *rows[-_TRAILING:], *best])][:count]


def _folded_lines(texts: list[str]) -> str:
    return folded("\n".join(text.replace("\n", " ") for text in texts))
