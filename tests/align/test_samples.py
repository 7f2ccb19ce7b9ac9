"""Each target is read back by other means and compared with its table."""

import ast
import json
import re
from dataclasses import replace
from random import Random

from hypothesis import given
from hypothesis import strategies as st
from random_tables import tables

from tablereason.align.data.example import Example
from tablereason.align.data.files import PART_ROWS, in_parts
from tablereason.align.data.samples import samples
from tablereason.align.sharegpt import turns_of
from tablereason.tables import Cell, Table, parse_html, parse_latex, parse_markdown
from tablereason.tables.layout import fill_grid

PARSERS = {"HTML": parse_html, "Markdown": parse_markdown, "LaTeX": parse_latex}
seeds = st.integers(0, 10_000)


def made(table, seed, **fields):
    by_kind = {}
    for kind, record in samples(Example("t", table, **fields), "t.png", Random(seed)):
        by_kind.setdefault(kind, []).extend(turns_of(record))
    return by_kind


def texts(table):
    return [[" ".join(text.split()) for text in row] for row in table.to_rows()]


def spans(table):
    return [(cell.row, cell.col, cell.row_span, cell.col_span) for cell in table.cells]


def read_back(turn, table):
    (form,) = [name for name in PARSERS if name in turn.request]
    (written,) = PARSERS[form](turn.reply)
    assert (written.n_rows, written.n_cols) == (table.n_rows, table.n_cols)
    assert form == "Markdown" or spans(written) == spans(table)
    return written


@given(tables(), seeds)
def test_structure_keeps_the_grid_and_no_text(table, seed):
    (turn,) = made(table, seed)["structure"]
    assert {cell.text for cell in read_back(turn, table).cells} == {"CELL"}
    other_cells = [replace(cell, text="secret") for cell in table.cells]
    assert made(replace(table, cells=other_cells, title="secret"), seed)["structure"] == [turn]
    assert "secret" not in turn.request + turn.reply


@given(tables(), seeds)
def test_recognition_gives_the_table_in_each_format(table, seed):
    turns = made(table, seed)["recognition"]
    assert [read_back(turn, table).to_rows() for turn in turns] == [texts(table)] * 3


@given(tables(), seeds)
def test_content_names_each_position(table, seed):
    turns, rows = made(table, seed), texts(table)
    lines = {
        (r, c): f"Row {r} Column {c}: {text}".strip()
        for r, row in enumerate(rows, 1)
        for c, text in enumerate(row, 1)
    }
    size = f"The table has {len(rows)} rows and {len(rows[0])} columns."
    assert turns["global_content"][0].reply.split("\n") == [size, *lines.values()]
    request, reply = turns["local_content"][0]
    assert reply == lines[tuple(map(int, re.findall(r"\d+", request)))]


@given(tables(), seeds)
def test_structure_tasks_agree_with_the_table(table, seed):
    turns, rows = {kind: turn for kind, (turn, *_) in made(table, seed).items()}, texts(table)
    assert json.loads(turns["size"].reply) == {
        "row_number": str(len(rows)),
        "column_number": str(len(rows[0])),
    }

    request, reply = turns["cell_extraction"]
    assert [json.loads(line) for line in reply.split("\n")] == [
        {"row_id": r, "column_id": c, "cell_value": rows[int(r) - 1][int(c) - 1]}
        for r, c in re.findall(r"(?m)^row (\d+), column (\d+)$", request)
    ]

    request, reply = turns["cell_location"]
    found = [ast.literal_eval(line) for line in reply.split("\n")]
    assert [entry["value"] for entry in found] == request.split("\n")[1:-1]
    for entry in found:
        places = [
            (c.row, c.col) for c in table.cells if rows[c.row - 1][c.col - 1] == entry["value"]
        ]
        assert [entry["location"]] == (places or ["DOES NOT EXIST"])

    request, reply = turns["row_column"]
    axis, number = re.search(r"(row|column) (\d+)", request).groups()
    line = rows[int(number) - 1] if axis == "row" else [row[int(number) - 1] for row in rows]
    assert json.loads(reply) == {f"{axis}_id": number, "cell_list": line}

    corners = re.findall(r"\((\d+), (\d+)\)\D+(\d+), (\d+)", turns["merged_cells"].reply)
    assert [tuple(map(int, found)) for found in corners] == [
        (r, c, r + height - 1, c + width - 1)
        for r, c, height, width in spans(table)
        if height * width > 1
    ]


@given(tables(), seeds)
def test_a_conversation_is_made_of_the_tables_own_turns(table, seed):
    turns = made(table, seed)
    conversation = turns.pop("multi_turn")
    assert 2 <= len(set(conversation)) == len(conversation)
    assert set(conversation) <= {turn for kind in turns.values() for turn in kind}


def test_nothing_is_said_about_merges_that_are_not_known():
    turns = made(Table.from_rows([["a", "a"], ["1", "2"]]), 0, spans_known=False)
    assert "merged_cells" not in turns
    assert all("Markdown" in turn.request for turn in turns["structure"] + turns["recognition"])


def test_a_cell_cannot_add_a_media_tag_or_run_as_a_template():
    table = Table.from_rows([["<image>", "<video>"], ["{{ 6 * 7 }}", "%s"]])
    records = [record for _, record in samples(Example("t", table), "t.png", Random(0))]
    for record in records:
        assert re.findall("<(?:image|video)>", json.dumps(record)) == ["<image>"]
    assert "{{ 6 * 7 }}" in json.dumps(records)


def test_instructions_vary():
    table = Table.from_rows([["a"]])
    runs = [made(table, seed) for seed in range(30)]
    assert all(len({run[kind][0].request for run in runs}) >= 6 for kind in runs[0])


def test_a_long_table_is_cut_below_its_header_and_never_through_a_cell():
    cells = [Cell(r, c, f"{r}.{c}") for r in range(1, 71) for c in (1, 2)]
    cells[2 * PART_ROWS].row_span = 3
    table = fill_grid(cells, 70, 2)
    parts = [part.table for part in in_parts(Example("t", table))]
    assert [part.n_rows for part in parts] == [33, 31, 8]
    assert all(part.to_rows()[0] == ["1.1", "1.2"] for part in parts)
    assert [row for part in parts for row in part.to_rows()[1:]] == table.to_rows()[1:]
