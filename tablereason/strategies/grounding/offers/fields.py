"""What each column is good for, whatever the question."""

import re
from dataclasses import dataclass
from typing import Literal

from tablereason.tables.columns import Column
from tablereason.tables.numbers import parse_number
from tablereason.tables.outline import Outline
from tablereason.tables.words import words_of

_RANKING = re.compile(r"(?i)\b(rank\w*|pos|positions?|place|placing|finish|seed|standing)\b")
_ID = re.compile(r"(?i)(\b|_)(id|no|nr|code|zip|phone|sku|ref)\W*$|^#$|\w (number|#)$")
_RATE = re.compile(r"(?i)price|rate|%|percent|\bper\b|\b(age|average|avg)\b")
_ANY_YEAR = re.compile(r"(1[6-9]|20)\d\d(?![\d.,])")
_TIME_HEADERS = {"date", "year", "season", "month", "day"}
_SAMPLE_ROWS = 2_000


@dataclass
class Field(Column):
    """A column, or with `col` 0 a formula over columns."""

    key: str = ""
    """Its value in a query."""
    text_key: str = ""
    is_time: bool = False
    repeats: bool = True
    holds_codes: bool = False

    @classmethod
    def derived(cls, formula: str, kind: Literal["number", "text"] = "number") -> "Field":
        return cls(0, "", kind, key=formula, text_key=formula)

    @property
    def written_unit(self) -> str:
        """That of its values, from the cells or from a header such as "Weight (kg)"."""
        first = parse_number(text := next(iter(self.values), ""))
        in_header = [] if "(" in text else re.findall(r"\((\w+)\)", self.header)
        return self.unit or (first and first.unit) or "".join(in_header[-1:])

    @property
    def is_rank(self) -> bool:
        return bool(_RANKING.search(self.header))

    @property
    def is_id(self) -> bool:
        return bool(_ID.search(self.header))

    @property
    def is_amount(self) -> bool:
        return self.kind == "number" and not (self.is_id or self.is_rank or self.is_time)

    @property
    def adds_up(self) -> bool:
        return self.is_amount and not _RATE.search(self.header)


def fields_of(outline: Outline) -> list[Field]:
    return [_field(outline, column) for column in outline.columns]


def name_column(outline: Outline, fields: list[Field]) -> int:
    """The first column of words that tells most rows apart."""
    rows = outline.data_rows[:100]
    worded = [field.col for field in fields if field.kind == "text" and not field.is_time]
    for col in worded:
        texts = {outline.text(row, col) for row in rows}
        if len(texts) > len(rows) / 2 and sum(map(len, texts)) > 3 * len(texts):
            return col
    return worded[0] if worded else 1


def _field(outline: Outline, column: Column) -> Field:
    rows = outline.data_rows[:_SAMPLE_ROWS]
    texts = [text for row in rows if (text := outline.text(row, column.col))]
    first = texts[:20]
    holds_years = sum(bool(_ANY_YEAR.match(text)) for text in first) > 0.7 * len(first)
    is_named = not _TIME_HEADERS.isdisjoint(words_of(column.header)[-1:])
    return Field(
        **vars(column),
        key=f"c{column.col}",
        text_key=f"text{column.col}",
        is_time=column.kind == "date" or is_named or holds_years,
        repeats=len(set(texts)) < len(texts),
        holds_codes=all(re.search(r"\d", text) for text in first),
    )
