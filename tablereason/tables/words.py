"""The words of a cell or a question, in a form in which they can be compared."""

import calendar
import re
import unicodedata
from functools import lru_cache

import snowballstemmer

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
ORDINALS = {word: place for place, word in enumerate(_ORDINALS.split(), 1)}

_LETTERS = re.compile(r"[^\W\d_]+|[%#]")
_WORD = re.compile(rf"(\d+(?:[.,]\d+)*)(?:st|nd|rd|th)?|({_LETTERS.pattern})")
_DROPPED = re.compile(r"[\u0300-\u036f]|(?<=\w)['’]s\b")
_SIGNS = {"%": "percent", "percentage": "percent", "pct": "percent", "#": "number"}
_IRREGULAR = {"won": "win", "winner": "win", "lost": "loss", "lose": "loss", "born": "birth"}
_IRREGULAR |= {"sold": "sale", "paid": "pay", "grew": "grow", "growth": "grow", "drawn": "draw"}
_IRREGULAR |= {"women": "female", "men": "male", "woman": "female", "man": "male"}
_IRREGULAR |= {"spent": "spend", "bought": "buy", "wrote": "write", "written": "write"}
_IRREGULAR |= {"took": "take", "qty": "quantity"}
_IRREGULAR |= {
    name[:3].lower(): name.lower() for name in (*calendar.month_name[1:], *calendar.day_name)
}


def words_of(text: str) -> list[str]:
    """Folded, and without thousands marks."""
    return [number.replace(",", "") or word for number, word in _WORD.findall(folded(text))]


def letter_words_in(folded_text: str) -> set[str]:
    return set(_LETTERS.findall(folded_text))


def whole_word(word: str) -> re.Pattern[str]:
    """Finds it in a folded text without thousands marks. It comes first, which is much faster."""
    own = re.escape(word)
    if word[0].isdigit():
        return re.compile(rf"{own}(?<!\d{own})(?<!\d\.{own})(?!\.?\d)")
    return re.compile(rf"{own}(?<![^\W\d_]{own})(?![^\W\d_])" if word.isalpha() else own)


def folded(text: str) -> str:
    """In lower case, without accents or possessive endings."""
    if text.isascii() and "'" not in text:
        return text.lower()
    return _DROPPED.sub("", unicodedata.normalize("NFKD", text)).casefold()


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
