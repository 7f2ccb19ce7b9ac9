"""MMTab's structure tasks, with replies in the forms that its scorer reads."""

import json
from collections import Counter
from random import Random
from typing import Any

from tablereason.align.data.disco import random_position
from tablereason.align.data.wording import instruction
from tablereason.align.sharegpt import Turn
from tablereason.tables import Table

_MAX_ASKED = 3
_ABSENT_SHARE = 0.2


def size(table: Table, random: Random) -> Turn:
    reply = _json(row_number=str(table.n_rows), column_number=str(table.n_cols))
    return Turn(instruction("size", random), reply)


def cell_extraction(table: Table, random: Random) -> Turn:
    drawn = (random_position(table, random) for _ in range(random.randint(1, _MAX_ASKED)))
    positions = list(dict.fromkeys(drawn))
    lines = [
        _json(row_id=str(row), column_id=str(col), cell_value=table.grid[row - 1][col - 1].text)
        for row, col in positions
    ]
    return Turn(instruction("cell_extraction", random, positions=positions), "\n".join(lines))


def cell_location(table: Table, random: Random) -> Turn:
    """Only a text that stands in one cell has one right answer."""
    counts = Counter(cell.text for cell in table.cells)
    unique = [cell for cell in table.cells if cell.text and counts[cell.text] == 1]
    cells = random.sample(unique, min(len(unique), random.randint(1, _MAX_ASKED)))
    places: list[tuple[str, object]] = [(cell.text, (cell.row, cell.col)) for cell in cells]
    if not places or random.random() < _ABSENT_SHARE:
        absent = random.choice(table.cells).text
        while absent in counts or not absent:
            absent += str(random.randrange(10))
        places.insert(random.randint(0, len(places)), (absent, "DOES NOT EXIST"))
    request = instruction("cell_location", random, values=[text for text, _ in places])
    lines = [repr({"value": text, "location": place}) for text, place in places]
    return Turn(request, "\n".join(lines))


def row_column(table: Table, random: Random) -> Turn:
    rows, axis = table.to_rows(), random.choice(["row", "column"])
    lines = rows if axis == "row" else [list(column) for column in zip(*rows, strict=True)]
    number = random.randint(1, len(lines))
    reply = _json(**{f"{axis}_id": str(number), "cell_list": lines[number - 1]})
    return Turn(instruction("row_column", random, axis=axis, number=number), reply)


def merged_cells(table: Table, random: Random) -> Turn:
    corners = [
        {
            "top-left": (c.row, c.col),
            "bottom-right": (c.row + c.row_span - 1, c.col + c.col_span - 1),
        }
        for c in table.cells
        if c.row_span * c.col_span > 1
    ]
    reply = "\n".join(map(repr, corners)) or "The table has no merged cells."
    return Turn(instruction("merged_cells", random), reply)


def _json(**fields: Any) -> str:
    return json.dumps(fields, ensure_ascii=False)
