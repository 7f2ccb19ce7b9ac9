import json
from functools import cache

import pandas
import pytest
from fake_server import completion, failure, text_of
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from tablereason.evaluation import judge, run, score
from tablereason.evaluation.metrics.similarity import teds
from tablereason.evaluation.metrics.statistics import estimate, paired_p_value, point
from tablereason.tables import Table


@pytest.fixture
def finished(questions, answering, model, out):
    """One right answer, one that is right in other words, a wrong one and an error."""
    answering({"q0?": ["A0."], "q1?": ["the first a"], "q2?": ["no"], "q3?": failure(400)})
    run(questions(4), out, **model)
    return out


def test_errors_are_counted_apart_and_earn_nothing(finished):
    found = score(finished).datasets["questions"]
    assert (found.right, found.wrong, found.errors) == (1, 2, 1)
    assert {name: m.value for name, m in found.metrics.items()} == {"accuracy": 0.25, "exact": 0}


def test_the_command(finished, cli):
    status, output, _ = cli("score", finished)
    assert status == 0
    assert output.splitlines()[1].split() == "questions 4 2 1 accuracy 25.0 4.6-69.9 4".split()  # noqa: SIM905
    assert output.splitlines()[-1].split()[:2] == ["none", "33.3"]
    assert json.loads(cli("score", finished, "--json")[1])["errors"] == 1
    assert "no readable run.json" in cli("score", finished.parent)[2]


def test_accuracy_by_support(questions, answering, model, out):
    answering({"q0?": ["a0"], "q1?": ["x"], "q2?": []})  # the server's sub-table holds "x"
    run(questions(3), out, **model | {"strategy": "gls"})
    found = {support: (m.value, m.n) for support, m in score(out).by_support.items()}
    assert found == {"none": (1, 1), "cells": (0, 1), "not_found": (0, 1)}


def test_an_empty_prediction_that_was_saved_and_loaded_is_wrong(finished, rows):
    frame = pandas.DataFrame(rows())
    frame.loc[frame["question"] == "q0?", ["prediction", "answer"]] = None
    frame.to_json(finished / "predictions.jsonl", orient="records", lines=True)
    found = score(finished).datasets["questions"]
    assert (found.right, found.wrong, found.errors) == (0, 3, 1)


def test_a_draft_inside_unclosed_thinking_is_no_answer(questions, answering, model, out):
    answering({"q0?": completion('<think>It may be {"answer": ["a0"]}')})
    run(questions(1), out, **model)
    assert (score(out).errors, score(out).datasets["questions"].right) == (1, 0)


def test_unfinished_and_goldless_items_are_named(questions, model, out):
    run(questions(3, answer=None), out, **model)
    file = out / "predictions.jsonl"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:2]))
    found = score(out)
    assert (found.missing, found.datasets["questions"].without_gold) == (1, 2)
    assert "1 items have no result" in found.notes[0]


def test_a_judge_is_asked_once_for_each_answer(finished, server, cli):
    def verdict(request):
        return completion({"reasoning": "r", "is_correct": '"q2?"' not in text_of(request)})

    server.respond, server.requests = verdict, []
    for _ in range(2):
        options = "--judge", "vllm:j", "--base-url", server.url, "--no-cache", "--json"
        found = json.loads(cli("score", finished, *options)[1])
    metrics = found["datasets"]["questions"]["metrics"]
    assert (found["judge"], next(iter(metrics))) == ("j (binary)", "judge")
    assert (metrics["judge"]["value"], metrics["accuracy"]["value"]) == (0.5, 0.25)
    assert len(server.requests) == 3


def test_a_graded_judge_and_its_failures(finished, server, answering):
    answering({"q2?": completion("Hm."), "Candidate": completion({"reasoning": "r", "points": 6})})
    (note,) = judge(finished, "vllm:j", "graded", base_url=server.url)
    judged = score(finished).datasets["questions"].metrics["judge"]
    assert "failed on 1 items" in note
    assert (judged.value, judged.n) == (pytest.approx(1.2 / 3), 3)


@pytest.mark.real_model
def test_a_real_model_answers_and_judges(write, cases, small_model, out, rows):
    question = {"source": str(cases / "plain.png"), "question": "Is there a column called Orders?"}
    file = write("questions.jsonl", [question | {"labels": ["yes", "no"], "answer": "yes"}])
    run(file, out, model=small_model, strategy="direct")
    assert rows()[0]["prediction"] in ("yes", "no")
    assert rows()[0]["usage"]["input_tokens"] > 100
    assert judge(out, small_model) == []
    assert score(out).datasets["questions"].metrics["judge"].n == 1


def test_intervals():
    assert estimate("a", [point(n < 80) for n in range(100)]) == pytest.approx(
        (0.8, 0.7112, 0.8666), abs=1e-4
    )
    # Values of 0.4 and 0.6 have a standard error of 0.01.
    assert estimate("a", [point(0.4), point(0.6)] * 50) == pytest.approx(
        (0.5, 0.48, 0.52), abs=3e-3
    )
    assert estimate("f1", [(0, 3)] * 4)[2] > 0.4


def test_paired_tests():
    first, second = [point(0)] * 9 + [point(1)] * 21, [point(1)] * 29 + [point(0)]
    assert paired_p_value("a", first, second) == 2 * 11 / 2**10
    assert paired_p_value("a", first, first) == 1
    assert paired_p_value("a", [point(0.4)] * 5, [point(0.5)] * 5) == pytest.approx(
        1 / 16, abs=0.02
    )


@cache
def forest_distance(left, right):
    """The textbook recursion. A node is its text, None for a row, and its children."""
    if not left or not right:
        return sum(1 + len(children) for _, children in left + right)
    (a, below_a), (b, below_b) = left[-1], right[-1]
    rename = a != b if None in (a, b) else Levenshtein.normalized_distance(a, b)
    return min(
        1 + forest_distance(left[:-1] + below_a, right),
        1 + forest_distance(left, right[:-1] + below_b),
        rename + forest_distance(below_a, below_b) + forest_distance(left[:-1], right[:-1]),
    )


GRIDS = st.integers(1, 3).flatmap(
    lambda width: st.lists(
        st.lists(st.text("ab", max_size=2), min_size=width, max_size=width), min_size=1, max_size=3
    )
)


@settings(max_examples=60)
@given(GRIDS, GRIDS)
def test_teds_is_the_tree_edit_distance(left, right):
    trees = [tuple((None, tuple((t, ()) for t in row)) for row in grid) for grid in (left, right)]
    nodes = max(forest_distance(tree, ()) for tree in trees)
    expected = max(0, 1 - forest_distance(*trees) / nodes)
    assert teds(Table.from_rows(left), Table.from_rows(right)) == pytest.approx(expected)
