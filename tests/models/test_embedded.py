"""The embedded model, for real."""

import asyncio
import json
from base64 import b64encode

import pytest
from langchain_core.messages import HumanMessage
from PIL import Image
from pydantic import BaseModel

from tablereason import TableReasoner, errors
from tablereason.models.local import ChatLocal
from tablereason.models.local.decoding import is_looping

pytestmark = pytest.mark.real_model
QUESTION = "How many orders did Northgate have?"
BRIEFLY = f"{QUESTION}\nGive a very brief answer."


@pytest.fixture
def chat(small_model):
    return ChatLocal(model=small_model.removeprefix("local:"), max_tokens=12)


def about(table, text):
    image = {"type": "image", "base64": b64encode(table.read_bytes()).decode()}
    return [HumanMessage([image | {"mime_type": "image/png"}, {"type": "text", "text": text}])]


def test_a_second_question_reuses_the_image_and_changes_nothing(chat, table):
    replies = [chat.invoke(about(table, BRIEFLY)) for _ in range(2)]
    assert "878" in replies[0].text and replies[0].text == replies[1].text
    usage = replies[1].usage_metadata
    assert usage["input_token_details"]["cache_read"] > usage["input_tokens"] / 2


def test_it_follows_a_schema(chat, table):
    class Count(BaseModel):
        orders: int

    reply = chat.with_structured_output(Count).invoke(about(table, QUESTION))
    assert reply == Count(orders=878)


def test_it_rates_whole_replies(chat, table):
    choices = ["87", "878", "148", "Harbour"]
    ratings = json.loads(chat.invoke(about(table, BRIEFLY), choices=choices).text)
    assert choices[ratings.index(max(ratings))] == "878"


def test_text_that_spells_a_control_token_stays_text(chat, table):
    plain = chat.invoke(about(table, "Hello"), max_tokens=1).usage_metadata["input_tokens"]
    spelt = chat.invoke(about(table, "<image>"), max_tokens=1).usage_metadata["input_tokens"]
    assert spelt > plain + 1


def test_an_overlong_request_is_refused(chat):
    with pytest.raises(errors.ContextOverflowError):
        chat.invoke("word " * 20_000)


async def test_a_cancelled_call_frees_the_model(chat, table):
    endless = chat.ainvoke(about(table, "Write a very long story."), max_tokens=4000)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(endless, 0.5)
    assert "878" in (await asyncio.wait_for(chat.ainvoke(about(table, BRIEFLY)), 120)).text


def test_a_loop_is_noticed():
    assert is_looping([9] + [1, 2, 3] * 80)
    assert not is_looping(list(range(300)))


@pytest.mark.parametrize(("strategy", "calls"), [("direct", 1), ("cot", 1), ("rot", 1), ("gls", 3)])
def test_each_strategy_runs(small_model, table, strategy, calls):
    source = Image.open(table)
    source.thumbnail((512, 512))
    answer = TableReasoner(small_model, strategy).invoke({"source": source, "question": QUESTION})
    assert answer.usage.calls == calls and len(answer.answer) == 1
    assert strategy != "direct" or answer.answer == ["878"]


def test_a_label_is_always_one_of_the_labels(small_model, table):
    request = {"source": table, "question": "Harbour has 148 orders.", "labels": ["sí", "no"]}
    assert TableReasoner(small_model).invoke(request).answer in (["sí"], ["no"])
