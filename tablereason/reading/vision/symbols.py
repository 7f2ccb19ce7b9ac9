"""Currency signs, bullets and per cent signs that stand apart from the text they belong to."""

from tablereason.reading.ocr.engines import Engine
from tablereason.reading.vision.boxes import Box, Text, corners, into_lines, joined
from tablereason.reading.vision.page import Page
from tablereason.reading.vision.recognition import read
from tablereason.reading.vision.wrapping import NUMBER

WIDEST_SYMBOL = 1.5  # text heights

CURRENCIES = frozenset("$€£¥")
MISREAD_DOLLARS = frozenset("Ss§中")
PREFIXES = CURRENCIES | frozenset("•·▪")
SUFFIXES = frozenset(["%", ")", "%)", ")%"])


def attach_symbols(phrases: list[Text], box: Box, page: Page, engine: Engine) -> list[Text]:
    """The phrases, each symbol joined to its text, so that no column is cut between the two."""
    read([phrase for phrase in phrases if _is_narrow(phrase, page)], page, engine)
    lines = into_lines(phrases, page.text_height)
    if any(text.text in CURRENCIES for line in lines for text in line[:-1]):
        lines = [
            [piece for text in line[:-1] for piece in _part_last_sign(text, page, engine)]
            + line[-1:]
            for line in lines
        ]

    def belong_together(left: Text, right: Text) -> bool:
        is_prefixed = left.text in PREFIXES | MISREAD_DOLLARS
        if is_prefixed == (right.text in SUFFIXES) or right.text in PREFIXES:
            return False
        between = (left.right, right.left, box.top, box.bottom)
        if page.edges.down(*between, drawn=True) > 0.4 or page.edges.down(*between) > 0.8:
            return False
        symbol, other = (left, right) if is_prefixed else (right, left)
        if any(_shows_two_columns(line, symbol, other, page) for line in lines):
            return False
        read([other], page, engine)
        return left.text not in MISREAD_DOLLARS or bool(NUMBER.match(right.text))

    whole = []
    for first, *rest in lines:
        whole.append(first)
        for text in rest:
            whole.append(_as_one(whole.pop(), text) if belong_together(whole[-1], text) else text)
    return whole


def _is_narrow(text: Text, page: Page) -> bool:
    return text.width < WIDEST_SYMBOL * page.text_height


def _part_last_sign(text: Text, page: Page, engine: Engine) -> list[Text]:
    """In accounts, a sign can be closer to the amount before it than to its own."""
    *words, last = text.words
    if not words or not _is_narrow(last, page):
        return [text]
    sign = joined([last])
    read([sign], page, engine)
    return [joined(words), sign] if sign.text in CURRENCIES else [text]


def _shows_two_columns(line: list[Text], symbol: Text, other: Text, page: Page) -> bool:
    """Whether this line has a word or number over each of the two, as under `n` and `%`."""
    over_symbol = [
        text
        for text in line
        if text.overlap_x(symbol) > 0 >= text.overlap_x(other) and text.text not in MISREAD_DOLLARS
    ]
    return any(text.text.isalpha() or not _is_narrow(text, page) for text in over_symbol) and any(
        text.overlap_x(other) > 0 >= text.overlap_x(symbol) for text in line
    )


def _as_one(left: Text, right: Text) -> Text:
    """The words on both sides of the gap become one, which no cut will want to cross."""
    bridge = Text(*corners([left.words[-1], right.words[0]]), right.baseline)
    whole = joined([*left.words[:-1], bridge, *right.words[1:]])
    start = "$" if left.text in MISREAD_DOLLARS else left.text
    whole.text = f"{start} {right.text}".strip()
    whole.confidence = min(left.confidence, right.confidence)
    whole.rivals = {f"{start} {rival}": chance for rival, chance in right.rivals.items()}
    return whole
