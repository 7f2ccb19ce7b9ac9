"""Which column a question takes its answer from."""

import re

from tablereason.strategies.grounding.offers.fields import Field
from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.measuring import Measure
from tablereason.strategies.grounding.offers.wording import Wording
from tablereason.tables.words import stem, stems_of

_KEPT_COLUMNS = 5
_PLACE = r"(?i)venue|location|city|town|site|stadium|country|state|region|address|destination"
_PERSON = (
    r"(?i)name|agent|assign|employee|person|\b(rep|by)\b|opponent|role|(?<!numb)(er|or|ist)s?$"
)
_TOTALLING = r"average|mean|median|adds? up|^total|sum"
_SIZE = r"(?i)\b(value|amount|price|cost|rate|size|length|weight|time|total)\W*(\(.*)?$"


def targets(links: Links) -> list[Measure]:
    """Likeliest first."""
    found = [Measure(column, as_answer(links, column)) for column in links.columns]
    return sorted(found, key=lambda target: -target.fit.score)[:_KEPT_COLUMNS]


def as_answer(links: Links, column: Field) -> Fit:
    wording, header = links.wording, links.headers[column.col]
    focus = max((header.explained.get(stem(word), 0) for word in wording.focus), default=0)
    is_label = column.col == links.name_column and wording.wanted in ("name", None)
    is_passed_over = not links.is_asked_for(column) and any(map(links.is_asked_for, links.columns))
    return header + (0.9 * focus + _suits(wording, column) + 0.3 * is_label - 0.3 * is_passed_over)


def holds_numbers_of(links: Links, column: Field, word: str) -> bool:
    """A column "Goals" holds numbers of goals, but "Deal value" holds no numbers of deals."""
    size = re.search(_SIZE, column.header.replace("_", " "))
    is_of_another_kind = size and stems_of(size[1]) != [stem(word)]
    return column.is_amount and links.is_asked_for(column, [word]) and not is_of_another_kind


def _suits(wording: Wording, column: Field) -> float:
    """By the kind of answer that is wanted."""
    is_number = column.kind == "number"
    if wording.wanted == "time":
        return 1.0 if column.is_time else -2.0
    if wording.wanted == "number":
        is_mere_id = column.is_id and not wording.has("id|code")
        return (-1.5 if column.is_time else 0.3 if is_number else -1.0) - 2 * is_mere_id
    if wording.wanted is None:
        return -1.0 * (not is_number and wording.has(_TOTALLING))
    suits = 0.3 if column.kind == "text" and not column.is_time else -1.3
    if wording.has("where") and re.search(_PLACE, column.header):
        suits += 1.5
    if wording.has("who|whom"):
        suits += 0.5 * bool(re.search(_PERSON, column.header)) - column.holds_codes
    return suits
