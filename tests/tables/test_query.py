from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tablereason.tables import Cell, Table, query
from tablereason.tables.outline import Outline
from tablereason.tables.query import run_query
from tablereason.tables.query_math import QueryError

ROWS = [
    ["Name", "Amount", "Share", "Opened"],
    ["Ängel", "1,234", "0.1", "3 March 2021"],
    ["Bay", "(200)", "0.2", "12 January 2022"],
    ["Cove", "90", "-", "1 December 2020"],
    ["x'); DROP TABLE t1; --", "7", "n/a", "5 May 2019"],
    ["Total", "1,131", "0.3", ""],
]


def run(text, rows=ROWS):
    return run_query(text, [Outline.of(Table.from_rows(rows))])


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("7 / 2", [3.5]),
        ("0.1 + 0.2", [0.3]),
        ("round(2.675, 2)", [2.68]),
        ("number('Leeds 1,600') + number('3-1') + CAST('18)' AS INTEGER)", [1621]),
        ("r2c2 - r3c2", [1434]),
        ("SELECT sum(c2) FROM t1", [1131]),
        ("SELECT sum(text2) FROM t1", [1131]),
        ("SELECT sum(c3) FROM t1", [0.3]),
        ("SELECT avg(c3) FROM t1", [0.15]),
        ("SELECT count(*) FROM t1", [4]),
        ("SELECT c2 FROM t1 WHERE c1 = 'total'", ["1,131"]),
        ("SELECT c1 FROM t1 WHERE c1 = 'ängel'", ["Ängel"]),
        ("SELECT c1 FROM t1 WHERE c2 = '1,234'", ["Ängel"]),
        ("SELECT count(*) FROM t1 WHERE text2 > 100", [1]),
        ("SELECT c1 FROM t1 ORDER BY c3 LIMIT 1", ["Ängel"]),
        ("SELECT c4 FROM t1 ORDER BY c4 DESC LIMIT 1", ["12 January 2022"]),
        ("SELECT count(*) FROM t1 WHERE c4 < '1 Jan 2021'", [2]),
        ("SELECT c1 FROM t1 WHERE c2 = 7", [ROWS[4][0]]),
    ],
)
def test_a_query_means_what_its_writer_meant(text, values):
    assert run(text).values == values


@pytest.mark.parametrize(
    ("sheet", "text", "value"),
    [
        ("1/31/2024 9:30 PM,1;2/1/2024 8:00 AM,2", "sum(c2) FROM t1 WHERE c1 <= '2024-01-31'", 1),
        ("1/31/2024 9:30 PM,1;1/31/2024 11:00 AM,2", "c2 FROM t1 ORDER BY c1 LIMIT 1", "2"),
        ("a,Paid;b,;c,Due", "count(*) FROM t1 WHERE c2 <> 'Paid'", 2),
        ("a,Paid;b,;c,Due", "count(*) FROM t1 WHERE text2 IS NULL", 1),
        ("a,10,;b,5,5", "sum(c2 + c3) FROM t1", 20),
        ("5A,1;5B,1;6A,1;6B,1", "count(DISTINCT c1) FROM t1", 4),
        ("02134,1;2134,2", "sum(c2) FROM t1 WHERE c1 = '02134'", 1),
        ("a,7:30;b,8:15", "sum(c2) FROM t1", "15:45"),
        ("North,Leeds,100;,York,50;South,Bath,7", "sum(c3) FROM t1 WHERE c1 = 'North'", 150),
        ("a,b,c,d,100;e,f,g,h,50;,,,Total,150", "sum(c5) FROM t1", 150),
        ("Cash:,;a,1;b,2;Total cash,3;Land,9", "sum(c2) FROM t1 WHERE section = 'Cash:'", 3),
        ("Cash:,;a,1;b,2;Total cash:,3", "sum(c2) FROM t1 WHERE section = 'Cash:'", 3),
        ("a,1;b,2.5;c,;d,9;e,4", "median(c2) FROM t1", 3.25),
        ("2024-01,1;2024-02,2;2024-02,4", "sum(c2) FROM t1 WHERE month_of(c1) = 'February'", 6),
        ("a,1;a,2", "c1 FROM t1 UNION SELECT c1 FROM t1 ORDER BY c1", "a"),
    ],
)
def test_sheets_as_people_keep_them(sheet, text, value):
    rows = [line.split(",") for line in sheet.split(";")]
    assert run(f"SELECT {text}", [list("vwxyz")[: len(rows[0])], *rows]).values == [value]


def test_a_merged_amount_is_added_once_and_a_stored_value_exactly():
    cells = [Cell(1, 1, "Item"), Cell(1, 2, "Shipping"), Cell(2, 1, "a"), Cell(2, 2, "10", 2)]
    cells += [Cell(3, 1, "b"), Cell(4, 1, "c"), Cell(4, 2, "7", exact="7.4")]
    outlines = [Outline.of(Table(cells, 4, 2))]
    assert run_query("SELECT sum(c2) FROM t1", outlines).values == [17.4]
    assert run_query("SELECT count(*) FROM t1 WHERE c2 = 10", outlines).values == [2]


@pytest.mark.parametrize(
    "text",
    [
        "1 / 0",
        "SELECT sum(c1) FROM t1",
        'SELECT "Amount" FROM t1',
        "SELECT c1 FROM t1 WHERE c4 > 2020",
        "r9c9",
        "DELETE FROM t1",
        "SELECT 1; SELECT 2",
        "PRAGMA table_info(t1)",
        "SELECT * FROM pragma_table_info('t1')",
        "SELECT load_extension('x')",
        "SELECT zeroblob(1000000000)",
        "(" * 1500 + "1" + ")" * 1500,
    ],
)
def test_what_would_be_wrong_or_unsafe_fails(text):
    with pytest.raises(QueryError):
        run(text)


def test_two_currencies_have_no_sum():
    rows = [["Shop", "Takings"], ["Ely", "£5"], ["Rye", "£7"], ["Ulm", "€9"]]
    with pytest.raises(QueryError, match="£ and €"):
        run("SELECT sum(c2) FROM t1", rows)
    assert run("SELECT sum(c2) FROM t1 WHERE c1 <> 'Ulm'", rows).values == [12]


def test_no_file_is_touched(tmp_path):
    for text in (f"ATTACH '{tmp_path}/x.db' AS x", f"VACUUM INTO '{tmp_path}/x.db'"):
        with pytest.raises(QueryError):
            run(text)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("limit", "value", "select"),
    [
        ("MAX_SECONDS", 0.2, "SELECT count(*) FROM n"),
        ("MAX_MEMORY_BYTES", 20_000_000, "SELECT hex(randomblob(9000)) FROM n ORDER BY 1"),
    ],
)
def test_an_endless_query_is_stopped(monkeypatch, limit, value, select):
    monkeypatch.setattr(query, limit, value)
    with pytest.raises(QueryError, match="time or memory"):
        run(f"WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) {select}")


def test_the_cells_behind_a_result():
    assert [*map(str, run("SELECT max(c2) FROM t1").cells)] == ["t1r2c2"]
    assert [*map(str, run("SELECT c1 FROM t1 WHERE c2 < 0").cells)] == ["t1r3c1", "t1r3c2"]


@settings(max_examples=40)
@given(st.lists(st.decimals(-(10**8), 10**8, places=2), min_size=1, max_size=20))
def test_sums_are_exact_and_count_no_total(amounts):
    rows = [[f"n{n}", f"{amount:,}"] for n, amount in enumerate(amounts)]
    rows = [["Name", "Amount"], *rows, ["Total", f"{sum(amounts):,}"]]
    (total,) = run("SELECT sum(c2) FROM t1", rows).values
    assert Decimal(repr(total)) == sum(amounts)
