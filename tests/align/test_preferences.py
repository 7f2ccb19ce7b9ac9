import re
from decimal import Decimal
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tablereason.align.data.preferences import pairs
from tablereason.tables import Table

REPLY = re.compile(r"<evidence>(.+) (\+|-|against) (.+)</evidence> It is (.+)\.")


def made(rows, seed=0):
    return list(pairs(Table.from_rows(rows), Random(seed)))


@settings(max_examples=40)
@given(st.lists(st.decimals(-999, 999, places=2), min_size=2, max_size=5), st.integers(0, 999))
def test_the_calculation_is_right_and_its_twin_has_one_fault(values, seed):
    cells = {f"shop {name}": f"{value:.2f}" for name, value in zip("abcde", values, strict=False)}
    found = made([["Shop", "Gain"], *cells.items()], seed)
    assert len(found) >= 2
    for (request, chosen), rejected in found:
        right, wrong = REPLY.fullmatch(chosen).groups(), REPLY.fullmatch(rejected).groups()
        a, sign, b, result = right
        assert [a, b] == [cells[name] for name in re.findall(r'"(shop .)"', request)]
        if sign == "against":
            assert a != b and result == ("greater" if Decimal(a) > Decimal(b) else "smaller")
        else:
            assert Decimal(result) == Decimal(a) + Decimal(b) * int(f"{sign}1")
        assert sum(x != y for x, y in zip(right, wrong, strict=True)) == 1 and wrong[1] == sign


def test_figures_are_quoted_as_written_and_totals_left_out():
    rows = [["Shop", "Gain"], ["a", "1.200,50 €"], ["b", "(0,25 €)"], ["Total", "1.200,25 €"]]
    a, _, b, result = REPLY.fullmatch(made(rows)[0][0].reply).groups()
    assert {a, b} == {"1.200,50 €", "(0,25 €)"} and result == "1200.25"


@pytest.mark.parametrize(
    "rows",
    [
        [["Name", "City"], ["a", "Oslo"], ["b", "Lima"]],
        [["Name", "Born"], ["a", "1990"], ["b", "1985"]],
        [["Name", "Mass"], ["a", "5 kg"], ["b", "700 g"]],
        [["Name", "Gain"], ["a", "5%"], ["b", "7"]],
        [["Name", "Age"], ["a", "5"], ["a", "7"]],
        [["Name", "Age", "Age"], ["a", "5", "6"], ["b", "7", "8"]],
    ],
)
def test_no_pair_comes_from_cells_that_leave_doubt(rows):
    assert made(rows) == []
