"""Words to lines, and to the phrases that a cell would not break."""

import re
from collections.abc import Iterable
from dataclasses import replace
from unicodedata import normalize

from tablereason.reading.header_rows import is_figure
from tablereason.reading.pdf.page import Word
from tablereason.reading.pdf.rules import Rules, parts
from tablereason.tables.layout import with_raised

TextLine = list[Word]

# All in font sizes.
_SAME_LINE = 0.45
_PHRASE_GAP = 0.7  # a typewriter's space is 0.6
_FIGURE_GAP = 0.35
_FAR_APART = 4

BULLET = re.compile(r"[•◦▪■□●○‣·►➢]")
_OPENS_AMOUNT = re.compile(r"\(?[$€£¥]|\(")
_CLOSES_AMOUNT = re.compile(r"\)?%\)?|\)")
_BREAK_AFTER_HYPHEN = re.compile(r"(?<=\w-)\n(?!(?:and|or|to) )")


def into_lines(words: Iterable[Word]) -> list[TextLine]:
    """From the top, each from the left."""
    lines: list[TextLine] = []
    anchor = None
    for word in sorted(words, key=lambda word: word.y):
        if anchor and word.y - anchor.y < _SAME_LINE * max(word.size, anchor.size):
            lines[-1].append(word)
            anchor = word if anchor.size < word.size < 1.7 * anchor.size else anchor
        else:
            lines.append([word])
            anchor = word
    return [sorted(line, key=lambda word: word.left) for line in lines]


def into_phrases(words: Iterable[Word], rules: Rules) -> list[TextLine]:
    lines = []
    for line in into_lines(words):
        phrases = [replace(line[0])]
        for before, word, after in zip(line, line[1:], [*line[2:], None], strict=False):
            phrase = phrases[-1]
            if not _opens_next(before, word, after) and _belong_together(
                phrase, before, word, rules
            ):
                is_tight = word.left - before.right < word.size / 10 or (
                    _CLOSES_AMOUNT.fullmatch(word.text) and word.left - before.right > word.size
                )
                if is_tight and word.size < 0.9 * phrase.size and word.y < phrase.y:
                    phrase.text = with_raised(phrase.text, word.text)
                else:
                    phrase.text += word.text if is_tight else f" {word.text}"
                phrase.right = max(phrase.right, word.right)
                phrase.is_bold &= word.is_bold
                if word.size > phrase.size or BULLET.fullmatch(before.text):
                    phrase.top, phrase.bottom = word.top, word.bottom
            else:
                phrases.append(replace(word))
        lines.append(phrases)
    return lines


def _opens_next(before: Word, sign: Word, after: Word | None) -> bool:
    """Accounts set a dollar sign at the left edge of its column, close to the figure before."""
    if after is None or sign.text not in ("$", "£"):
        return False
    is_set_off = is_figure(before.text) or after.left - sign.right > _PHRASE_GAP * sign.size
    return is_set_off and (is_figure(after.text) or after.text in "-–—")


def _belong_together(phrase: Word, before: Word, word: Word, rules: Rules) -> bool:
    gap = (word.left - before.right) / max(word.size, before.size)
    if gap > _FAR_APART and not _OPENS_AMOUNT.fullmatch(phrase.text):
        return False
    if gap > 0.15 and parts(rules.upright, before.right - 1, word.left + 1, word.y):
        return False
    # Accounts set the currency sign at the left edge of its column.
    if _OPENS_AMOUNT.fullmatch(phrase.text) and (is_figure(word.text) or word.text in "-–—"):
        return True
    if _OPENS_AMOUNT.fullmatch(word.text) and is_figure(phrase.text) and gap > _FIGURE_GAP:
        return False
    if _CLOSES_AMOUNT.fullmatch(word.text) and is_figure(phrase.text):
        return gap < 1.5
    if BULLET.fullmatch(phrase.text):
        return not BULLET.fullmatch(word.text)
    return gap < _FIGURE_GAP or (gap < _PHRASE_GAP and not _are_decimals(before.text, word.text))


def _are_decimals(*texts: str) -> bool:
    return all(is_figure(text) and re.search(r"\d[.,]\d", text) for text in texts)


def wording(phrases: Iterable[Word]) -> str:
    text = "\n".join(" ".join(phrase.text for phrase in line) for line in into_lines(phrases))
    return normalize("NFC", _BREAK_AFTER_HYPHEN.sub("", text).replace("\n", " "))
