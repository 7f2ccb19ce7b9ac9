"""Hypothesis strategies for tables with merged cells and awkward text."""

from hypothesis import strategies as st

from tablereason.tables import Cell, Table
from tablereason.tables.layout import tidy

AWKWARD = [
    *"\\|&%$#_{}~^<>`*[]\"',;-=+@!?() \n",
    *["007", "1,234.50", "(12)", "=1+1", "--", "---", "''", "<br>", "</td>", "&amp;", "\\\\"],
    *["\\hline", "**", "[a](b)", "#N/A", "NA", "1e5", "Köln", "東京", "−5", "a", "B", "```"],
]
texts = st.lists(st.sampled_from(AWKWARD), max_size=4).map("".join).map(tidy)
words = texts.filter(bool)
"""For readers that drop blank rows and columns."""


@st.composite
def tables(draw, texts=texts, min_size=1):
    n_rows, n_cols = draw(st.integers(min_size, 5)), draw(st.integers(min_size, 5))
    spans = st.sampled_from([1, 1, 1, 1, 2, 3])
    free = {(row, col) for row in range(1, n_rows + 1) for col in range(1, n_cols + 1)}
    cells = []
    while free:
        row, col = min(free)
        row_span, col_span = draw(spans), draw(spans)
        covered = {(row + r, col + c) for r in range(row_span) for c in range(col_span)}
        if not covered <= free:
            row_span, col_span, covered = 1, 1, {(row, col)}
        free -= covered
        cells.append(Cell(row, col, draw(texts), row_span, col_span))
    title = draw(st.none() | texts.filter(bool))
    return Table(cells, n_rows, n_cols, title=title)
