"""Doubtful readings settled by their neighbours: a column's cells tend to be written alike."""

import re
from collections import Counter

from tablereason.reading.vision.boxes import Text
from tablereason.reading.vision.merging import Grid, Patch
from tablereason.reading.vision.spelling import IDEOGRAPH

DOUBTFUL = 0.6  # the most confidence in a reading that was changed or that stands out
SURE = 0.9
NOVELTY = 0.3  # as many peers as a form counts for that no peer has
TABLE_WEIGHT = 0.1  # of a cell elsewhere in the table, against one in the column
FEWEST_ALIKE = 3
LONGEST_FORM = 24  # characters

MISTAKEN_IDEOGRAPHS = str.maketrans("日口土士一十", "00±±-+")
POINT_OR_COMMA = re.compile(r"(?<=\d)\.(?=\d{3}\b)")
THOUSANDS = re.compile(r"\d,\d{3}\b")
BELOW_ONE = re.compile(r"\b0\.\d{3}\b")


def proofread(grid: Grid, header_rows: int, is_blurred: bool) -> None:
    patches = [patch for patch in grid.patches() if patch.texts]
    for patch in patches:  # a dot beside a text is dust
        patch.texts = [text for text in patch.texts if text.text != "."] or patch.texts[:1]
    _keep_to_script([text for patch in patches for text in patch.texts])
    peers: dict[tuple[str, int], list[Text]] = {}
    for patch in patches:
        if len(patch.texts) == 1 and len(patch.texts[0].text) <= LONGEST_FORM:
            peers.setdefault(_group(patch, header_rows), []).append(patch.texts[0])
    _restore_commas(list(peers.values()), is_blurred)
    for texts in peers.values() if is_blurred else []:
        _restore_points(texts)
    in_table = Counter(_form(text.text) for texts in peers.values() for text in texts)
    for texts in peers.values():
        in_group = Counter(_form(text.text) for text in texts)
        for text in texts:
            _settle(text, in_group, in_table)


def _restore_commas(columns: list[list[Text]], is_blurred: bool) -> None:
    """A comma loses its tail far more often than a point gains one."""
    has_commas = [any(THOUSANDS.search(text.text) for text in texts) for texts in columns]
    for texts, is_grouped in zip(columns, has_commas, strict=True):
        if not any(has_commas) or any(BELOW_ONE.search(text.text) for text in texts):
            continue
        for text in texts:
            grouped = POINT_OR_COMMA.sub(",", text.text)
            if grouped != text.text and (is_blurred or grouped in text.rivals):
                text.confidence = min(text.confidence, DOUBTFUL)
                if is_grouped:
                    text.text, text.rivals = grouped, {}


def _restore_points(column: list[Text]) -> None:
    """The recogniser hardly ever gives a point between digits a chance unless it is there."""
    whole = [text for text in column if text.text.isdigit() and len(text.text) > 1]
    pointed = {
        text: max(rivals, key=text.rivals.__getitem__)
        for text in whole
        if (rivals := [rival for rival in text.rivals if rival.replace(".", "") == text.text])
    }
    forms = Counter(_form(pointed.get(text, text.text)) for text in column)
    restored = [text for text, rival in pointed.items() if forms[_form(rival)] >= FEWEST_ALIKE]
    for text in restored:
        text.text, text.rivals = pointed[text], {}
    for text in whole if restored else []:  # the others may have lost theirs without a trace
        text.confidence = min(text.confidence, DOUBTFUL)


def _group(patch: Patch, header_rows: int) -> tuple[str, int]:
    is_heading = patch.rows.start < header_rows
    return ("row", patch.rows.start) if is_heading else ("column", patch.columns.start)


def _form(text: str) -> str:
    """`$12,500` and `$3,100` are both `$9,999`; `Oslo` and `La Paz` are both `a`."""
    text = re.sub(r"[^\W\d]+(?:[-. '’]+[^\W\d]+)*", "a", text)
    return re.sub(r"(?<![.,9])9+", "9", re.sub(r"\d", "9", text)).replace("–", "-")


def _settle(text: Text, in_group: Counter[str], in_table: Counter[str]) -> None:
    own = _form(text.text)

    def support(reading: str) -> float:
        form = _form(reading)
        itself = form == own
        return in_group[form] - itself + TABLE_WEIGHT * (in_table[form] - itself) + NOVELTY

    # Words vary too much for their form to outvote the recogniser.
    odds = {
        rival: chance * support(rival)
        for rival, chance in text.rivals.items()
        if "9" in _form(rival) + own and not IDEOGRAPH.search(rival)
    }
    odds[text.text] = support(text.text)
    best = max(odds, key=odds.__getitem__)
    if _form(best) != own:
        text.text, text.confidence = best, min(text.confidence, DOUBTFUL)
    else:
        text.confidence = min(text.confidence, odds[text.text] / sum(odds.values()))


def _keep_to_script(texts: list[Text]) -> None:
    """The recogniser knows Chinese, and sees it in slashed zeros and in signs."""
    foreign = [text for text in texts if IDEOGRAPH.search(text.text)]
    if any(
        text.confidence > SURE and IDEOGRAPH.search(text.text.translate(MISTAKEN_IDEOGRAPHS))
        for text in foreign
    ):
        return
    for text in foreign:
        plain = {
            rival: chance for rival, chance in text.rivals.items() if not IDEOGRAPH.search(rival)
        }
        known = text.text.translate(MISTAKEN_IDEOGRAPHS)
        if IDEOGRAPH.search(known):
            known, text.confidence = max(plain, key=plain.__getitem__, default=known), 0.1
        text.text, text.rivals = known, {}
