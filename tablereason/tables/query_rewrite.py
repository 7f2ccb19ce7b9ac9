"""Rewrites a query so that it means what its writer meant, or fails.

In a query, table `t2` is the second table. Its columns are `row`, `section`, and for each of the
table's own both `c3`, the typed value, and `text3`, the text as written. `r4c3` (or `t2r4c3`)
stands for one cell's value.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlglot
from sqlglot import exp

from tablereason.tables.columns import Column
from tablereason.tables.numbers import parse_date, parse_number
from tablereason.tables.outline import Outline
from tablereason.tables.query_math import QueryError, number

MAX_QUERY_CHARACTERS = 4_000
_DAY_LENGTH = len("2020-12-31")

_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod)
_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_COMPARISONS = (*_ORDERINGS, exp.EQ, exp.NEQ, exp.In)
_NEEDS_NUMBER = (exp.Sum, exp.Avg, exp.Abs, exp.Neg, exp.Sqrt, exp.Pow, exp.Floor, exp.Ceil)
_NEEDS_TEXT = (exp.Like, exp.Glob, exp.Length, exp.StrPosition, exp.Replace, exp.Substring)


class Address(NamedTuple):
    table: int
    row: int
    col: int

    def __str__(self) -> str:
        return f"t{self.table}r{self.row}c{self.col}"


def parse_address(text: str, outlines: Sequence[Outline]) -> Address | None:
    """None if the text is no address; an error if it points outside the tables."""
    found = re.fullmatch(r"(?i)(?:t(\d{1,4})\W?)?r(\d{1,8})\W?c(\d{1,5})", text.strip())
    if not found:
        return None
    if not found[1] and len(outlines) > 1:
        raise QueryError(f"{text} names no table; write it like t1{text}")
    address = Address(int(found[1] or 1), int(found[2]), int(found[3]))
    table = outlines[address.table - 1].table if 1 <= address.table <= len(outlines) else None
    if not (table and 1 <= address.row <= table.n_rows and 1 <= address.col <= table.n_cols):
        raise QueryError(f"there is no cell {text}")
    return address


def parse_query(query: str) -> exp.Query:
    """A bare expression counts as a SELECT of it."""
    if len(query) > MAX_QUERY_CHARACTERS:
        raise QueryError(f"it is longer than {MAX_QUERY_CHARACTERS} characters")
    try:
        statements = [s for s in sqlglot.parse(query, dialect="sqlite") if s]
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        reason = re.sub(r"\x1b\[\d+m", "", str(error)).split("\n")[0]
        raise QueryError(f"it is not valid SQLite ({reason})") from None
    tree = statements[0] if len(statements) == 1 else None
    if isinstance(tree, exp.Condition | exp.Subquery):
        tree = exp.select(tree)
    if not isinstance(tree, exp.Query):
        raise QueryError("only one SELECT, or one expression, is allowed")
    return tree


def source_of(node: Any, outlines: Sequence[Outline]) -> tuple[int, Column] | None:
    """The number of the table, and the column, that `c3` or `text3` refers to."""
    found = isinstance(node, exp.Column) and re.fullmatch(r"(?i)(?:c|text)(\d+)", node.name)
    if not found:
        return None
    scope = node.parent_select or node.root()  # a UNION's ORDER BY has no SELECT of its own
    nearby = [*scope.find_all(exp.Table), *node.root().find_all(exp.Table)]
    named = [table for table in nearby if table.alias_or_name == node.table]
    for table in named + nearby:
        place = int(table.name[1:]) if re.fullmatch(r"[tT]\d+", table.name) else 0
        if 1 <= place <= len(outlines) and 1 <= int(found[1]) <= len(outlines[place - 1].columns):
            return place, outlines[place - 1].columns[int(found[1]) - 1]
    return None


def to_safe_sql(tree: exp.Query, outlines: Sequence[Outline]) -> str:
    tree = tree.copy()
    for column in list(tree.find_all(exp.Column)):
        if address := parse_address(column.name, outlines):
            column.replace(_cell_value(address, outlines))
        elif source := source_of(column, outlines):
            _choose_text_or_value(column, source[1], tree)
    for node in reversed(list(tree.walk())):  # inner nodes first
        _make_strict(node, outlines)
    # SQLite reads an unknown name in double quotes as a string, but never one in backticks.
    for identifier in tree.find_all(exp.Identifier):
        if identifier.quoted:
            identifier.set("this", "`" + identifier.name.replace("`", "``") + "`")
            identifier.set("quoted", False)
    return tree.sql(dialect="sqlite", comments=False)


def _cell_value(address: Address, outlines: Sequence[Outline]) -> Any:
    outline = outlines[address.table - 1]
    text = outline.text(address.row, address.col)
    value = outline.value(address.row, address.col)
    if not isinstance(value, float) and not parse_date(text):
        amount = parse_number(text, outline.columns[address.col - 1].decimal_mark)
        value = amount.value if amount else text
    return exp.Paren(this=exp.convert(number(value) if isinstance(value, float) else value))


def _choose_text_or_value(node: exp.Column, column: Column, tree: exp.Query) -> None:
    """Results and patterns get the text as written; sorting and sums get the value."""
    parent = node.parent
    is_result = parent is tree or (isinstance(parent, exp.Alias) and parent.parent is tree)
    if isinstance(parent, exp.Min | exp.Max) and column.kind == "text" and column.has_numbers:
        raise QueryError(f"{node.name} mixes numbers and words; use number({node.name})")
    if isinstance(
        parent, (exp.Ordered, exp.Min, exp.Max, exp.Is, exp.Count, *_NEEDS_NUMBER, *_ARITHMETIC)
    ):
        node.set("this", exp.to_identifier(f"c{column.col}"))
    elif is_result and not isinstance(parent, exp.Alias) and isinstance(tree, exp.Select):
        if not any(isinstance(key.this, exp.Literal) for key in tree.find_all(exp.Ordered)):
            node.set("this", exp.to_identifier(f"text{column.col}"))
    elif isinstance(parent, _NEEDS_TEXT) and column.kind != "date":
        node.set("this", exp.to_identifier(f"text{column.col}"))
    elif isinstance(parent, exp.EQ | exp.NEQ | exp.In) and column.kind == "text":
        node.set("this", exp.to_identifier(f"text{column.col}"))  # a blank is '', and not NULL


def _make_strict(node: Any, outlines: Sequence[Outline]) -> None:
    if isinstance(node, _ARITHMETIC):
        sides = [node.left, node.right]
        if isinstance(node, exp.Add | exp.Sub) and node.find_ancestor(exp.Sum):
            sides = [exp.func("coalesce", side, 0) for side in sides]  # a blank adds nothing
        node.replace(exp.Anonymous(this=f"exact_{node.key}", expressions=sides))
    elif isinstance(node, exp.Sum) and (top := _top_of_merged(node, outlines)):
        node.replace(exp.Anonymous(this="sum_once", expressions=[node.this, top]))
    elif isinstance(node, exp.Median):
        _as_number(node.this)
        node.replace(exp.Anonymous(this="exact_median", expressions=[node.this]))
    elif _is_numeric_cast(node):
        _as_number(node.this, "number")
    elif isinstance(node, _NEEDS_NUMBER):
        is_distinct = isinstance(node.this, exp.Distinct)
        argument = node.this.expressions[0] if is_distinct else node.this
        source = source_of(argument, outlines)
        if not source or source[1].kind != "number":
            _as_number(argument)
    elif isinstance(node, exp.Anonymous) and node.name.lower() == "total" and node.expressions:
        _as_number(node.expressions[0])
    elif isinstance(node, exp.Ordered):
        node.set("nulls_first", False)  # an empty cell is not the smallest
    elif isinstance(node, _COMPARISONS):
        _compare_like_with_like(node, outlines)


def _top_of_merged(node: exp.Sum, outlines: Sequence[Outline]) -> exp.Column | None:
    source = None if isinstance(node.parent, exp.Window) else source_of(node.this, outlines)
    if source and outlines[source[0] - 1].has_merged_numbers(source[1].col):
        return exp.column(f"top{source[1].col}", node.this.table or None)
    return None


def _compare_like_with_like(node: Any, outlines: Sequence[Outline]) -> None:
    sides = list(node.iter_expressions())
    sources = [(side, source_of(side, outlines)) for side in sides]
    columns = [(side, source[1]) for side, source in sources if source]
    has_number = any(side.is_number for side in sides)
    for side, column in columns:
        if column.kind == "date" and has_number:
            raise QueryError(f"{side.name} holds dates; compare it with text like '2020-12-31'")
        if column.kind == "text":
            continue
        strings = [other for other in sides if other.is_string]
        values = [_typed_literal(string.name, column) for string in strings]
        is_code = column.kind == "number" and any(
            re.search(r"\d[A-Z]$|^0\d", s.name) for s in strings
        )
        values += [None] * (is_code and not isinstance(node, _ORDERINGS))  # 12A is not 12
        if None in values and isinstance(node, _ORDERINGS):
            continue
        side.set("this", exp.to_identifier(f"{'text' if None in values else 'c'}{column.col}"))
        for string, value in zip(strings, values if None not in values else [], strict=False):
            string.replace(exp.convert(value))
        if column.kind == "date" and values and all(v and len(v) <= _DAY_LENGTH for v in values):
            # A day includes all its times.
            side.replace(exp.func("substr", side.copy(), 1, max(map(len, values))))
    if has_number:  # SQLite holds any text to be greater than any number
        typed = [side for side, column in columns if column.kind == "number"]
        texts = [side for side, column in columns if column.kind == "text"]
        for side in sides:
            if side.is_number or any(side is other for other in typed):
                continue
            if any(side is other for other in texts) and not isinstance(node, _ORDERINGS):
                continue
            if not (isinstance(node, exp.In) and side is not node.this):
                _as_number(side)


def _typed_literal(text: str, column: Column) -> Any:
    if text in column.values:
        return column.values[text]
    if column.kind == "date":
        return text if re.fullmatch(r"\d{4}(-\d\d)?", text) else parse_date(text)
    amount = parse_number(text)
    return amount and amount.value


def _is_numeric_cast(node: Any) -> bool:
    return isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.NUMERIC_TYPES)


def _as_number(node: Any, function: str = "as_number") -> None:
    node.replace(exp.Anonymous(this=function, expressions=[node.copy()]))
