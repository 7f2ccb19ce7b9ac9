"""Twin-T's preference pairs: a calculation over real cells, and a twin with one thing wrong."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from random import Random
from typing import NamedTuple

from tablereason.align.data.wording import instruction
from tablereason.align.sharegpt import Turn
from tablereason.tables import Table
from tablereason.tables.numbers import format_number, parse_number
from tablereason.tables.outline import Outline

_OPPOSITE = {"greater": "smaller", "smaller": "greater"}


class _Figure(NamedTuple):
    row: str
    text: str
    value: Decimal


def pairs(table: Table, random: Random) -> Iterator[tuple[Turn, str]]:
    """Each right turn and its wrong reply. No number is said twice, so one change is one fault."""
    columns = list(_columns(Outline(table)))
    for task in ("sum", "difference", "comparison") if columns else ():
        header, figures = random.choice(columns)
        a, b = random.sample(figures, 2)
        if task != "comparison":
            sign, value = ("+", a.value + b.value) if task == "sum" else ("-", a.value - b.value)
            result = format_number(float(value))
        elif a.value != b.value:
            sign, result = "against", "greater" if a.value > b.value else "smaller"
        else:
            continue
        right = [a.text, b.text, result]
        wrong, place = right.copy(), random.randrange(len(right))
        is_word = task == "comparison" and place == 2
        wrong[place] = _OPPOSITE[result] if is_word else _misread(right[place], random)
        chosen, rejected = (
            f"<evidence>{first} {sign} {second}</evidence> It is {answer}."
            for first, second, answer in (right, wrong)
        )
        request = instruction("preference", random, task=task, column=header, a=a.row, b=b.row)
        yield Turn(request, chosen), rejected


def _columns(outline: Outline) -> Iterator[tuple[str, list[_Figure]]]:
    """The figures of one unit that a header and a row's label name beyond doubt."""
    headers = Counter(column.header for column in outline.columns)
    labels = Counter(map(outline.label, outline.rows))
    for column in outline.columns:
        is_named = column.header and headers[column.header] == 1
        is_amount = column.kind == "number" and column.col not in outline.label_columns
        if not is_named or not is_amount or column.doubts or outline.holds_years(column):
            continue
        by_unit: dict[str, list[_Figure]] = {}
        for row in outline.data_rows:
            cell, label = outline.cell(row, column.col), outline.label(row)
            number = parse_number(cell.text, column.decimal_mark)
            if number and label and labels[label] == 1 and cell.row_span == cell.col_span == 1:
                figure = _Figure(label, cell.text, Decimal(repr(number.value)))
                by_unit.setdefault(number.unit, []).append(figure)
        yield from ((column.header, figures) for figures in by_unit.values() if len(figures) > 1)


def _misread(text: str, random: Random) -> str:
    """With another digit in one place of its first number."""
    number = re.search(r"\d[\d.,]*", text)
    assert number
    place = random.choice([n for n in range(*number.span()) if text[n].isdigit()])
    digit = random.choice([digit for digit in "123456789" if digit != text[place]])
    return text[:place] + digit + text[place + 1 :]
