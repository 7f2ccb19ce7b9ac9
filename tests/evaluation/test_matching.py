import pytest
from hypothesis import given
from hypothesis import strategies as st

from tablereason.evaluation import answers_match


@pytest.mark.parametrize(
    ("predicted", "gold"),
    [
        ("Yes.", "Yes"),
        ("osnabrück", "Osnabruck"),
        ("1,234.50", "$1234.5"),
        ("−426", "$(426)"),
        ("23.2", "23.2 %"),
        ("14505", "14,505 ft"),
        ("seven", "7"),
        ("5 million", "5,000,000"),
        ("39.3333", "39.33"),
        ("0.484", "0.484368"),
        ("June 21st, 1959", "1959-06-21"),
        ("2021-03-25", "25.03.2021"),
        ("25 March 2021", "3/25/2021"),
        ("03/04/2021", "03/04/2021"),
        ("1 – 0", "1-0"),
        ("the U.S.", "US"),
        ("Athens Greece", "Athens, Greece"),
        ("Smith[1]", "“Smith”"),
        ("Out of 200, that is 35%", "35%"),
        (["b", "A"], ["a", "b"]),
        ("10,436 and 9,399", ["9399", "10436"]),
        (["Jun", "Aug"], "Aug, Jun"),
        ("-", "—"),
        ("12³", "12"),
        ("2021-03-25 00:00:00", "25 Mar 2021"),
    ],
)
def test_spelling_is_forgiven(predicted, gold):
    assert answers_match(predicted, gold)


@pytest.mark.parametrize(
    ("predicted", "gold"),
    [
        ("2016", "2019"),
        ("12³", "123"),
        ("100001", "100000"),
        ("39.34", "39.33"),
        ("39", "39.33"),
        ("0.05", "0.054"),
        ("426", "(426)"),
        ("-5", "5"),
        ("1.5", "15"),
        ("1,5", "15"),
        ("0.35", "35%"),
        ("$5", "5%"),
        ("4 years", "4 months"),
        ("5 million", "5 billion"),
        ("3 Doors Down", "3"),
        ("Out of 200, that is 35%", "200"),
        ("it is not 5", "5"),
        ("5 or 6", "6"),
        ("New York", "York"),
        ("York", "New York"),
        ("A", "A+"),
        ("1-0", "0-1"),
        ("1959-06-22", "21 June 1959"),
        ("2021-04-03", "03/04/2021"),
        (["a"], ["a", "b"]),
        (["a", "b", "c"], ["a", "b"]),
        ("か", "が"),
        ("", ""),
        ([], ["a"]),
        ("?", "-"),
    ],
)
def test_content_is_not(predicted, gold):
    assert not answers_match(predicted, gold)


@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1, max_size=3))
def test_every_answer_matches_itself(values):
    assert answers_match(values[::-1], values)


@given(st.integers(-(10**30), 10**30), st.integers(-3, 3))
def test_whole_numbers_match_only_when_equal(number, difference):
    assert answers_match(f"{number:,}", str(number + difference)) == (difference == 0)
