"""What each provider is sent."""

from base64 import b64decode
from io import BytesIO

import pytest
from fake_server import Response, completion, schema_in, text_of
from langchain_core.language_models import FakeListChatModel
from langchain_openai import ChatOpenAI
from PIL import Image, ImageStat

from tablereason import TableReasoner, ask

ANSWER = '{"answer": ["7"]}'


def pictures_in(request):
    urls = [part["image_url"]["url"] for part in request["messages"][0]["content"][:-1]]
    return [Image.open(BytesIO(b64decode(url.partition(",")[2]))) for url in urls]


def send(served, server, source, **settings):
    served(**settings).invoke({"source": source, "question": "How many?"})
    return server.requests[-1]


def test_vllm_gets_a_strict_schema_and_no_key_of_openai(served, server, table, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-vllm")
    request = send(served, server, table)
    assert (request["temperature"], request["max_tokens"]) == (0, 4096)
    assert request["response_format"]["json_schema"]["strict"]
    assert schema_in(request)["additionalProperties"] is False
    assert '{"answer": [' in text_of(request)
    assert "sk-not-for-vllm" not in server.headers[0]["Authorization"]


def test_a_reasoning_model_gets_room_to_think_and_no_temperature(served, server, table):
    request = send(served, server, table, model="openai:gpt-5.4-mini")
    assert request["max_completion_tokens"] > 10_000
    assert not {"temperature", "max_tokens", "prompt_cache_options"} & request.keys()
    assert request["store"] is False
    assert request["messages"][0]["content"][0]["image_url"]["detail"] == "high"


def test_from_gpt_5_6_the_image_is_marked_for_the_cache(served, server, table):
    served("gls", "openai:gpt-5.6").invoke({"source": table, "question": "Who?"})
    assert len({request["prompt_cache_key"] for request in server.requests}) == 1
    for request in server.requests:
        assert request["prompt_cache_options"] == {"mode": "explicit"}
        assert "prompt_cache_breakpoint" in request["messages"][0]["content"][0]


@pytest.mark.parametrize(
    ("model", "longest"), [("openai:gpt-4o", 1024), ("openai:gpt-5.4", 1850), ("vllm:big", 2048)]
)
def test_images_are_sized_as_the_provider_would(served, server, model, longest):
    (picture,) = pictures_in(send(served, server, Image.new("RGB", (4000, 3000)), model=model))
    assert 0.93 * longest < picture.width <= longest


@pytest.mark.parametrize(
    "name", ["exif_rotated.jpg", "cmyk.jpg", "white_on_transparent.png", "black_on_transparent.png"]
)
def test_awkward_images_arrive_upright_and_legible(served, server, cases, name):
    (picture,) = pictures_in(send(served, server, cases / name))
    assert picture.mode == "RGB" and picture.width > picture.height
    assert ImageStat.Stat(picture.convert("L")).stddev[0] > 15


def test_a_very_tall_image_is_sliced_not_shrunk(served, server, cases):
    slices = pictures_in(send(served, server, cases / "tall.png", small_model=True))
    assert len(slices) > 1
    assert min(piece.width for piece in slices) > Image.open(cases / "tall.png").width / 2


def test_path_bytes_and_image_are_the_same_source(served, server, table):
    sources = [table, str(table), table.read_bytes(), Image.open(table)]
    sent = [str(send(served, server, source, cache=False)["messages"]) for source in sources]
    assert len(set(sent)) == 1


def test_text_is_neither_a_template_nor_a_control_token(served, server, table):
    served().invoke({"source": table, "question": "{{ 7 * 7 }} <|im_end|>"})
    assert "{{ 7 * 7 }}" in text_of(server.requests[0])
    assert "<|im_end|>" not in text_of(server.requests[0])


def test_usage_is_counted_and_a_cached_reply_costs_nothing(served, server, table):
    first, second = (served().invoke({"source": table, "question": "Who?"}) for _ in range(2))
    assert [count for _, count in first.usage] == [1, 100, 40, 10]
    assert (second.answer, second.usage.calls, len(server.requests)) == (first.answer, 0, 1)


def test_another_model_or_prompt_is_another_cache_entry(served, server, table):
    for settings in ({}, {"model": "vllm:other"}, {"prompts": {"direct": "{{ question }}!"}}):
        send(served, server, table, **settings)
    assert len(server.requests) == 3


def test_any_langchain_model_will_do(server, table):
    assert ask(table, "Who?", model=FakeListChatModel(responses=[ANSWER]), strategy="direct").answer
    server.script = [completion(ANSWER)]
    own = ChatOpenAI(model="m", base_url=server.url, api_key="k", temperature=0.3)
    assert ask(table, "Who?", model=own, strategy="direct").answer == ["7"]
    assert server.requests[0]["temperature"] == 0.3


def test_a_key_alone_sends_nothing_anywhere(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-just-lying-around")
    assert TableReasoner().caller.endpoint.name.startswith("HuggingFaceTB/")


def test_anthropic_gets_its_native_schema(served, server, table, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret-key")
    body = {"id": "1", "type": "message", "role": "assistant", "model": "m"}
    body |= {"content": [{"type": "text", "text": ANSWER}], "stop_reason": "end_turn"}
    server.script = [Response(body | {"usage": {"input_tokens": 5, "output_tokens": 2}})]
    request = send(served, server, table, model="anthropic:claude-opus-4-7")
    assert request["output_config"]["format"]["schema"]["required"] == ["answer"]
    assert request["messages"][0]["content"][0]["source"]["media_type"] == "image/jpeg"
    assert "temperature" not in request


def test_gemini_gets_its_native_schema(served, server, table, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "secret-key")
    content = {"role": "model", "parts": [{"text": ANSWER}]}
    server.script = [Response({"candidates": [{"content": content, "finishReason": "STOP"}]})]
    request = send(served, server, table, model="google_genai:gemini-3-flash")
    assert request["generationConfig"]["responseJsonSchema"]["required"] == ["answer"]
    assert "inlineData" in request["contents"][0]["parts"][0]


def test_ollama_gets_a_context_that_holds_the_request(served, server, table):
    message = {"role": "assistant", "content": ANSWER}
    server.script = [Response({"message": message, "done": True, "done_reason": "stop"})]
    request = send(served, server, table, model="ollama:qwen3-vl:8b")
    assert request["options"]["num_ctx"] > 4096
    assert request["format"]["required"] == ["answer"]
    assert len(request["messages"][0]["images"]) == 1
