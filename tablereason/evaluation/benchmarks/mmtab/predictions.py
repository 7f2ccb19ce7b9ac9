"""Answers written as MMTab's scorer reads them. Its patterns depend on spaces and key order."""

import json
from collections.abc import Callable
from html import escape
from typing import Any

from tablereason.tables import Cell, parse_html, parse_latex, parse_markdown
from tablereason.tables.layout import cells_by_row

PARSERS = {"html": parse_html, "markdown": parse_markdown, "latex": parse_latex}

Entries = list[dict[str, Any]]

# The scorer cuts or rewrites a reply at these characters before it evaluates it.
_HIDDEN = {ord(character): f"\\u{ord(character):04x}" for character in "'{}[]"}


def answer(values: str | list[str]) -> str:
    return f'{{"answer": {_json(values)}}}'


def _json(value: str | list[str]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_json, value))}]"
    inner = json.dumps(value, ensure_ascii=False)[1:-1]
    return '"' + inner.replace('\\"', "\\u0022").translate(_HIDDEN) + '"'


def _size(size: dict[str, int]) -> str:
    return json.dumps({"row_number": str(size["rows"]), "column_number": str(size["columns"])})


def _cell_texts(cells: Entries) -> str:
    return "\n".join(
        f'{{"row_id": "{c["row"]}", "column_id": "{c["col"]}", '
        f'"cell_value": {_json(c["text"] or "")}}}'
        for c in cells
    )


def _cell_positions(cells: Entries) -> str:
    def location(cell: dict[str, Any]) -> str:
        return f"({cell['row']}, {cell['col']})" if cell["row"] else "'DOES NOT EXIST'"

    return "\n".join(f"{{'value': '{c['text']}', 'location': {location(c)}}}" for c in cells)


def _rows_or_columns(lines: Entries) -> str:
    return "\n".join(
        f'{{"{line["axis"]}_id": "{line["index"]}", "cell_list": {_json(line["cells"])}}}'
        for line in lines
    )


def _merged(regions: Entries) -> str:
    corners = (
        {"top-left": tuple(region["top_left"]), "bottom-right": tuple(region["bottom_right"])}
        for region in regions
    )
    return "\n".join(map(repr, corners)) or "This table has no merged cells."


def _table(result: dict[str, str]) -> str:
    """The scorer knows no caption, `th` or `thead`, and finds LaTeX's rows by their rules."""
    form, text = result["format"].lower(), result["text"]
    tables = PARSERS[form](text) if form in PARSERS else []
    if not tables:
        return text
    if form == "html":
        rows = ("<tr>" + "".join(map(_html_cell, row)) + "</tr>" for row in cells_by_row(tables[0]))
        return "\n".join(["<table>", *rows, "</table>"])
    if form == "markdown":
        return "\n".join(line for line in text.splitlines() if line.startswith("|"))
    rows = (" & ".join(map(_latex_cell, row)) + r" \\" for row in tables[0].to_rows())
    begin = r"\begin{tabular}{" + "|l" * tables[0].n_cols + "|}"
    return "\n\\hline\n".join([begin, *rows, r"\end{tabular}"])


def _html_cell(cell: Cell) -> str:
    spans = {"rowspan": cell.row_span, "colspan": cell.col_span}
    attributes = "".join(f' {name}="{span}"' for name, span in spans.items() if span > 1)
    return f"<td{attributes}>{escape(cell.text, quote=False)}</td>"


def _latex_cell(text: str) -> str:
    """The gold tables escape nothing, and the scorer compares the source."""
    return text.replace("&", r"\&")


STRUCTURE: dict[str, Callable[[Any], str]] = {
    "size": _size,
    "cell_text": _cell_texts,
    "cell_position": _cell_positions,
    "row_or_column": _rows_or_columns,
    "merged": _merged,
    "table": _table,
}
