"""To and from LaTeX's tabular environments."""

import re
from collections.abc import Iterator

from tablereason.tables.latex_text import GROUP, OPTION, escape_latex, latex_to_text
from tablereason.tables.layout import MAX_COL_SPAN, flow_cells, header_depth
from tablereason.tables.table import Cell, Table

_MAX_HEADER_ROWS = 3  # a first rule below that sets off a total or a section
_BEGIN = (
    rf"\\begin\{{(?:(?:tabular[*xy]|tabulary|xltabular)\}}\s*{GROUP}"
    rf"|(?:tabular|longtable|tblr|supertabular)\}})\s*{OPTION}\s*(?:{GROUP})?"
)
_END = r"\\end\{(?:tabular[*xy]?|xltabular|longtable|tblr|supertabular)\}"
_ENVIRONMENT_EDGE = re.compile(f"(?P<begin>{_BEGIN})|{_END}|```")
_ROW_END = r"(?:\\\\\*?|\\tabularnewline\b)(?:\[-?[\d.]+\s*[a-z]{2}\])?"
_TOKEN = re.compile(rf"(?P<open>{_BEGIN}|\{{)|(?P<close>{_END}|\}})|(?P<row>{_ROW_END})|\\.|&")
_FULL_RULE = re.compile(r"\\(?:hline|midrule|endhead|endfirsthead)\b")
_NOT_CONTENT = re.compile(
    rf"\\(?:hline|hdashline|(?:top|mid|bottom)rule|addlinespace|endhead)\b{OPTION}"
    rf"|\\(?:cline|hhline|noalign|cmidrule{OPTION}(?:\([^)]*\))?)\s*{GROUP}"
    rf"|\\specialrule{GROUP * 3}|\\(?:caption\*?{OPTION}|label){GROUP}"
)
# A longtable's head for later pages, and its feet.
_RUNNING_PARTS = re.compile(r"(?s)\\endfirsthead.*\\end(?:head|foot|lastfoot)\b")
_CAPTION = re.compile(rf"\\caption\*?{OPTION}\s*({GROUP})")
_MULTICOLUMN = re.compile(rf"\\multicolumn\s*\{{\s*(\d{{1,9}})\s*\}}\s*{GROUP}")
_MULTIROW = re.compile(
    rf"\\multirow{OPTION}\s*\{{\s*(-?\d{{1,9}})[.\d]*\s*\}}{OPTION}\s*(?:\*|{GROUP}){OPTION}"
)
_PERCENT = re.compile(r"(?<!\\)(?:\\\\)*(%)")


def write_latex(table: Table) -> str:
    lines = [f"\\begin{{tabular}}{{{'l' * table.n_cols}}}", r"\hline"]
    for row, cells in enumerate(table.grid, 1):
        texts = (_write_cell(cell, row) for col, cell in enumerate(cells, 1) if cell.col == col)
        lines.append(" & ".join(texts) + r" \\")
        if row in (table.header_rows, table.n_rows):
            lines.append(r"\hline")
    lines.append(r"\end{tabular}")
    if table.title:
        caption = f"\\caption{{{escape_latex(table.title)}}}"
        lines = [r"\begin{table}", caption, *lines, r"\end{table}"]
    return "\n".join(lines)


def _write_cell(cell: Cell, row: int) -> str:
    text = escape_latex(cell.text) if cell.row == row else ""
    if cell.row_span > 1 and cell.row == row:
        text = f"\\multirow{{{cell.row_span}}}{{*}}{{{text}}}"
    return f"\\multicolumn{{{cell.col_span}}}{{c}}{{{text}}}" if cell.col_span > 1 else text


def parse_latex(text: str) -> list[Table]:
    """Every tabular, closed or not. Unescaped `$` and `%` signs, as models write them, are kept."""
    text = "\n".join(map(_without_comment, text.split("\n")))
    bodies = list(_bodies(text))
    tables = []
    for index, (start, end) in enumerate(bodies):
        before = text[bodies[index - 1][1] if index else 0 : start].rpartition(r"\begin{table")
        after = text[end : bodies[index + 1][0] if index + 1 < len(bodies) else None]
        around = text[start:end]
        if before[1]:
            around = before[2] + around + after.partition(r"\end{table")[0]
        caption = _CAPTION.search(around)
        if table := _parse_body(text[start:end], latex_to_text(caption[1]) if caption else None):
            tables.append(table)
    return tables


def _without_comment(line: str) -> str:
    """In the middle of a row, a percent sign before the row's end is taken as text."""
    if "%" not in line:
        return line
    last_break = max(line.rfind("&"), line.rfind("\\\\"))
    for match in _PERCENT.finditer(line):
        at = match.start(1)
        if not line[at - 1 : at].isdigit():
            before = line[:at].rstrip()
            if at > last_break or not before or before.endswith(("\\\\", "rule", "hline")):
                return before
    return line


def _bodies(text: str) -> Iterator[tuple[int, int]]:
    """Where the content of each outermost tabular starts and ends."""
    depth = start = 0
    for match in _ENVIRONMENT_EDGE.finditer(text):
        if match["begin"]:
            start = start if depth else match.end()
            depth += 1
        elif depth and (depth := depth - 1) == 0:
            yield start, match.start()
    if depth:
        yield start, len(text)


def _parse_body(body: str, title: str | None) -> Table | None:
    sources = _split(_RUNNING_PARTS.sub(r"\\hline ", body))
    sources = [row for row in sources if len(row) > 1 or not _CAPTION.search(row[0])]
    rows = [[_parse_cell(source) for source in row] for row in sources]
    if rows and len(rows[-1]) == 1 and not rows[-1][0].text:  # what follows the last \\
        rows.pop()
    if not rows:
        return None
    table = flow_cells(_without_placeholders(rows), title=title)
    rules = [row for row in range(1, len(rows)) if _FULL_RULE.search(sources[row][0])]
    sets_header_off = rules and rules[0] <= _MAX_HEADER_ROWS and rules[0] + 1 not in rules
    table.header_rows = rules[0] if sets_header_off else header_depth(table)
    return table


def _split(body: str) -> list[list[str]]:
    """Each row's cell sources."""
    rows: list[list[str]] = [[]]
    depth = start = 0
    for match in _TOKEN.finditer(body):
        if match["open"] or match["close"]:
            depth = max(0, depth + (1 if match["open"] else -1))
        elif depth == 0 and (match["row"] or match[0] == "&"):
            rows[-1].append(body[start : match.start()])
            start = match.end()
            if match["row"]:
                rows.append([])
    rows[-1].append(body[start:])
    return rows


def _parse_cell(source: str) -> Cell:
    if "\\" not in source:
        return Cell(0, 0, latex_to_text(source))
    rows, cols = _MULTIROW.search(source), _MULTICOLUMN.search(source)
    for command in (_NOT_CONTENT, _MULTIROW, _MULTICOLUMN):
        source = command.sub("", source)
    col_span = max(1, min(int(cols[1]), MAX_COL_SPAN)) if cols else 1
    return Cell(0, 0, latex_to_text(source), int(rows[1]) if rows else 1, col_span)


def _without_placeholders(rows: list[list[Cell]]) -> list[list[Cell]]:
    """Drops the empty cells that LaTeX wants under a multirow, and that models may leave out."""
    _lift_upward_spans(rows)
    width = max(sum(cell.col_span for cell in row) for row in rows)
    tall_cell_in: dict[int, Cell] = {}
    kept: list[list[Cell]] = [[] for _ in rows]
    for row, cells in enumerate(rows):
        tall_cell_in = {col: c for col, c in tall_cell_in.items() if c.row + c.row_span > row}
        col, missing = 0, width - sum(cell.col_span for cell in cells)
        for cell in cells:
            while cell.text and missing and col in tall_cell_in:
                col, missing = col + 1, missing - 1
            if cell.text or col not in tall_cell_in:
                if above := tall_cell_in.get(col):
                    above.row_span = row - above.row
                if cell.row_span > 1:
                    cell.row = row
                    tall_cell_in.update(dict.fromkeys(range(col, col + cell.col_span), cell))
                kept[row].append(cell)
            col += cell.col_span
    return kept


def _lift_upward_spans(rows: list[list[Cell]]) -> None:
    """A negative multirow, usual in coloured tables, is written in the last of its rows."""
    for row, cells in enumerate(rows):
        for index, cell in enumerate(cells):
            if cell.row_span < 0:
                cell.row_span = min(-cell.row_span, row + 1)
                first = rows[row - cell.row_span + 1]
                if index < len(first) and not first[index].text:
                    first[index], cells[index] = cell, first[index]
                else:
                    cell.row_span = 1
