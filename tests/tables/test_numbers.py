from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tablereason.tables import Table
from tablereason.tables.numbers import format_number, parse_date, parse_number
from tablereason.tables.outline import Outline


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,234.50", 1234.5),
        ("1.234,50", 1234.5),
        ("1 234 567", 1234567),
        ("1'234", 1234),
        ("12,34,567", 1234567),
        ("3,5", 3.5),
        ("$(1,200)", -1200),
        ("($1,200)", -1200),
        ("(4.5)%", -4.5),
        ("−7", -7),
        ("120-", -120),
        ("12,5 €", 12.5),
        ("$2.5 million", 2_500_000),
        ("$3m", 3_000_000),
        ("3 m", 3),
        ("1.2M", 1_200_000),
        ("45%", 45),
        ("1,200*", 1200),
        ("17[a]", 17),
        ("60,351 (69.1%)", 60351),
        ("2nd", 2),
        ("1st ↑", 1),
        ("590 ft 180 m", 590),
        ("１８８５．５０", 1885.5),
        ("007", 7),
        ("1:02:03", 3723),
        ("3:05.5", 185.5),
        ("1h 30m", 5400),
    ],
)
def test_numbers_as_tables_write_them(text, value):
    assert parse_number(text).value == value


@pytest.mark.parametrize(
    "text",
    [
        "",
        "-",
        "n/a",
        "3-1",
        "1.2.3",
        "2020-01-05",
        "A4",
        "12 Elm Street",
        "2 km 500 m",
        "1" * 18,
        "(5",
    ],
)
def test_what_is_no_number(text):
    assert parse_number(text) is None


@given(
    st.decimals(-(10**11), 10**11, places=2),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} €", "{}%", "{}*"]),
    st.booleans(),
)
def test_any_amount_survives_any_spelling(amount, marks, form, in_brackets):
    text = form.format(f"{abs(amount):,}".translate(str.maketrans(",.", marks)))
    if amount < 0:
        text = f"({text.rstrip('*')})" if in_brackets else f"-{text}"
    assert Decimal(format_number(parse_number(text).value)) == amount


@given(
    st.dates(date(1700, 1, 1), date(2200, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%B %d, %Y", "%d %b %Y", "%d-%b-%Y"]),
)
def test_any_date_survives_any_spelling(day, form):
    assert parse_date(day.strftime(form)) == day.isoformat()


@given(st.text("0123456789.,()-+$%e: mkJan/", max_size=14))
def test_no_text_breaks_the_parsers(text):
    number, day = parse_number(text), parse_date(text)
    assert (number is None and day is None) or any(map(str.isdigit, text))


@given(
    st.from_regex(r"-?[$€]?[0-9]{1,4}([.,][0-9]{1,4}){0,3}( ?[%€])?", fullmatch=True),
    st.sampled_from(".,"),
)
def test_the_quick_reading_agrees_with_the_whole_grammar(text, mark):
    assert parse_number(text, mark) == parse_number(f" {text}", mark)


def column(*texts):
    return Outline.of(Table.from_rows([["x"], *([text] for text in texts)])).columns[0]


def test_a_column_settles_what_one_cell_leaves_open():
    assert column("1.200", "3,50").value("1.200") == 1200
    assert column("1.200", "3.5").value("1.200") == 1.2
    assert column("01/02/2024", "25/02/2024").value("01/02/2024") == "2024-02-01"
    assert column("90 min", "120 min").value("90 min") == 90
    assert column("90 min", "2 hours", "1:00:00").value("90 min") == 5400
    assert "day or the month" in column("01/02/2024", "03/04/2024").doubts[0]


@pytest.mark.parametrize(
    ("texts", "values", "unit"),
    [
        (["500 GB", "2 TB", "750 GB"], [500, 2000, 750], "GB"),
        (["1.5 kg", "250 g", "2kg"], [1.5, 0.25, 2], "kg"),
        (["800 m", "1.2 km", "100 m"], [800, 1200, 100], "m"),
        (["90 min", "2 hours", "15 min"], [90, 120, 15], "min"),
        (["40.00 DR", "100.00 CR", "5.50 DR"], [-40, 100, -5.5], "CR"),
        (["500 mW", "2 W", "3 W"], [0.5, 2, 3], "W"),
        (["1h 30m", "45m", "2h"], [5400, 2700, 7200], "seconds"),
        (["8 Mb", "2 GB"], [8, 2], ""),
        (["$5", "€7", "$1"], [5, 7, 1], ""),
    ],
)
def test_a_column_of_mixed_units_is_brought_to_one(texts, values, unit):
    mixed = column(*texts)
    assert ([*map(mixed.value, texts)], mixed.unit) == (values, unit)
    assert (unit or "no unit was converted") in mixed.doubts[0]


def test_a_first_section_is_no_part_of_the_header():
    rows = [
        ["", "Men", "Women"],
        ["Age", "", ""],
        ["Young", "1", "2"],
        ["Area", "", ""],
        ["Town", "3", "4"],
    ]
    outline = Outline.of(Table.from_rows(rows, header_rows=2, bbox=(0, 0, 9, 9)))
    assert [*map(outline.label, outline.rows)] == ["Age / Young", "Area / Town"]


def test_dates_beside_decimal_commas_have_the_day_first():
    table = Table.from_rows([["Day", "Price"], ["01/02/2024", "3,50"], ["03/04/2024", "4,25"]])
    assert Outline.of(table).values(1) == ["2024-02-01", "2024-04-03"]


@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        ([["a", 1], ["b", 2], ["TOTAL:", 3]], {4}),
        ([["a", 1], ["b", 2], ["Subtotal", 3], ["c", 4], ["Grand total", 7]], {4, 6}),
        ([["All sites", 9], ["a", 4], ["b", 5]], {2}),
        ([["a", 1], ["b", 2], ["c", 4], ["", 7]], {5}),
        ([["a", 10], ["b", 20], ["c", 36], ["Average", 22], ["Total", 66]], {5, 6}),
        ([["a", 10], ["b", 20], ["Min", 10], ["Max", 20], ["Count", 2]], {4, 5, 6}),
        ([["a", 1], ["b", 2], ["Subtotal", 3], ["c", 4], ["Subtotal", 4]], {4, 6}),
        ([["Excellent", 40], ["Good", 35], ["Average", 25]], set()),
        ([["Shell", 400], ["Total", 200], ["Eni", 90]], set()),
        ([["Alien", 5], ["Total Recall", 8], ["Up", 2]], set()),
        ([["a", 1], ["b", 2], ["c", 3]], set()),
    ],
)
def test_total_rows_are_known(rows, totals):
    table = Table.from_rows([["Name", "N"], *([name, str(n)] for name, n in rows)])
    assert set(Outline.of(table).totals) == totals
