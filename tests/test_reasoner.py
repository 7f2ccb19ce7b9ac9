"""TableReasoner as a Runnable."""

import asyncio
import json
import re
from importlib import import_module
from pathlib import Path

import pytest
from fake_server import completion, text_of
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver

from tablereason import Answer
from tablereason.strategies import STRATEGIES, build_graph
from tablereason.strategies.state import Context

ROOT = Path(__file__).parent.parent


def echo(request):
    number = re.search(r"Question: (\d+)", text_of(request))[1]
    return completion({"answer": [number]}, delay=int(number) % 3 / 50)


def test_stream_gives_each_stage_and_then_the_answer(served, table):
    *steps, answer = served("gls").stream({"source": table, "question": "Who?"})
    assert [step.name for step in steps] == ["explore", "extract", "reason"]
    assert isinstance(answer, Answer) and answer.steps == steps


async def test_astream_does_the_same(served, table):
    events = [e async for e in served("gls").astream({"source": table, "question": "Who?"})]
    assert [type(event).__name__ for event in events] == ["Step"] * 3 + ["Answer"]


def test_each_caller_gets_its_own_answer(served, server, table):
    server.respond, reasoner = echo, served(cache=False)
    inputs = [{"source": table, "question": str(n)} for n in range(30)]
    expected = [[str(n)] for n in range(30)]
    assert [answer.answer for answer in reasoner.batch(inputs)] == expected
    for _ in range(2):  # a reasoner outlives an event loop
        assert [answer.answer for answer in asyncio.run(reasoner.abatch(inputs))] == expected


async def test_invoke_works_inside_a_running_loop(served, table):
    assert served().invoke({"source": table, "question": "Who?"}).answer == ["x"]


@pytest.mark.parametrize("method", ["invoke", "stream"])
def test_pipes(served, table, method):
    first = RunnableLambda(lambda question: {"source": table, "question": question})
    result = getattr(first | served("gls") | str, method)("Who?")
    assert "".join(result) == "x"


def test_callbacks_see_the_model_calls(served, table):
    with get_usage_metadata_callback() as usage:
        served("gls").invoke({"source": table, "question": "Who?"})
    assert usage.usage_metadata["m"]["output_tokens"] == 30


async def test_a_cancelled_question_makes_no_further_call(served, server, table):
    server.script = [completion("{}", delay=1)]
    task = asyncio.create_task(served("gls").ainvoke({"source": table, "question": "Who?"}))
    while not server.requests:
        await asyncio.sleep(0.01)
    task.cancel()
    await asyncio.sleep(1.2)
    assert task.cancelled() and len(server.requests) == 1


def test_a_file_that_changes_is_read_anew(served, tmp_path):
    reasoner, file = served("grounded"), tmp_path / "t.csv"
    for rows in (2, 3):
        file.write_text("a,b\n" + "1,2\n" * (rows - 1))
        assert reasoner.invoke({"source": file, "question": "How many rows?"}).answer == [str(rows)]


def test_a_checkpoint_holds_no_pixels(served, table):
    graph, saver = build_graph("gls"), InMemorySaver()
    graph.checkpointer = saver
    config = {"configurable": {"thread_id": "1"}}
    context = Context(served().caller)
    state = graph.invoke({"source": str(table), "question": "Who?"}, config, context=context)
    assert state["answer"] == ["x"]
    assert 0 < sum(len(blob) for _, blob in saver.blobs.values()) < 10_000


def test_langgraph_json_and_the_diagrams_show_every_strategy(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    entries = json.loads((ROOT / "langgraph.json").read_text())["graphs"]
    diagrams = (ROOT / "graphs/README.md").read_text()
    assert sorted(entries) == sorted(STRATEGIES)
    for name, entry in entries.items():
        file, variable = entry.split(":")
        module = import_module(file.removeprefix("./").removesuffix(".py").replace("/", "."))
        assert getattr(module, variable).name == name
    assert diagrams == module.diagrams()
