"""Which rows of a long table to show for a question."""

import heapq
import re
from collections import Counter

from tablereason.tables.outline import Outline

_LEADING, _TRAILING = 5, 2


def rows_by_relevance(outline: Outline, question: str, count: int) -> list[int]:
    """The table's ends, the rows that share rare words with the question, then the rest."""
    rows = outline.rows
    words = sorted(set(re.findall(r"\w{2,}|\d", question.casefold())))
    shared = re.compile(rf"\b(?:{'|'.join(words)})\b")
    found = {
        row: set(shared.findall(" ".join(c.text for c in outline.table.grid[row - 1]).casefold()))
        for row in rows
    }
    rows_with = Counter(word for words in found.values() for word in words)
    best = heapq.nlargest(count, rows, key=lambda row: sum(1 / rows_with[w] for w in found[row]))
    return [*dict.fromkeys([*rows[:_LEADING], *rows[-_TRAILING:], *best])][:count]
