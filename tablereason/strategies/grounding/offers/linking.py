"""Ties a question's words to a table's headers and cells, by spelling and by meaning."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

from tablereason.retrieval.cells import CellSearch
from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.strategies.grounding.offers.likeness import ABBREVIATED, RELATED, likeness
from tablereason.strategies.grounding.offers.wording import FUNCTION_WORDS, Wording
from tablereason.tables.columns import Column
from tablereason.tables.outline import Outline
from tablereason.tables.words import stem, stems_of, words_of

RANKING = re.compile(r"(?i)\b(rank\w*|pos|position|place|placing|finish|seed|standing)\b")
_KEY = re.compile(r"(?i)(\b|_)(id|no|nr|code|zip|phone|sku|ref)\W*$|^#$|\w (number|#)$")
_PLACE = re.compile(r"(?i)venue|location|city|town|site|stadium|country|state|region|address")
_UNSAID_COST = 0.7  # for a text none of whose words the question says
_MOST_LABELS = 300
_TEXTS_PER_COLUMN = 2_000


@dataclass
class Mention:
    """The cells of one column that the question names with the same words."""

    col: int
    texts: list[str]
    fit: Fit
    words: list[str]
    rows: list[int]


class Links:
    def __init__(self, wording: Wording, outline: Outline) -> None:
        self.wording, self.outline = wording, outline
        self._search = CellSearch.of(outline)
        labels = [column.header for column in outline.columns]
        labels += [outline.label(row) for row in outline.rows[:_MOST_LABELS]]
        described = [*dict.fromkeys(word for label in labels for word in _content(label))]
        # In a data file, "profit" must not be answered from Revenue.
        known, least_cosine = {*described, *self._search.words}, 0.8 if self.is_data_file else 0.5
        alike = likeness(wording, known, described[:_MOST_LABELS], least_cosine)
        self._texts_with = {word: found for word in alike if (found := self._texts_named(word))}
        self._likeness = {
            w: like for w, like in alike.items() if w in {*described, *self._texts_with}
        }
        self.headers = {column.col: self.fit(column.header) for column in outline.columns}
        for column in outline.columns:
            if column.header.casefold() == "total":  # it is what its neighbours have in common
                related = sum(self.headers.values(), Fit()).explained.items()
                loose = {term: worth + 0.1 for term, worth in related if 0.3 < worth < RELATED}
                self.headers[column.col] += Fit(loose, 0.4 * bool(loose))

    def _texts_named(self, word: str) -> list[tuple[int, str]]:
        found = self._search.texts_with(word)
        return [
            entry for entry in found if word not in FUNCTION_WORDS or word in _content(entry[1])
        ]

    @property
    def found_terms(self) -> set[str]:
        """The question's terms that are somewhere in the table."""
        return set().union(*self._likeness.values())

    @property
    def exact_terms(self) -> set[str]:
        """The question's terms that are in a cell, or in the header of an amount."""
        amounts = (_content(c.header) for c in self.outline.columns if self.is_amount(c))
        words = set(self._texts_with).union(*amounts)
        likes = (self._likeness.get(word, {}) for word in words)
        return {term for like in likes for term, closeness in like.items() if closeness == 1}

    @property
    def header_terms(self) -> set[str]:
        return {term for fit in self.headers.values() for term in fit.explained}

    @property
    def is_data_file(self) -> bool:
        """Its rows are records, which repeat their labels, and the question uses its words."""
        return self.outline.table.bbox is None

    def is_amount(self, column: Column) -> bool:
        """Whether adding it up can mean anything."""
        is_key = _KEY.search(column.header) or RANKING.search(column.header)
        return column.kind == "number" and not is_key and not self.is_time(column)

    def repeats(self, column: Column) -> bool:
        texts = [self.outline.text(row, column.col) for row in self.outline.data_rows[:2000]]
        return len(set(texts) - {""}) < len([*filter(None, texts)])

    def is_one_of_many(self, row: int) -> bool:
        """Whether the question's words fit other records just as well."""
        return self.is_data_file and self._namesakes[self._said_of(row)] > 1

    @cached_property
    def _namesakes(self) -> Counter[frozenset[str]]:
        return Counter(map(self._said_of, self.named_rows))

    def _said_of(self, row: int) -> frozenset[str]:
        return frozenset(self.row_fit(row).explained)

    def fit(self, text: str) -> Fit:
        """Earns for the question's words in the text, and pays for the text's other words."""
        words, weights = _content(text), self.wording.weights
        likes = [self._likeness.get(word, {}) for word in words]
        for start in range(len(words) - 1):  # the question may give the initials
            for end in range(start + 2, min(start + 5, len(words)) + 1):
                if (initials := "".join(w[0] for w in words[start:end])) in weights:
                    run = likes[start:end]
                    likes[start:end] = [like | {initials: ABBREVIATED} for like in run]
        explained: dict[str, float] = {}
        for like in likes:
            for term, closeness in like.items():
                explained[term] = max(explained.get(term, 0), closeness * weights[term])
        for left, right in pairwise(likes):
            pairs = (f"{a} {b}" for a in left for b in right)
            explained |= {pair: weights[pair] for pair in pairs if pair in weights}
        said = sum(max(like.values(), default=0) for like in likes)
        return Fit(explained, -_UNSAID_COST * (1 - said / max(len(words), 1)))

    @cached_property
    def mentions(self) -> list[Mention]:
        """Best first. Texts named only in part also count together, as in "any Paris venue"."""
        named = set().union(*self._texts_with.values())
        groups: dict[Any, list[tuple[str, Fit]]] = defaultdict(list)
        for col, text in sorted(named):
            words = tuple(word for word in _content(text) if word in self._likeness)
            fits = groups[col, words]
            fits.append((text, self.fit(text) if len(fits) < _TEXTS_PER_COLUMN else fits[0][1]))
        found = []
        for (col, words), fits in groups.items():
            best = max((fit for _, fit in fits), key=lambda fit: fit.score)
            whole = [text for text, _ in fits if len(_content(text)) == len(words)]
            header = self.outline.columns[col - 1].header
            if not whole and set(map(stem, words)) <= set(stems_of(header)):
                continue  # "school" means the column School, not the names that end in it
            texts = whole or [text for text, _ in fits]
            rows = self._search.rows_with(col, texts)
            found.append(Mention(col, texts, best, [] if whole else [*words], rows))
        return sorted(found, key=lambda mention: -mention.fit.score)

    @cached_property
    def named_rows(self) -> dict[int, dict[int, Fit]]:
        """For the rows that the question names: the fit of each cell, and as 0 the section's."""
        outline, rows = self.outline, {}
        few = [m.rows[:_TEXTS_PER_COLUMN] for m in self.mentions[:30]]
        everything = outline.rows if len(outline.rows) <= _MOST_LABELS else []
        fit = lru_cache(maxsize=None)(self.fit)
        for row in sorted(set(everything).union(*few)):
            texts = {c.col: outline.text(row, c.col) for c in outline.columns}
            if row in outline.totals and not texts[1]:
                texts[1] = "total"
            fits = {col: fit(text) for col, text in (texts | {0: outline.section(row)}).items()}
            if named := {col: fit for col, fit in fits.items() if fit.explained}:
                rows[row] = named
        return rows

    def row_fit(self, row: int, besides: int = -1) -> Fit:
        fits = [fit for col, fit in self.named_rows.get(row, {}).items() if col != besides]
        # Of two rows in a named section, the one whose own label is named too comes first.
        return Fit().with_useful(fits) + 0.02 * sum(max(fit.score, 0) for fit in fits)

    def as_answer(self, column: Column) -> Fit:
        """How well the column suits as the one that the answer is taken from."""
        header, wanted = self.headers[column.col], self.wording.wanted
        focus = [header.explained.get(stem(word), 0) for word in self.wording.focus]
        is_time = self.is_time(column)
        suits = {
            "number": 0.3 if column.kind == "number" and not is_time else -1.0,
            "time": 1.0 if is_time else -1.0,
            "name": 0.3 if column.kind == "text" and not is_time else -1.3,
            None: 0.0,
        }[wanted]
        is_label = column.col == self.name_column and wanted in ("name", None)
        if self.wording.has("where") and _PLACE.search(column.header):
            suits += 1.5
        if not self.is_asked_for(column) and any(map(self.is_asked_for, self.outline.columns)):
            suits -= 0.3
        if wanted == "number" and _KEY.search(column.header) and not self.wording.has("id|code"):
            suits -= 2
        return header + (0.9 * max(focus, default=0) + suits + 0.3 * is_label)

    def is_asked_for(self, column: Column, words: list[str] | None = None) -> bool:
        explained = self.headers[column.col].explained
        return any(explained.get(stem(word), 0) >= 0.5 for word in words or self.wording.focus)

    def is_time(self, column: Column) -> bool:
        texts = [self.outline.text(row, column.col) for row in self.outline.data_rows[:20]]
        years = [bool(re.match(r"(1[6-9]|20)\d\d(?![\d.,])", text)) for text in texts if text]
        is_named = {"date", "year", "season", "month", "day"} & set(words_of(column.header)[-1:])
        return column.kind == "date" or bool(is_named) or sum(years) > 0.7 * len(years)

    @cached_property
    def name_column(self) -> int:
        """The first column of words that tells most rows apart."""
        rows = self.outline.data_rows[:100]
        worded = [c for c in self.outline.columns if c.kind == "text" and not self.is_time(c)]
        for column in worded:
            texts = {self.outline.text(row, column.col) for row in rows}
            if len(texts) > len(rows) / 2 and sum(map(len, texts)) > 3 * len(texts):
                return column.col
        return worded[0].col if worded else 1


def _content(text: str) -> list[str]:
    """A function word at the end is a name, as in "Group A"."""
    words = words_of(text)
    return [word for word in words[:-1] if word not in FUNCTION_WORDS] + words[-1:]
