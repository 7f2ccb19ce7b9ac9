from hypothesis import given
from hypothesis import strategies as st

from tablereason.retrieval.cells import CellSearch
from tablereason.tables import Table
from tablereason.tables.outline import Outline
from tablereason.tables.words import words_of

PIECES = st.sampled_from(
    ["3", "13", "3.5", "1,300", "5%", "Ab", "abé", "b", "Ab's", "P-3", "b\nab"]
)


@given(st.lists(st.lists(PIECES, min_size=1, max_size=3).map(" ".join), min_size=1, max_size=6))
def test_the_scan_finds_just_the_texts_that_have_the_word(texts):
    search = CellSearch(Outline(Table.from_rows([["Name"], *([text] for text in texts)])))
    for word in words_of("3 13 3.5 5 1300 300 % ab abe b p s"):
        expected = {(1, text) for text in texts if word in words_of(text)}
        assert set(search.texts_with(word)) == expected
