import json

import pytest
from fake_server import completion, failure, follow_schema, text_of
from langchain_core.language_models import FakeListChatModel
from text_pdfs import text_pdf

from tablereason.errors import InputError, SetupError
from tablereason.evaluation import run

MODEL = {"model": "openai:gpt-5.4-mini", "strategy": "gls"}


def requests_in(files):
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


@pytest.fixture
def results(write):
    """The file that the Batch API would give back, in another order."""

    def answer(files, respond=follow_schema):
        responses = [(r["custom_id"], respond(r["body"])) for r in requests_in(files)]
        lines = [
            {"custom_id": id, "response": {"status_code": r.status, "body": r.body}, "error": None}
            for id, r in reversed(responses)
            if r
        ]
        return [write("results.jsonl", lines)]

    return answer


def test_three_rounds_give_what_a_live_run_gives(questions, results, server, out, rows, tmp_path):
    file, sent = questions(2), []
    progress = run(file, out, batch=True, **MODEL)
    for _ in range(3):
        assert not rows()
        sent += requests_in(progress.batch_files)
        progress = run(file, out, batch_results=results(progress.batch_files), **MODEL)
    assert (progress.done, progress.batch_files, progress.notes) == (2, [], [])
    assert {(r["method"], r["url"]) for r in sent} == {("POST", "/v1/chat/completions")}
    run(file, tmp_path / "live", base_url=server.url, **MODEL)
    live = [{k: v for k, v in body.items() if k != "stream"} for body in server.requests]
    assert len(sent) == len(live) and all(request["body"] in live for request in sent)
    for row, other in zip(rows(), rows(tmp_path / "live"), strict=True):
        assert (row["answer"], row["usage"]) == (other["answer"], other["usage"])


def test_a_documents_pages_are_written_in_one_round(write, results, out, rows, tmp_path):
    def respond(request):
        page = completion(r"\section{Boats sold.}")
        return follow_schema(request) if "response_format" in request else page

    (tmp_path / "d.pdf").write_bytes(text_pdf(["Boats sold."] * 3, size=(200, 100)))
    file = write("q.jsonl", [{"source": "d.pdf", "question": q} for q in ("Boats?", "Sold?")])
    model, counts = MODEL | {"strategy": "latex"}, []
    progress = run(file, out, batch=True, **model)
    while progress.batch_files:
        counts.append(len(requests_in(progress.batch_files)))
        progress = run(file, out, batch_results=results(progress.batch_files, respond), **model)
    assert counts == [3, 2]
    assert [row["error"] for row in rows()] == [None, None]


def test_failures_are_recorded_repaired_or_sent_again(questions, results, out, rows):
    file, model = questions(5), MODEL | {"strategy": "direct"}
    replies = [completion({"answer": ["a0"]}), failure(400, "bad image"), failure(500), None]
    replies.append(completion('{"answer": ["a', "length"))

    def respond(request):
        return next(reply for n, reply in enumerate(replies) if f"q{n}?" in text_of(request))

    progress = run(file, out, batch=True, **model)
    progress = run(file, out, batch_results=results(progress.batch_files, respond), **model)
    assert "2 requests of the last round have no result" in progress.notes[0]
    assert len(requests_in(progress.batch_files)) == 3
    progress = run(file, out, batch_results=results(progress.batch_files), **model)
    assert (progress.done, progress.batch_files) == (5, [])
    assert ["bad image" in row["error"] for row in rows() if row["error"]] == [True]
    (retried,) = requests_in(run(file, out, batch=True, **model).batch_files)
    assert "q1?" in text_of(retried["body"])


@pytest.mark.parametrize(("limit", "value"), [("MAX_REQUESTS", 2), ("MAX_BYTES", 5000)])
def test_files_keep_to_the_limits(questions, out, monkeypatch, limit, value):
    monkeypatch.setattr(f"tablereason.evaluation.batch.{limit}", value)
    files = run(questions(5), out, batch=True, **MODEL).batch_files
    sizes = [len(requests_in([f])) if limit == "MAX_REQUESTS" else f.stat().st_size for f in files]
    assert len(files) > 1 and max(sizes) <= value
    assert len({request["custom_id"] for request in requests_in(files)}) == 5


def test_a_wrong_file_loses_nothing(questions, out):
    files = run(questions(1), out, batch=True, **MODEL).batch_files
    for wrong in (files, [out / "gone.jsonl"]):
        with pytest.raises(InputError):
            run(questions(1), out, batch_results=wrong, **MODEL)
    assert len(requests_in(files)) == 1


def test_only_openais_format_is_batched(questions, out):
    with pytest.raises(SetupError, match="openai: or vllm:"):
        run(questions(1), out, batch=True, model=FakeListChatModel(responses=[""]))


def test_the_command_prints_the_files(questions, results, cli, out):
    command = "run", questions(1), "--out", out, "--model", "vllm:m", "--strategy", "direct"
    file = out / "batch/requests-0001.jsonl"
    assert cli(*command, "--batch")[:2] == (0, f"{file}\n")
    assert "1 of 1 items are answered" in cli(*command, "--batch-results", *results([file]))[2]
