"""A document's pages, ranked for a question."""

from threading import Condition

import numpy as np
from cachetools import LRUCache, cached

from tablereason.errors import InputError, LimitError, SetupError
from tablereason.reading import Document
from tablereason.reading.document import Pages
from tablereason.retrieval.embedding import embed
from tablereason.retrieval.fulltext import FullText, words_of
from tablereason.retrieval.meanings import Meanings, Store
from tablereason.retrieval.outline import is_consolidated, labels_of
from tablereason.retrieval.query import MIN_LETTERS_TO_CORRECT, search_terms, subject_of
from tablereason.retrieval.references import Landmarks

_PASSAGE_WORDS, _PASSAGE_STEP = 60, 40
# Weights beside the whole page's BM25, which runs from 0 to 1.
_PASSAGE, _LABEL, _MEANING, _CONSOLIDATED = 0.5, 0.5, 2.0, 1.0
# The search gives at most 5, so the first three of these outrank it.
_NAMED_PAGE, _NAMED_PART, _SAME_NUMBER_IN_FILE, _REST_OF_PART = 40, 20, 8, 3
_INDEXES_IN_MEMORY = 16


class PageIndex:
    """Built one page at a time. It keeps neither the document nor its text."""

    def __init__(self, document: Document, cache: bool = True, pages: Pages = None) -> None:
        self.damaged: list[int] = []
        self.textless: list[int] = []
        self._n_pages = document.n_pages
        self._pages, self._passages, self._labels = FullText(), FullText(), FullText()
        self._consolidated = np.zeros(self._n_pages, bool)
        self._vocabulary: dict[str, None] = {}
        self._landmarks = Landmarks(self._n_pages)
        self._meanings: Meanings | None = None
        self._notes: list[str] = []
        # The document's own store knows what must stay off the disk, as with a password.
        store: Store = document._stored if cache else lambda key, make: make()
        labels = {}
        for page in document.select(pages):
            try:
                labels[page] = self._add(document, page, store)
            except LimitError:
                raise
            except InputError:
                self.damaged.append(page)
        self._sound = set(labels)
        try:
            embed(["ready"])  # the labels' vectors may be stored, but a question's is not
            self._meanings = Meanings(labels, store)
        except SetupError as error:
            self._notes.append(f"Pages were found by their words alone. {error}")

    def rank(self, question: str) -> tuple[list[int], list[str]]:
        """The sound pages, best first, and notes on the search."""
        subject, n_pages = subject_of(question), self._n_pages
        terms = search_terms(subject, self._pages, self._vocabulary.keys())
        scores = self._pages.scores(terms, n_pages)
        scores += _PASSAGE * self._passages.scores(terms, n_pages)
        by_label = self._labels.scores(terms, n_pages)
        scores += _LABEL * by_label
        if self._meanings:
            scores += _MEANING * self._meanings.scores(subject, n_pages)
        scores[np.array(self.textless, int) - 1] = -1
        # Segments repeat a statement's row labels amid far more prose, and would crowd it out.
        # The best page stays first, since the question may well be about its segment.
        lift = by_label * self._consolidated
        lift[scores.argmax()] = lift.max()
        scores += _CONSOLIDATED * lift
        bonus, notes = self._for_what_is_named(question, scores)
        order = (np.argsort(-(scores + bonus), kind="stable") + 1).tolist()
        return [page for page in order if page in self._sound], self._notes + notes

    def _for_what_is_named(self, question: str, scores: np.ndarray) -> tuple[np.ndarray, list[str]]:
        bonus = np.zeros(self._n_pages)
        meant, others, notes = self._landmarks.pages_named(question)
        for stretches in self._landmarks.parts_named(question):
            best = max(stretches, key=lambda pages: scores[pages[0] - 1])
            for pages in stretches:
                span = slice(pages[0] - 1, pages[-1])
                bonus[span] = np.maximum(bonus[span], _REST_OF_PART)
            bonus[best[0] - 1] = _NAMED_PART
        bonus[np.array(others, int) - 1] += _SAME_NUMBER_IN_FILE
        bonus[np.array(meant, int) - 1] += _NAMED_PAGE
        return bonus, notes

    def _add(self, document: Document, page: int, store: Store) -> list[str]:
        """Gives the page's labels."""
        text, label = store(f"text {page}", lambda: [document.text(page), document.label(page)])
        self._landmarks.add(page, text, label)
        if not (words := words_of(text)):
            self.textless.append(page)
            return []
        starts = range(0, max(1, len(words) - _PASSAGE_WORDS + _PASSAGE_STEP), _PASSAGE_STEP)
        labels = labels_of(text)
        self._consolidated[page - 1] = is_consolidated(text, labels)
        self._pages.add(page, [words])
        self._passages.add(page, (words[start : start + _PASSAGE_WORDS] for start in starts))
        self._labels.add(page, map(words_of, labels))
        self._vocabulary |= dict.fromkeys(
            word for word in words if len(word) >= MIN_LETTERS_TO_CORRECT and word.isalpha()
        )
        return labels


@cached(
    LRUCache(_INDEXES_IN_MEMORY),
    key=lambda document, cache, pages: (document.digest, pages),
    condition=Condition(),  # questions that arrive together wait for one indexing
)
def index_of(document: Document, cache: bool, pages: tuple[int, ...] | None) -> PageIndex:
    return PageIndex(document, cache, pages)
