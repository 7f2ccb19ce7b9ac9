"""A failure is a typed error, and one line in the terminal; never an answer."""

import json
import logging
import socket
import time

import pytest
from fake_server import Response, completion, failure, text_of
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.callbacks import BaseCallbackHandler
from PIL import Image

from tablereason import ask, errors
from tablereason.models.replies import Reply, parse_reply

GOOD = completion({"answer": ["7"]})
FAULTS = {
    "bad key": (failure(401), errors.AuthenticationError, 1),
    "unknown model": (failure(404), errors.UnknownModelError, 1),
    "no quota": (failure(429, type="insufficient_quota"), errors.QuotaError, 1),
    "spend limit": (failure(429, code="project_spend_limit_exceeded"), errors.QuotaError, 1),
    "no credit": (failure(402), errors.QuotaError, 1),
    "pacing": (failure(429), errors.RateLimitError, 10),
    "long wait": (failure(429, headers={"Retry-After": 999}), errors.RateLimitError, 1),
    "failing": (failure(503), errors.ServerError, 5),
    "error in a 200": (Response({"error": {"message": "upstream"}}), errors.ServerError, 5),
    "overflow": (failure(400, "maximum context length is 9"), errors.ContextOverflowError, 1),
    "cut off": (completion('{"answer": ["12', "length"), errors.CutOffError, 2),
    "whole but cut off": (completion({"answer": ["1"]}, "length"), errors.CutOffError, 2),
    "open thinking": (completion('<think>maybe {"answer": ["1"]}'), errors.CutOffError, 2),
    "filtered": (completion(None, "content_filter"), errors.RefusedError, 1),
    "refused": (completion(None, refusal="No."), errors.RefusedError, 1),
    "prose": (completion("It is 7."), errors.UnparseableError, 2),
    "unclosed": (completion('{"answer": ["12'), errors.UnparseableError, 2),
    "empty": (completion(None), errors.UnparseableError, 2),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_typed_and_costs_a_bounded_number_of_requests(
    server, served, cli, table, fault
):
    response, error, requests = FAULTS[fault]
    server.respond = lambda request: response
    with pytest.raises(error):
        served().invoke({"source": table, "question": "Who?"})
    assert len(server.requests) == requests
    flags = ["--model", "vllm:big", "--base-url", server.url, "--strategy", "direct"]
    status, out, err = cli("ask", table, "Who?", *flags)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert len(server.requests) == 2 * requests  # nothing of it was cached


@pytest.mark.parametrize(
    "reply",
    [
        '```json\n{"answer": ["1.50"]}\n```',
        '<think>{"answer": ["2"]}</think>{"answer": ["1.50"]}',
        'First {"answer": ["2"]}, but no: {"answer": [1.50]}',
        "{'answer': ['1.50'],}",
        '{"answer": "1.50"}',
    ],
)
def test_a_sloppy_reply_is_understood_without_another_call(server, served, table, reply):
    server.script = [completion(reply)]
    answer = served().invoke({"source": table, "question": "Who?"})
    assert (answer.answer, answer.usage.calls) == (["1.50"], 1)


class Note(Reply):
    text: str


@given(st.text(), st.sampled_from(["{}", "Here it is: {} Done.", "```json\n{}\n```"]))
def test_any_text_survives_parsing(text, wrapping):
    reply = wrapping.replace("{}", json.dumps({"text": text}))
    assert parse_reply(reply, Note).text == Note(text=text).text


def test_the_repair_names_the_problem(server, served, table):
    server.script = [completion({"result": 7}), GOOD]
    assert served().invoke({"source": table, "question": "Who?"}).usage.calls == 2
    assert "answer: Field required" in text_of(server.requests[1])


def test_retry_after_is_obeyed(server, served, table):
    server.script = [failure(429, headers={"retry-after-ms": 300}), GOOD]
    started = time.monotonic()
    assert served().invoke({"source": table, "question": "Who?"}).answer == ["7"]
    assert time.monotonic() - started >= 0.3


def test_a_slow_reply_is_given_up_and_tried_again(server, served, table):
    server.script = [completion({"answer": ["late"]}, delay=6), GOOD]
    assert served(timeout=1.5).invoke({"source": table, "question": "Who?"}).answer == ["7"]


def test_a_server_that_is_down(server, table):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(errors.ServerError, match="running"):
            ask(table, "Who?", model="vllm:big", base_url=url, strategy="direct")


def test_a_key_that_the_server_repeats_shows_nowhere(server, served, table, monkeypatch, caplog):
    key, seen = "very-secret-key-123", []

    class Recorder(BaseCallbackHandler):
        def record(self, *arguments, **keywords):
            seen.append(repr((arguments, keywords)))

        on_chat_model_start = on_llm_error = on_chain_start = on_chain_error = record

    monkeypatch.setenv("OPENAI_API_KEY", key)
    server.script = [failure(401, f"Incorrect API key: {key}")]
    with caplog.at_level(logging.DEBUG), pytest.raises(errors.AuthenticationError) as raised:
        reasoner = served(model="openai:gpt-4o")
        reasoner.invoke({"source": table, "question": "Who?"}, {"callbacks": [Recorder()]})
    assert key in server.headers[0]["Authorization"] and len(seen) > 3
    assert key not in f"{raised.getrepr(style='native')} {seen} {caplog.text} {reasoner!r}"


@pytest.mark.parametrize(
    ("settings", "error", "remedy"),
    [
        ({"model": "gpt-4o"}, errors.UnknownModelError, "PROVIDER:NAME"),
        ({"model": "openai:gpt-4o"}, errors.AuthenticationError, "OPENAI_API_KEY"),
        ({"model": "vllm:m", "base_url": "host:80"}, errors.SetupError, "http://"),
        ({"strategy": "magic"}, errors.SetupError, "grounded"),
        ({"strategy": "gls", "options": {"revize": False}}, errors.SetupError, "revise"),
        ({"prompts": {"drect": ""}}, errors.SetupError, "direct"),
    ],
)
def test_a_wrong_setting_names_its_remedy(table, settings, error, remedy):
    with pytest.raises(error, match=remedy):
        ask(table, "Who?", **settings)


def test_a_missing_extra_gives_the_install_command(table, monkeypatch):
    for module in ("names", "local.chat"):
        monkeypatch.setattr(f"tablereason.models.{module}.find_spec", lambda name: None)
    with pytest.raises(errors.MissingExtraError, match=r"'local' extra.* install .*torch"):
        ask(table, "Who?")


@pytest.mark.parametrize("strategy", ["direct", "grounded"])
def test_bad_input_is_refused_before_any_call(server, served, table, tmp_path, strategy):
    (tmp_path / "empty.png").touch()
    (tmp_path / "cut.png").write_bytes(table.read_bytes()[:900])
    Image.new("1", (20_000, 20_000)).save(tmp_path / "huge.png")
    inputs = [(tmp_path / f"{name}.png", "Who?") for name in ("missing", "empty", "cut", "huge")]
    for source, question in [*inputs, (table, " "), (table, "why " * 9000), (None, "Who?")]:
        with pytest.raises(errors.InputError):
            served(strategy).invoke({"source": source, "question": question})
    assert not server.requests
