"""The embedded model as a LangChain chat model. torch is imported at the first call."""

import asyncio
import json
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from threading import Event
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.output_parsers import JsonOutputParser, PydanticOutputParser
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from pydantic import BaseModel

from tablereason.errors import InputError, MissingExtraError

# One thread does all the work: a model cannot serve two calls at once, and waiting callers then
# use up no threads of their own.
WORKER = ThreadPoolExecutor(1, thread_name_prefix="tablereason-model")


class ChatLocal(BaseChatModel):
    """Any transformers image-text model, decoded greedily.

    A call takes `json_schema`, which the reply then follows, or `choices`, a list of replies to
    score; the result of that is a JSON list of their log-probabilities. A model trained with DiVA
    also takes `table_text`, the pictured tables in Markdown.
    """

    model: str
    """A hub id or a folder."""
    max_tokens: int = 1024

    def model_post_init(self, context: Any) -> None:
        if not all(map(find_spec, ("torch", "transformers", "llguidance"))):
            raise MissingExtraError.of("The embedded model", "local")
        super().model_post_init(context)

    @property
    def _llm_type(self) -> str:
        return "tablereason-local"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return {"model": self.model, "max_tokens": self.max_tokens}

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        abandoned = Event()
        try:
            return WORKER.submit(self._reply, messages, stop, abandoned, **kwargs).result()
        finally:
            abandoned.set()

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        abandoned = Event()
        try:
            work = WORKER.submit(self._reply, messages, stop, abandoned, **kwargs)
            return await asyncio.wrap_future(work)
        finally:
            abandoned.set()

    def with_structured_output(
        self, schema: dict[str, Any] | type, *, include_raw: bool = False, **kwargs: Any
    ) -> Runnable[Any, Any]:
        if include_raw:
            raise NotImplementedError("For the raw reply, use `.bind(json_schema=...)`.")
        if isinstance(schema, type) and issubclass(schema, BaseModel):
            parser: Runnable[Any, Any] = PydanticOutputParser(pydantic_object=schema)
            return self.bind(json_schema=schema.model_json_schema()) | parser
        return self.bind(json_schema=schema) | JsonOutputParser()

    def _reply(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None,
        abandoned: Event,
        json_schema: dict[str, Any] | None = None,
        max_tokens: int | None = None,
        choices: list[str] | None = None,
        table_text: str = "",
    ) -> ChatResult:
        from tablereason.models.local.decoding import Decoded, decode, score
        from tablereason.models.local.engine import load_engine

        engine = load_engine(self.model)
        sequence = engine.start(*_conversation(messages), table_text)
        input_tokens = sequence.length
        if choices:
            decoded = Decoded(json.dumps(score(sequence, choices)), 1, "stop")
        else:
            limit = max_tokens or self.max_tokens
            decoded = decode(sequence, json_schema, limit, stop or [], abandoned)
        message = AIMessage(
            decoded.text,
            response_metadata={"finish_reason": decoded.finish_reason, "model_name": self.model},
            usage_metadata={
                "input_tokens": input_tokens,
                "output_tokens": decoded.n_tokens,
                "total_tokens": input_tokens + decoded.n_tokens,
                "input_token_details": {"cache_read": sequence.reused},
            },
        )
        return ChatResult(generations=[ChatGeneration(message=message)])


def _conversation(messages: list[BaseMessage]) -> tuple[list[dict[str, Any]], list[bytes]]:
    """The turns as chat templates take them, and the images' bytes."""
    turns, images = [], []
    for turn in convert_to_openai_messages(messages, text_format="block"):
        parts = []
        for part in turn["content"]:
            if part["type"] != "image_url":
                parts.append({"type": "text", "text": part["text"]})
            elif (url := part["image_url"]["url"]).startswith("data:"):
                parts.append({"type": "image"})
                images.append(b64decode(url.partition(",")[2]))
            else:
                raise InputError("The embedded model fetches no URLs. Pass the image as base64.")
        turns.append({"role": turn["role"], "content": parts or [{"type": "text", "text": ""}]})
    return turns, images
