"""The words of a cell or a question, in a form in which they can be compared."""

import re
import unicodedata
from functools import lru_cache

import snowballstemmer

_WORD = re.compile(r"(\d+(?:[.,]\d+)*)(?:st|nd|rd|th)?|([^\W\d_]+|[%#])")
_SIGNS = {"%": "percent", "percentage": "percent", "pct": "percent", "#": "number"}
_IRREGULAR = {"won": "win", "winner": "win", "lost": "loss", "lose": "loss", "born": "birth"}
_IRREGULAR |= {"sold": "sale", "paid": "pay", "grew": "grow", "growth": "grow", "drawn": "draw"}
_IRREGULAR |= {"women": "female", "men": "male", "woman": "female", "man": "male"}


def words_of(text: str) -> list[str]:
    """In lower case, without accents, possessive endings or thousands marks."""
    text = re.sub(r"[\u0300-\u036f]|(?<=\w)['’]s\b", "", unicodedata.normalize("NFKD", text))
    return [number.replace(",", "") or word for number, word in _WORD.findall(text.casefold())]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if not word.isalpha():
        return _SIGNS.get(word, word)
    word = _SIGNS.get(word) or _IRREGULAR.get(word.removesuffix("s"), word)
    return snowballstemmer.stemmer("english").stemWord(word)  # a stemmer is not thread-safe


def stems_of(text: str) -> list[str]:
    return [stem(word) for word in words_of(text)]


def mentions(text: object, words: str) -> bool:
    """Whether the text holds each of the words, in any inflection."""
    return set(stems_of(words)) <= set(stems_of(str(text)))
