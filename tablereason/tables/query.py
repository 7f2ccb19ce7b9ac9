"""Runs a read-only SQLite query over tables, bounded in time and memory, touching no file."""

import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import psutil
from sqlglot import exp

from tablereason.tables.numbers import format_clock, parse_number
from tablereason.tables.outline import Outline
from tablereason.tables.query_math import AGGREGATES, FUNCTIONS, Median, QueryError, SumOnce
from tablereason.tables.query_rewrite import (
    Address,
    parse_address,
    parse_query,
    source_of,
    to_safe_sql,
)

MAX_SECONDS = 10
MAX_MEMORY_BYTES = 400_000_000
MAX_RESULT_VALUES = 2_000
MAX_EVIDENCE_CELLS = 200
_MAX_VALUE_BYTES = 500_000
_CHECK_EVERY_INSTRUCTIONS = 1_000
_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}


@dataclass
class QueryResult:
    values: list[float | int | str]
    """Row by row, without empty values."""
    cells: list[Address]
    """The cells that the result rests on, as far as the query's form shows them."""
    doubts: list[str]


def run_query(query: str, outlines: Sequence[Outline]) -> QueryResult:
    """See `query_rewrite` for the names that a query can use."""
    tree = parse_query(query)
    sql = to_safe_sql(tree, outlines)
    columns = list(tree.find_all(exp.Column, bfs=False))
    sources = [source for column in columns if (source := source_of(column, outlines))]
    used = {(table, column.col): column for table, column in sources}
    cells = [address for column in columns if (address := parse_address(column.name, outlines))]
    with closing(_Database(tree, outlines, set(used))) as database:
        values = [value for row in database.fetch(sql) for value in row if value not in (None, "")]
        if len(values) > MAX_RESULT_VALUES:
            raise QueryError(f"it gives over {MAX_RESULT_VALUES} values; count or narrow them")
        if any(isinstance(value, bytes) or value in (1e999, -1e999) for value in values):
            raise QueryError("its result is neither text nor a finite number")
        if table := _only_table(tree):
            cols = [col for place, col in used if place == table]
            cols = cols or outlines[table - 1].label_columns[:1]
            rows = [row for (row,) in database.fetch(to_safe_sql(_rows_behind(tree), outlines))]
            _check_units(tree, outlines, rows)
            cells += [Address(table, row, col) for row in rows[:MAX_EVIDENCE_CELLS] for col in cols]
    doubts = [doubt for column in used.values() for doubt in column.doubts]
    for place in {place for place, _ in used} if tree.find(exp.AggFunc) else ():
        doubts += _unproven_totals(outlines[place - 1])
    if parts := _clock_parts(tree, outlines):
        values = [
            v if isinstance(v, str) or abs(v) < 60 else format_clock(v, parts) for v in values
        ]
    return QueryResult(values, [*dict.fromkeys(cells)][:MAX_EVIDENCE_CELLS], doubts)


def _check_units(tree: Any, outlines: Sequence[Outline], rows: list[int]) -> None:
    """Dollars and euros have no sum, though the dollar rows of such a column do."""
    for node in (n for result in tree.expressions for n in result.find_all(exp.Sum, exp.Avg)):
        if (source := source_of(node.this, outlines)) and source[1].mixes_units:
            texts = (outlines[source[0] - 1].text(row, source[1].col) for row in rows)
            units = {number.unit for number in map(parse_number, texts) if number} - {""}
            if len(units) > 1:
                raise QueryError(f"it adds up {' and '.join(sorted(units)[:3])}; take one unit")


def _unproven_totals(outline: Outline) -> list[str]:
    rows = [str(row) for row, is_proven in outline.totals.items() if not is_proven][:5]
    note = f"Left out as a total, though it is no sum of its neighbours: row {', '.join(rows)}."
    return [note] if rows else []


def _clock_parts(tree: Any, outlines: Sequence[Outline]) -> int:
    """A sum of times like 7:30 is written like them, which is right for hours and minutes alike."""
    results = tree.expressions
    if len(results) != 1 or results[0].find(exp.Count, exp.Mul, exp.Div, exp.Case, exp.If):
        return 0
    parts = []
    for node in results[0].find_all(exp.Column):
        if address := parse_address(node.name, outlines):
            parts.append(outlines[address.table - 1].columns[address.col - 1].clock_parts)
        elif source := source_of(node, outlines):
            parts.append(source[1].clock_parts)
    return max(parts) if min(parts, default=0) > 1 else 0


def _only_table(tree: Any) -> int | None:
    """The number of the one table that a plain SELECT reads."""
    source = tree.args.get("from_") if isinstance(tree, exp.Select) else None
    name = source.this.name.lower() if source and isinstance(source.this, exp.Table) else ""
    is_plain = not any(tree.args.get(part) for part in ("joins", "with_", "group", "having"))
    return int(name[1:]) if is_plain and name[:1] == "t" and name[1:].isdigit() else None


def _rows_behind(tree: Any) -> Any:
    rows = tree.copy()
    results = [result.unalias() for result in rows.expressions]
    rows.set("distinct", None)
    if (
        len(results) == 1
        and isinstance(results[0], exp.Max | exp.Min)
        and not results[0].expressions
    ):
        key = exp.Ordered(this=results[0].this.copy(), desc=isinstance(results[0], exp.Max))
        rows = rows.order_by(key, append=False).limit(1)
    elif any(result.find(exp.AggFunc) for result in results):
        for part in ("order", "limit", "offset"):
            rows.set(part, None)
    else:  # the results stay, since ORDER BY may use their names
        rows.append("expressions", exp.alias_(exp.column("row"), "row_behind"))
        return exp.select("row_behind").from_(rows.subquery())
    return rows.select("row", append=False)


class _Database:
    """Holds just the tables and columns that one query names."""

    def __init__(self, tree: Any, outlines: Sequence[Outline], used: set[tuple[int, int]]) -> None:
        self._connection = connection = sqlite3.connect(":memory:")
        self._failure: QueryError | None = None
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.create_collation("folded", _compare_folded)
        for name, function in FUNCTIONS.items():
            connection.create_function(name, -1, self._keeping_error(function), deterministic=True)
        for name, aggregate in AGGREGATES.items():
            connection.create_window_function(name, 1, aggregate)
        connection.create_aggregate("sum_once", 2, SumOnce)  # type: ignore[arg-type]
        connection.create_aggregate("exact_median", 1, Median)  # type: ignore[arg-type]
        names = {table.name.lower() for table in tree.find_all(exp.Table)}
        wants_all = any(select.is_star for select in tree.find_all(exp.Select))
        for place, outline in enumerate(outlines, 1):
            if f"t{place}" in names:
                cols = {col for _, col in used}
                columns = [c for c in outline.columns if wants_all or c.col in cols]
                self._load(f"t{place}", outline, columns, _named_totals(tree, outline))
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
        connection.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
        )

    def close(self) -> None:
        self._connection.close()

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        process = psutil.Process()
        deadline = time.monotonic() + MAX_SECONDS
        ceiling = process.memory_info().rss + MAX_MEMORY_BYTES

        def is_over_limit() -> bool:
            if time.monotonic() > deadline or process.memory_info().rss > ceiling:
                self._failure = QueryError("it needs too much time or memory; simplify it")
            return self._failure is not None

        self._connection.set_progress_handler(is_over_limit, _CHECK_EVERY_INSTRUCTIONS)
        try:
            return self._connection.execute(sql).fetchmany(MAX_RESULT_VALUES + 1)
        except (sqlite3.Error, ValueError) as error:
            raise self._failure or QueryError(str(error)) from None

    def _load(self, name: str, outline: Outline, columns: list[Any], totals: set[int]) -> None:
        rows = outline.rows
        fields = {"row INTEGER": rows, "section TEXT COLLATE folded": map(outline.section, rows)}
        for column in columns:
            col, texts = column.col, outline.texts(column.col)
            # SQLite's own collation is many times faster, but knows only ASCII.
            text = f"TEXT COLLATE {'nocase' if ''.join(texts).isascii() else 'folded'}"
            fields[f"c{col} {'NUMERIC' if column.kind == 'number' else text}"] = outline.values(col)
            fields[f"text{col} {text}"] = texts
            if outline.has_merged_numbers(col):
                fields[f"top{col} INTEGER"] = [outline.cell(row, col).row for row in rows]
        self._connection.execute(f"CREATE TABLE {name} ({', '.join(fields)})")
        insert = f"INSERT INTO {name} VALUES ({', '.join('?' * len(fields))})"
        left_out, records = outline.totals.keys() - totals, zip(*fields.values(), strict=True)
        self._connection.executemany(insert, (r for r in records if r[0] not in left_out))

    def _keeping_error(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """SQLite passes on only that a function failed, not why."""

        def call(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except QueryError as error:
                self._failure = error
                raise

        return call


def _compare_folded(left: str, right: str) -> int:
    left, right = left.casefold(), right.casefold()
    return (left > right) - (left < right)


def _named_totals(tree: Any, outline: Outline) -> set[int]:
    """Total rows stay out of a query, unless it asks for one by its number or its label."""
    numbers, words = set(), set()
    for test in tree.find_all(exp.EQ, exp.In, exp.Like):
        is_denied = isinstance(test.parent, exp.Not) or test.args.get("negate")
        if is_denied or test.this.name.lower() == "section":
            continue
        for literal in (side for side in test.iter_expressions() if isinstance(side, exp.Literal)):
            if test.this.name.lower() == "row":
                numbers.add(literal.name)
            elif literal.is_string:
                words.add(literal.name.casefold().strip("%"))
    return {
        row
        for row in outline.totals
        for labels in [[cell.text.casefold() for cell in outline.table.grid[row - 1][:3]]]
        if str(row) in numbers
        or any(_names_total(word, label, outline) for word in words - {""} for label in labels)
    }


def _names_total(word: str, label: str, outline: Outline) -> bool:
    """A word that data rows have too, such as their region, does not ask for their subtotal."""
    return word in label and not any(
        word in cell.text.casefold()
        for row in outline.data_rows
        for cell in outline.table.grid[row - 1][:3]
    )
