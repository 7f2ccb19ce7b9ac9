"""gls, direct, cot and rot."""

import pytest
from fake_server import completion, schema_in, text_of

PLAN = {"thought": "look up", "target_columns": ["Orders"], "target_rows": ["Northgate"]}
CELLS = {"plan_review": "fine", "sub_table": [{"row": 3, "column": 2, "text": "878"}]}


def test_gls_makes_three_calls_that_start_with_the_same_image(served, server, table):
    server.script = map(completion, [PLAN, CELLS, {"reasoning": "read", "answer": ["878"]}])
    server.script = list(server.script)
    answer = served("gls").invoke({"source": table, "question": "Orders at Northgate?"})
    firsts = [request["messages"][0]["content"][0] for request in server.requests]
    assert len(firsts) == 3 and firsts[0]["type"] == "image_url"
    assert firsts[0] == firsts[1] == firsts[2]
    _, extraction, reasoning = map(text_of, server.requests)
    assert "Rows: Northgate" in extraction
    assert "Row 3 Column 2: 878" in reasoning and "look up" not in reasoning
    assert [step.name for step in answer.steps] == ["explore", "extract", "reason"]
    assert (answer.answer, answer.support, answer.evidence[0].row) == (["878"], "cells", 3)


def test_gls_stages_share_the_question_and_pass_on_no_repeats(served, server, table):
    plan = PLAN | {"target_rows": ["Northgate"] * 3}
    cells = CELLS | {"sub_table": CELLS["sub_table"] * 3}
    server.script = [completion(plan), completion(cells)]
    answer = served("gls").invoke({"source": table, "question": "Who?"})
    _, extraction, reasoning = prompts = [*map(text_of, server.requests)]
    assert all(prompt.startswith("Question: Who?\n") for prompt in prompts)
    assert extraction.count("Northgate") == reasoning.count("878") == len(answer.evidence) == 1


@pytest.mark.parametrize(
    ("options", "fields"),
    [
        ({"explore": False}, ["sub_table", "reasoning"]),
        ({"extract": False}, ["thought", "reasoning"]),
        ({"revise": False}, ["thought", "sub_table", "reasoning"]),
        ({"revise": False, "check_evidence": True}, ["thought", "evidence_check", "reasoning"]),
    ],
)
def test_the_papers_variants_change_the_stages(served, server, table, options, fields):
    served("gls", options=options).invoke({"source": table, "question": "Who?"})
    assert [schema_in(request)["required"][0] for request in server.requests] == fields


@pytest.mark.parametrize("option", ["role_prefix", "rephrased"])
def test_the_papers_wordings_change_every_prompt(served, server, table, option):
    for options in ({}, {option: True}):
        served("gls", options=options).invoke({"source": table, "question": "Who?"})
    assert len(set(map(text_of, server.requests))) == 6


def test_rot_can_go_by_columns(served, server, table):
    for unit in ("row", "column"):
        served("rot", options={"unit": unit}).invoke({"source": table, "question": "Who?"})
    by_row, by_column = map(text_of, server.requests)
    assert by_column.count("column") > by_row.count("column")


@pytest.mark.parametrize("strategy", ["direct", "cot", "rot", "gls"])
@pytest.mark.parametrize(
    ("shape", "field"),
    [
        ({}, {"type": "array"}),
        ({"shape": "text"}, {"type": "string"}),
        ({"labels": ["yes", "no"]}, {"enum": ["yes", "no"]}),
    ],
)
def test_every_strategy_takes_every_shape(served, server, table, strategy, shape, field):
    answer = served(strategy).invoke({"source": table, "question": "Who?", **shape})
    properties = schema_in(server.requests[-1])["properties"]
    assert list(properties)[-1] == "answer" and field.items() <= properties["answer"].items()
    assert answer.answer == (["yes"] if "labels" in shape else ["x"])


def test_a_folder_replaces_prompts(served, server, table, tmp_path):
    (tmp_path / "direct.j2").write_text("Antworte: {{ question }}")
    served(prompts=tmp_path).invoke({"source": table, "question": "Wer?"})
    assert text_of(server.requests[0]).startswith("Antworte: Wer?")
