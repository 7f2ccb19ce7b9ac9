"""From a question to the terms to search for."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from bm25s.stopwords import STOPWORDS_EN_PLUS
from rapidfuzz import process
from rapidfuzz.distance import OSA

from tablereason.retrieval.fulltext import FullText, words_of

MIN_LETTERS_TO_CORRECT = 5
_MAX_WORDS = 100
_MIN_STOCK_WORDS, _MIN_STOCK_PAGES, _STOCK_PAGE_SHARE = 3, 4, 0.1
_STOPWORDS = frozenset(STOPWORDS_EN_PLUS)
# The stemmer keeps these apart, but "Which quarter" is answered under "Quarterly results".
_BY_PERIOD = {"day": "daily", "week": "weekly", "month": "monthly", "quarter": "quarterly"}
_SENTENCE_END = re.compile(r"(?<=\?)|(?<=\w\w\.)\s*(?=[A-Z])")
_ABOUT_THE_ANSWER = re.compile(r"(?i)\b(?:answer|reply|respond)\b|^\W*round\b")


def subject_of(question: str) -> str:
    """The question without the sentences after it that only say how to answer."""
    first, *rest = _SENTENCE_END.split(question)
    kept = [part for part in rest if part.endswith("?") or not _ABOUT_THE_ANSWER.search(part)]
    return " ".join(" ".join([first, *kept]).split())


def search_terms(subject: str, pages: FullText, vocabulary: Collection[str]) -> list[str]:
    """Words and phrases, spelled as in the document."""
    words = [_respelled(word, pages, vocabulary) for word in words_of(subject)[:_MAX_WORDS]]
    terms = []
    for run, is_stock_phrase in _runs(words, pages):
        terms += [" ".join(run)] if is_stock_phrase else _words_and_pairs(run)
    terms += [_BY_PERIOD[word] for word in words if word in _BY_PERIOD]
    return list(dict.fromkeys(terms))


def _respelled(word: str, pages: FullText, vocabulary: Collection[str]) -> str:
    """A word that is on no page becomes the one that is a slip of the finger away, if any."""
    if len(word) < MIN_LETTERS_TO_CORRECT or not word.isalpha() or pages.count(word):
        return word
    nearest = process.extractOne(word, vocabulary, scorer=OSA.distance, score_cutoff=1)
    return nearest[0] if nearest else word


def _runs(words: list[str], pages: FullText) -> Iterator[tuple[list[str], bool]]:
    """Sets apart long phrases that many pages repeat, such as a date or a survey's name.

    Counted word by word, they would outweigh what the question is about.
    """
    many = max(_MIN_STOCK_PAGES, _STOCK_PAGE_SHARE * len(pages))
    taken = start = 0
    while start < len(words):
        end = start
        while end < len(words) and pages.count(" ".join(words[start : end + 1])) >= many:
            end += 1
        if len(set(words[start:end]) - _STOPWORDS) >= _MIN_STOCK_WORDS:
            yield words[taken:start], False
            yield words[start:end], True
            taken = start = end
        else:
            start += 1
    yield words[taken:], False


def _words_and_pairs(words: list[str]) -> list[str]:
    places = [place for place, word in enumerate(words) if word not in _STOPWORDS]
    pairs = [" ".join(words[left : right + 1]) for left, right in pairwise(places)]
    return [*(words[place] for place in places), *pairs]
