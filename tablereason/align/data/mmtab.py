"""MMTab's records about one image, in its evaluation or its training format, to an Example."""

import re
from pathlib import Path

from tablereason.align.data.example import Example, may_hide_merges
from tablereason.align.sharegpt import Turn, turns_of
from tablereason.errors import InputError
from tablereason.evaluation.records import Record
from tablereason.tables import Cell, Table, parse_html, parse_latex, parse_markdown
from tablereason.tables.layout import fill_grid

# These are made anew from the table, in our own wording.
_STRUCTURE_TASKS = {"TSD", "TCE", "TCL", "RCE", "MCD", "TR"}
_PARSERS = {"html": parse_html, "latex": parse_latex, "markdown": parse_markdown}
_SPAN = re.compile(r"top-left\D+(\d+)\D+(\d+)\D+bottom-right\D+(\d+)\D+(\d+)")


def read_entry(name: str, picture: Path | None, records: list[Record]) -> Example:
    try:
        example = _read(name, picture, records)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"A record of {name} is not in MMTab's format ({error!r}).") from error
    if not picture and not example.table:
        raise InputError(f"{name} has neither a picture nor its cells.")
    return example


def _read(name: str, picture: Path | None, records: list[Record]) -> Example:
    plain = next((_from_rows(r["table_rows"]) for r in records if r.get("table_rows")), None)
    with_spans, questions = None, []
    for record in records:
        task = str(record.get("task_type")).removeprefix("OOD_")
        for turn in _turns(record):
            form, written = _written_table(turn)
            if form == "markdown":
                plain = plain or written
            elif written:
                with_spans = with_spans or written
            elif task == "MCD" and plain:
                with_spans = with_spans or _merged(plain, turn.reply)
            elif task not in _STRUCTURE_TASKS:
                questions.append(turn)
    table = with_spans or plain
    spans_known = bool(with_spans or not picture or (plain and not may_hide_merges(plain)))
    return Example(name, table, picture, questions, spans_known)


def _turns(record: Record) -> list[Turn]:
    if "conversations" in record:
        return turns_of(record)
    return [Turn(record["input"], record["output"])] if "input" in record else []


def _from_rows(rows: list[list[object]]) -> Table | None:
    """Rows of unequal length leave out merged positions, so their columns cannot be trusted."""
    if len({len(row) for row in rows}) > 1 or not rows[0] or not isinstance(rows[0], list):
        return None
    texts = [["" if value is None else str(value) for value in row] for row in rows]
    return Table.from_rows(texts, header_rows=0)


def _written_table(turn: Turn) -> tuple[str | None, Table | None]:
    """The table of a recognition sample, which names its format in the request."""
    for form, parse in _PARSERS.items():
        if form in turn.request.lower() and len(tables := parse(turn.reply)) == 1:
            tables[0].header_rows = 0  # MMTab does not mark them
            return form, tables[0]
    return None, None


def _merged(table: Table, reply: str) -> Table | None:
    """The table with the spans that a reply lists; None if they do not fit its texts."""
    rows = table.to_rows()
    cells = {(cell.row, cell.col): cell for cell in table.cells}
    taken: set[tuple[int, int]] = set()
    for found in _SPAN.findall(reply):
        top, left, bottom, right = map(int, found)
        if not (1 <= top <= bottom <= table.n_rows and 1 <= left <= right <= table.n_cols):
            return None
        covered = {(r, c) for r in range(top, bottom + 1) for c in range(left, right + 1)}
        text = rows[top - 1][left - 1]
        if covered & taken or any(cells[place].text not in (text, "") for place in covered):
            return None
        taken |= covered
        cells[top, left] = Cell(top, left, text, bottom - top + 1, right - left + 1)
    if not taken and not re.search(r"(?i)\b(?:no|not|none)\b", reply):
        return None
    return fill_grid(cells.values(), table.n_rows, table.n_cols, header_rows=0)
