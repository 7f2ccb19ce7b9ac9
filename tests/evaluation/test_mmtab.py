import json

import pytest
from fake_server import text_of

from tablereason.answer import Answer, Step
from tablereason.evaluation import run, score
from tablereason.evaluation.benchmarks.mmtab import MMTab
from tablereason.evaluation.metrics.statistics import value_of

HTML = "<table><tr><td>Shop</td><td>Sales</td></tr><tr><td>Quay</td><td>12</td></tr></table>"
MARKDOWN = "| Shop | Sales |\n| --- | --- |\n| Quay | 12 |"
LATEX = "\\begin{tabular}{ll}\nShop & Sales \\\\\nQuay & 12 \\\\\n\\end{tabular}"


def record(task, output="", answers=(), query="None", prompt="Do it.", dataset="WTQ", form=""):
    return {
        "image_id": "t",
        "input": prompt,
        "output": output,
        "task_type": task,
        "dataset_name": dataset,
        "original_query": query,
        "answer_list": list(answers),
        "original_query_type": form,
    }


def item_of(row, write):
    write("tables.json", [{"image_id": "t", "table_title": "Shops of 2020"}])
    return MMTab([write("items.json", [row])]).item(row)


def grade(row, prediction):
    tallies = MMTab().grade(row | {"prediction": prediction})
    return {name: value_of(name, tally) for name, tally in tallies.items()}


# A record, what the grounded strategy finds for it, and a change that makes that wrong.
STRUCTURE = [
    (
        record("TSD", '{"row_number": "2", "column_number": "3"}', [[2, 3]]),
        {"rows": 2, "columns": 3},
        ("3", "4"),
    ),
    (
        record("OOD_TCE", '{"row_id": "2", "column_id": "1", "cell_value": "O\'Neil {a}"}'),
        [{"row": 2, "col": 1, "text": "O'Neil {a}"}],
        ("Neil", "Neal"),
    ),
    (
        record(
            "TCL",
            "{'value': 'Quay', 'location': (13, 1)}\n{'value': 'x', 'location': 'DOES NOT EXIST'}",
        ),
        [{"text": "Quay", "row": 13, "col": 1}, {"text": "x", "row": None, "col": None}],
        ("13", "12"),
    ),
    (
        record("RCE", '{"column_id": "2", "cell_list": ["Sales", "12"]}'),
        [{"axis": "column", "index": 2, "cells": ["Sales", "12"]}],
        ("12", "21"),
    ),
    (
        record("MCD", answers=["{'top-left': (1, 1), 'bottom-right': (1, 3)}"]),
        [{"top_left": [1, 1], "bottom_right": [1, 3]}],
        ("3", "2"),
    ),
    (record("MCD", "There are no merged cells.", ["None"]), [], ("no", "two")),
    *(
        (record("TR", text, form=f"TR {form}"), {"format": form, "text": text}, ("Quay", "Pier"))
        for form, text in {"HTML": HTML, "Markdown": MARKDOWN, "LaTeX": LATEX}.items()
    ),
]


@pytest.mark.parametrize(("row", "result", "mistake"), STRUCTURE)
def test_structure_tasks_score_fully_only_when_right(write, row, result, mistake):
    answer = Answer(
        answer=["for people"], steps=[Step(name="structure", output={"result": result})]
    )
    prediction = MMTab().prediction(item_of(row, write), answer)
    assert set(grade(row, prediction).values()) == {1}
    assert 0 <= next(iter(grade(row, prediction.replace(*mistake)).values())) < 1
    assert set(grade(row, "").values()) == {0}


def test_predictions_are_spelled_as_the_official_scorer_wants(write):
    def prediction(row, **fields):
        return MMTab().prediction(item_of(row, write), Answer(**{"answer": []} | fields))

    size, _, position = (
        prediction(row, steps=[Step(name="structure", output={"result": result})])
        for row, result, _ in STRUCTURE[:3]
    )
    assert (size, position) == (STRUCTURE[0][0]["output"], STRUCTURE[2][0]["output"])
    assert prediction(record("TQA"), answer=["a", "1"]) == '{"answer": ["a", "1"]}'
    assert prediction(record("TFV"), answer=["true"]) == '{"answer": "true"}'


def test_partial_credit():
    assert grade(STRUCTURE[0][0], "2 rows and 9 columns") == {
        "accuracy": 0,
        "rows": 1,
        "columns": 0,
    }
    assert grade(STRUCTURE[3][0], '{"column_id": 2, "cell_list": ["12"]}')["f1"] == 2 / 3
    # One of six nodes has half its characters changed.
    assert grade(STRUCTURE[6][0], HTML.replace("12", "13"))["teds"] == pytest.approx(1 - 0.5 / 6)


@pytest.mark.parametrize(
    ("prediction", "gold", "normalised", "exact"),
    [
        ('So {"answer": ["Yes"]}.', "Yes", 1, 1),
        ('{"answer": ["Yes."]}', "Yes", 1, 0),
        ('{"answer": ["2016"]}', "2019", 0, 0),
        ("Out of 200, that is 35%", "35%", 1, 0),
        ("Out of 200, that is 35%", "200", 0, 0),
        ('<think>Perhaps {"answer": ["7"]}', "7", 0, 0),
        ('<think>{"answer": ["6"]}</think>{"answer": ["7"]}', "7", 1, 1),
        ("", "7", 0, 0),
        ('{"answer": [exit()]}', "7", 0, 0),
    ],
)
def test_both_answer_metrics(prediction, gold, normalised, exact):
    row = record("TQA", answers=[gold])
    assert grade(row, prediction) == {"accuracy": normalised, "exact": exact}


def test_a_choice_counts_without_its_letter():
    row = record("TQA", answers=["(D) Blood"], dataset="TabMCQ")
    assert grade(row, '{"answer": ["Blood"]}') == {"accuracy": 1, "exact": 1}


@pytest.mark.parametrize(("task", "dataset"), [("TQA", "FeTaQA"), ("T2T", "Rotowire")])
def test_text_is_scored_by_overlap(write, task, dataset):
    row = record(task, "The Quay shop sold twelve boats in May.", dataset=dataset)
    assert item_of(row, write).question["shape"] == "text"
    assert grade(row, row["output"]) == pytest.approx({"rouge_l": 1, "bleu": 1})
    half = grade(row, "The Quay shop sold")
    assert half["rouge_l"] == 2 / 3 and 0 < half["bleu"] < 0.5


def test_a_question_is_passed_bare_with_its_notes_as_context(write):
    prompt = (
        "Look at the table titled 'Shops of 2020'. What is the mean?\nRound to two decimals. "
        'Reply in JSON as {"answer": [...]}.'
    )
    assert item_of(record("TQA", query="What is the mean?", prompt=prompt), write).question == {
        "question": "What is the mean?",
        "context": "Table title: Shops of 2020\nRound to two decimals.",
    }


@pytest.mark.parametrize(
    ("instruction", "labels"),
    [
        ("Say 'refuted' or 'entailed'.", ["entailed", "refuted"]),
        ("Is it true or false?", ["true", "false"]),
        ('Pick "neutral", "contradict" or "confirm".', ["confirm", "contradict", "neutral"]),
        (
            "Use 'not enough info', 'supports', 'refutes'.",
            ["supports", "refutes", "not enough info"],
        ),
    ],
)
def test_a_claims_labels_come_in_the_order_of_their_meaning(write, instruction, labels):
    prompt = f'Quay sold no boats. {instruction} Use JSON: {{"answer": "<YOURS>"}}'
    question = item_of(record("TFV", query="Quay sold no boats.", prompt=prompt), write).question
    assert (question["question"], question["labels"]) == ("Quay sold no boats.", labels)
    assert f'"{labels[1]}" if the table contradicts it' in question["context"]


def test_the_official_files(picture, write, server, answering, model, out, tmp_path):
    picture("all_test_image/t.jpg")
    tables = [{"image_id": "t", "table_title": "", "table_rows": [["never sent"]]}]
    write("MMTab-eval_test_tables_23K.json", tables)
    size = STRUCTURE[0][0] | {"input": "How large?"}
    items = [record("TQA", answers=["Quay"], query="Who?", prompt="Who?"), size, STRUCTURE[3][0]]
    write("MMTab-eval_test_data_49K.json", items)
    answering({"Who?": ["quay"], "How large?": size["output"]})
    run(tmp_path, out, tasks=["tqa", "TSD"], **model)
    assert {name: found.right for name, found in score(out).datasets.items()} == {
        "TSD": 1,
        "WTQ": 1,
    }
    assert "never sent" not in json.dumps([*map(text_of, server.requests)])
