import pytest

from tablereason.strategies.grounding.structure_requests import task_of

HTML = b"""<table><tr><th rowspan=2>Branch<th colspan=2>Orders<tr><th>2024<th>2025
<tr><td>Harbour<td>148<td>1,615<tr><td>O'Hara's<td>878<td>902</table>"""


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How many rows and columns does this table have?", ["4 rows", "3 columns"]),
        ("How many columns are there?", ["3"]),
        ("What is in row 3, column 2?", ["148"]),
        ("Give the text of the cell in the last row and the second column.", ["878"]),
        ("What do the cells (3, 1) and (4, 3) contain?", ["Harbour", "902"]),
        ("Where is '1615'?", ["row 3, column 3"]),
        ("Which row and column hold \"O'Hara's\"?", ["row 4, column 1"]),
        ("Where is 'Oslo'?", []),
        ("What is in row 9, column 1?", []),
        ("List the third row.", ["Harbour", "148", "1,615"]),
        (
            "Are there merged cells?",
            ["row 1, column 1 to row 2, column 1", "row 1, column 2 to row 1, column 3"],
        ),
    ],
)
def test_the_grid_answers_without_a_model(served, server, question, expected):
    answer = served("grounded").invoke({"source": HTML, "question": question})
    assert (answer.answer, server.requests) == (expected, [])
    assert answer.support == ("cells" if expected else "not_found")


def test_the_whole_table_in_a_format(served):
    request = {"source": HTML, "question": "Convert this table to LaTeX."}
    assert "\\multicolumn{2}" in served("grounded").invoke(request).answer[0]


@pytest.mark.parametrize(
    "question",
    [
        "How many rows have more than 500 orders?",
        "What is the size of the Harbour branch?",
        "What is the total of column 2?",
        "What is the total size?",
        "How many rows have a value?",
        "Which branch is in the first row?",
        "Where is Harbour located?",
        "Which companies merged in 2024?",
        "Who wrote the LaTeX manual?",
    ],
)
def test_a_question_about_content_is_no_structure_request(question):
    assert task_of(question) is None
