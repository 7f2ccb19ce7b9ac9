"""Ties a question's words to a table's headers and cells, by spelling and by meaning."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, pairwise
from typing import Any

from tablereason.retrieval.cells import CellSearch
from tablereason.strategies.grounding.offers.cues import FUNCTION_WORDS
from tablereason.strategies.grounding.offers.fields import Field, fields_of, name_column
from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.strategies.grounding.offers.likeness import MISSPELT, RELATED, likeness
from tablereason.strategies.grounding.offers.wording import Wording
from tablereason.tables.outline import Outline
from tablereason.tables.words import stem, stems_of, words_of

_NEGATIONS = {"no", "non", "not", "without"}
_LISTS = re.compile(r"[a-z)], [A-Z]| & | and [A-Z]")
_UNSAID_COST = 0.7  # for a text none of whose words the question says
_MOST_LABELS, _LONGEST_NAME = 300, 10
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
        self.columns = fields_of(outline)
        self.name_column = name_column(outline, self.columns)
        self._search = CellSearch.of(outline)
        labels = [column.header for column in self.columns]
        labels += [outline.label(row) for row in outline.rows[:_MOST_LABELS]]
        described = [*dict.fromkeys(word for label in labels for word in _content(label))]
        alike = likeness(wording, {*described, *self._search.words}, described[:_MOST_LABELS])
        self._texts_with = {word: found for word in alike if (found := self._texts_named(word))}
        present = {*described, *self._texts_with}
        self._likeness = {word: like for word, like in alike.items() if word in present}
        self.headers = {column.col: self.fit(column.header) for column in self.columns}
        for column in self.columns:
            if column.header.casefold() == "total":  # it is what its neighbours have in common
                related = sum(self.headers.values(), Fit()).explained.items()
                loose = {term: worth + 0.1 for term, worth in related if 0.3 < worth < RELATED}
                self.headers[column.col] += Fit(loose, 0.4 * bool(loose))

    @property
    def found_terms(self) -> set[str]:
        """The question's terms that are somewhere in the table."""
        return set().union(*self._likeness.values())

    @property
    def spelt_terms(self) -> set[str]:
        """Those of them that the table has a word for, and not only a related one."""
        likes = (like.items() for like in self._likeness.values())
        return {term for like in likes for term, closeness in like if closeness >= RELATED}

    @property
    def exact_terms(self) -> set[str]:
        """The question's terms that are in a cell, or in the header of an amount."""
        named = (c for c in self.columns if self.headers[c.col].bonus > -0.2)
        amounts = (_content(column.header) for column in named if column.is_amount)
        words = set(self._texts_with).union(*amounts)
        likes = (self._likeness.get(word, {}) for word in words)
        return {term for like in likes for term, closeness in like.items() if closeness == 1}

    @property
    def header_terms(self) -> set[str]:
        return {term for fit in self.headers.values() for term in fit.explained}

    def is_in_a_label(self, said: Fit) -> bool:
        """Whether a header or a row's label has a number among these words."""
        numbers = {term for term in said.explained if term.isdigit()}
        labels = [m.fit for m in self.mentions if m.col == 1 and self.outline.is_cross_table]
        return bool(numbers & self.header_terms.union(*(fit.explained for fit in labels)))

    def is_one_of_many(self, row: int) -> bool:
        """Whether the question's words fit other records just as well."""
        return self.outline.holds_records and self._namesakes[self._said_of(row)] > 1

    def _texts_named(self, word: str) -> list[tuple[int, str]]:
        found = self._search.texts_with(word)
        return [(c, t) for c, t in found if word not in FUNCTION_WORDS or word in _content(t)]

    @cached_property
    def _namesakes(self) -> Counter[frozenset[str]]:
        return Counter(map(self._said_of, self.named_rows))

    def _said_of(self, row: int) -> frozenset[str]:
        return frozenset(self.row_fit(row).explained)

    def fit(self, text: str) -> Fit:
        """Earns for the question's words in the text, and pays for the text's other words."""
        words, weights = _content(text), self.wording.weights
        likes = [self._likeness.get(word, {}) for word in words]
        for initials, places in _abbreviations(words_of(re.sub(r"\(.*?\)", "", text)), words):
            if (term := stem(initials)) in weights and self.wording.spellings[term] == initials:
                for place in places:
                    likes[place] = likes[place] | {term: MISSPELT}
        explained: dict[str, float] = {}
        for like in likes:
            for term, closeness in like.items():
                explained[term] = max(explained.get(term, 0), closeness * weights[term])
        for left, right in pairwise(likes):
            pairs = (f"{a} {b}" for a in left for b in right)
            explained |= {pair: weights[pair] for pair in pairs if pair in weights}
        said = sum(max(like.values(), default=0) for like in likes)
        is_opposite = not _NEGATIONS.isdisjoint(words) and not self.wording.cue_terms & _NEGATIONS
        return Fit(explained, -_UNSAID_COST * (1 - said / max(len(words), 1) + is_opposite))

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
            header = self.columns[col - 1].header
            kinds = [header, *self.wording.focus[-1:] * (col == self.name_column)]
            if not whole and set(map(stem, words)) <= set(stems_of(" ".join(kinds))):
                continue  # "school" means any school, not the names that end in it
            # A name is also meant where it is one of a list.
            is_listed = whole and any(_LISTS.search(text) for text, _ in fits)
            whole = [] if is_listed else whole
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
            texts = {c.col: outline.text(row, c.col) for c in self.columns}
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

    def is_asked_for(self, column: Field, words: list[str] | None = None) -> bool:
        if not column.col:  # it was derived because it is asked for
            return True
        explained = self.headers[column.col].explained
        return any(explained.get(stem(word), 0) >= 0.5 for word in words or self.wording.focus)


def _abbreviations(words: list[str], content: list[str]) -> Iterator[tuple[str, set[int]]]:
    """Initials such as "rd" and "cogs", and the places in `content` that they stand for."""
    for spelt in (words[:_LONGEST_NAME], content[:_LONGEST_NAME]):
        for start, end in combinations(range(len(spelt) + 1), 2):
            if 2 <= len(run := spelt[start:end]) <= 5:
                yield "".join(w[0] for w in run), {n for n, w in enumerate(content) if w in run}


def _content(text: str) -> list[str]:
    """A function word at the end is a name, as in "Group A"."""
    words = words_of(text)
    return [word for word in words[:-1] if word not in FUNCTION_WORDS] + words[-1:]
