"""To and from Markdown pipe tables."""

import re
from functools import cache
from itertools import groupby
from typing import Any

from tablereason.tables.layout import flow_cells, tidy, with_raised
from tablereason.tables.table import Cell, Table

_MAY_BE_MARKUP = re.compile(r"[\\`*_\[<&~]")
_TAG_START = re.compile(r"<[A-Za-z/!?]")
_FORMATTING_TAG = re.compile(r"(?i)</?(?:b|i|u|s|a|em|strong|sub|sup|span|small|code|font)\b.*")
_LINE_BREAK_TAG = re.compile(r"(?i)<br\s*/?>")
_PIPE = re.compile(r"(?<!\\)\|")
_RULE_CELL = re.compile(r":?[-–—=]+:?")
_TITLE = re.compile(r"#{1,6}\s+(.+)|\*\*(.+)\*\*|Table:\s+(.+)")


def write_markdown(table: Table) -> str:
    lines = [f"| {' | '.join(map(_escaped, row))} |" for row in table.to_rows()]
    lines.insert(1, "|" + " --- |" * table.n_cols)
    if table.title:
        lines.insert(0, f"Table: {_escaped(table.title)}\n")
    return "\n".join(lines)


def _escaped(text: str) -> str:
    """Escapes only text that would display otherwise: people and models read the source too."""
    if "\n" in text:
        text = _MAY_BE_MARKUP.sub(r"\\\g<0>", text).replace("\n", "<br>")
    elif _MAY_BE_MARKUP.search(text) and (_TAG_START.search(text) or _displayed(text) != text):
        text = _MAY_BE_MARKUP.sub(r"\\\g<0>", text)
    return text.replace("|", r"\|")


def parse_markdown(text: str) -> list[Table]:
    """Every pipe table, even one in a code fence, with ragged rows or without its rule."""
    blocks: list[tuple[list[str], str | None]] = []
    above: list[str] = []
    lines = (line.strip().removeprefix("> ") for line in re.split(r"\r\n?|\n", text))
    for has_pipes, group in groupby(lines, key=lambda line: bool(_PIPE.search(line))):
        run = list(group)
        if not has_pipes:
            above = [line for line in run if line]
        elif blocks and not above and _goes_on(blocks[-1][0], run):
            blocks[-1][0].extend(run)
        else:
            blocks.append((run, _title([line for line in above if not line.startswith("```")])))
    return [table for block in blocks if (table := _parse_table(*block))]


def _goes_on(before: list[str], lines: list[str]) -> bool:
    """Whether the lines below a blank one are more rows, not a table of their own."""
    has_own_header = len(lines) > 1 and _is_rule(_split(lines[1]))
    return not has_own_header and len(_split(lines[0])) == len(_split(before[0])) > 1


def _title(above: list[str]) -> str | None:
    match = _TITLE.fullmatch(above[-1]) if above else None
    return _cell_text(match[match.lastindex or 0]) if match else None


def _parse_table(lines: list[str], title: str | None) -> Table | None:
    rows = [_split(line) for line in lines]
    if len(rows) > 1 and _is_rule(rows[1]):
        header_rows = 1
    else:  # further down, a row of lone dashes is data
        long_rules = (i for i, row in enumerate(rows) if _is_rule(row) and "---" in lines[i])
        header_rows = next(long_rules, len(rows))
    if header_rows < len(rows):
        del rows[header_rows]
    elif len(rows) > 1 and all(line.startswith("|") for line in lines):
        header_rows = 1
    else:
        return None
    if not any(rows):
        return None
    cells = [[Cell(0, 0, _cell_text(text)) for text in row] for row in rows]
    return flow_cells(cells, header_rows=header_rows, title=title)


def _split(line: str) -> list[str]:
    texts = [text.strip() for text in _PIPE.split(line)]
    return texts[not texts[0] : len(texts) - (not texts[-1])]


def _is_rule(row: list[str]) -> bool:
    return bool(row) and all(_RULE_CELL.fullmatch(text) for text in row)


def _cell_text(source: str) -> str:
    return _displayed(source.replace(r"\|", "|"))


def _displayed(source: str) -> str:
    if not _MAY_BE_MARKUP.search(source):
        return tidy(source)
    text, is_raised = "", False
    for token in _inline_parser().parseInline(source)[0].children:
        if _LINE_BREAK_TAG.fullmatch(token.content) and token.type == "html_inline":
            text += "\n"
        elif token.type != "html_inline" or not _FORMATTING_TAG.fullmatch(token.content):
            # What only looks like a tag, such as <NA>, stays.
            text = with_raised(text, token.content) if is_raised else text + token.content
        is_raised = token.content == "<sup>"
    return tidy(text)


@cache
def _inline_parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("strikethrough")
