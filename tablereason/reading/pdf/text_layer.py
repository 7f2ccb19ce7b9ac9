"""Judges whether a page's text layer says what the page shows."""

import re

_UNREADABLE = re.compile(r"[\0-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_LATIN_WORD = re.compile(r"[A-Za-z]{5,}")
_VOWEL = re.compile(r"(?i)[aeiouy]")
_SAMPLE_CHARACTERS = 3000
# Every language in Latin letters has over 30% of vowels; shuffled letters have about 23%.
_MIN_VOWEL_SHARE = 0.25
_MIN_WORDS_TO_JUDGE = 20


def is_garbled(text: str) -> bool:
    """Whether the fonts map their glyphs to nothing, or to the wrong letters."""
    words = [word for word in text[:_SAMPLE_CHARACTERS].split() if len(word) > 1]  # not bullets
    if sum(bool(_UNREADABLE.search(word)) for word in words) > 0.15 * len(words):
        return True
    latin = _LATIN_WORD.findall(" ".join(words))
    letters = "".join(latin)
    is_judged = len(set(latin)) >= _MIN_WORDS_TO_JUDGE
    return is_judged and len(_VOWEL.findall(letters)) < _MIN_VOWEL_SHARE * len(letters)
