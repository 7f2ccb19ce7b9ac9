"""To and from HTML."""

import re
from functools import partial
from html import escape
from itertools import takewhile
from typing import Any

from tablereason.tables.layout import cells_by_row, flow_cells, header_depth, tidy, with_raised
from tablereason.tables.table import Cell, Table

_BLOCKS = {"br", "p", "div", "li", "tr", "hr", "dd", "dt", "h1", "h2", "h3", "h4", "h5", "h6"}
_UNSEEN = {"script", "style", "template", "head"}
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
# Its own caption, else the heading right above it.
_CAPTION = "caption | preceding-sibling::*[1][translate(name(), '23456', '11111') = 'h1']"
_SPACE = re.compile(r"\s+")
# Models that reply inside JSON leave backslashes before the quotes.
_SPAN = re.compile(r"""[\s\\"']*(\d{1,9})""")


def write_html(table: Table) -> str:
    lines = ["<table>"]
    if table.title:
        lines.append(f"<caption>{_escaped(table.title)}</caption>")
    for index, cells in enumerate(cells_by_row(table)):
        # No <thead>: browsers would cut a cell that reaches from it into the body.
        tag = "th" if index < table.header_rows else "td"
        lines.append(f"<tr>{''.join(_write_cell(cell, tag) for cell in cells)}</tr>")
    return "\n".join([*lines, "</table>"])


def _write_cell(cell: Cell, tag: str) -> str:
    spans = (("rowspan", cell.row_span), ("colspan", cell.col_span))
    attributes = "".join(f' {name}="{span}"' for name, span in spans if span > 1)
    return f"<{tag}{attributes}>{_escaped(cell.text)}</{tag}>"


def _escaped(text: str) -> str:
    return escape(text, quote=False).replace("\n", "<br>")


def parse_html(text: str) -> list[Table]:
    """Every table in a page, a fragment or a model's reply, closed or not."""
    if not re.search("<table", text, re.IGNORECASE):
        text = re.sub(r"(?i)(?=<(?:tr|thead|tbody)\b)", "<table>", text, count=1)
    root = parse_page(text)
    tables = (_parse_table(element) for element in root.iter("table"))
    return [table for table in tables if table]


def parse_page(text: str) -> Any:
    """The page's visible elements, as an lxml tree."""
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    root = etree.fromstring(text.encode(errors="replace"), parser)
    if root is None:
        return etree.Element("html")
    for element in root.xpath("//*[@hidden or @style]"):
        if "hidden" in element.attrib or _HIDDEN_STYLE.search(element.get("style")):
            element.tag = "template"
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    return root


def visible_text(root: Any) -> str:
    """An element's text as a browser lays it out."""
    from lxml import etree

    if len(root) == 0:
        return " ".join((root.text or "").split())
    text, depth = "", 0
    for event, element in etree.iterwalk(root, events=("start", "end")):
        text += "\n" if element.tag in _BLOCKS else " " if element.tag in ("td", "th") else ""
        if event == "start" or element is not root:
            part = _SPACE.sub(" ", (element.text if event == "start" else element.tail) or "")
            depth += (element.tag == "sup") * (1 if event == "start" else -1)
            text = with_raised(text, part) if depth else text + part
    return tidy(text)


def _parse_table(element: Any) -> Table | None:
    rows = [_children(row, ("td", "th")) for row in _children(element, ("tr",))]
    rows.sort(key=lambda row: _is_in("tfoot", row))
    if not any(rows) or _is_page_layout(element, rows):
        return None
    captions = element.xpath(_CAPTION)
    title = visible_text(captions[-1]) or None if captions else None
    table = flow_cells(
        [[_parse_cell(cell, len(rows)) for cell in row] for row in rows], title=title
    )
    has_row_headers = len(rows[0]) == 2 and [cell.tag for cell in rows[0]] == ["th", "td"]
    table.header_rows = _count_marked(rows) or (0 if has_row_headers else header_depth(table))
    return table


def _children(element: Any, tags: tuple[str, ...]) -> list[Any]:
    """The nearest descendants with these tags, outside any nested table."""
    found = []
    pending = list(reversed(element))
    while pending:
        child = pending.pop()
        if child.tag in tags:
            found.append(child)
        elif child.tag != "table":
            pending.extend(reversed(child))
    return found


def _is_page_layout(element: Any, rows: list[list[Any]]) -> bool:
    """Whether the table only frames other tables."""
    if element.find(".//table") is None:
        return False
    own = [[cell for cell in row if cell.find(".//table") is None] for row in rows]
    return sum(len(row) > 1 for row in own) < 2


def _parse_cell(element: Any, n_rows: int) -> Cell:
    row_span, col_span = (_SPAN.match(element.get(name, "")) for name in ("rowspan", "colspan"))
    return Cell(
        0,
        0,
        visible_text(element),
        (int(row_span[1]) or n_rows) if row_span else 1,  # 0 means "to the end"
        int(col_span[1]) if col_span else 1,
    )


def _count_marked(rows: list[list[Any]]) -> int:
    """The rows of <thead>, else those of <th> cells; a lone one below the names opens a section."""
    if count := len([*takewhile(partial(_is_in, "thead"), rows)]):
        return count
    header = [*takewhile(_is_header, rows)]
    width = sum(_parse_cell(cell, 1).col_span for cell in header[0]) if header else 0
    is_across = len(header) > 1 and len(header[-1]) == 1 < len(header[-2])
    return len(header) - (is_across and _parse_cell(header[-1][0], 1).col_span >= width)


def _is_in(section: str, row: list[Any]) -> bool:
    return bool(row) and row[0].getparent().getparent().tag == section


def _is_header(row: list[Any]) -> bool:
    is_blank_corner = len(row) > 1 and not visible_text(row[0])
    return bool(row) and all(cell.tag == "th" for cell in row[is_blank_corner:])
