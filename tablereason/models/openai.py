"""OpenAI's chat completions, and the servers that imitate them."""

import re
from dataclasses import dataclass
from typing import Any

from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI

from tablereason.models.endpoint import REASONING_TOKENS, Endpoint, Schema, response_format
from tablereason.models.faults import typed_errors
from tablereason.models.images import EncodedImage, ImageLimits

_PATCH_PIXELS = 32 * 32
_HIGH_DETAIL_PATCHES = 2_500
_CONTROL_TOKEN = re.compile(r"<(?=[|｜]|image>|(?:start|end)_of_\w+>|\w+_token\w*>)")


class DiscreetChatOpenAI(ChatOpenAI):
    """Raises our errors before callbacks see the server's, which may repeat the key."""

    def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
        with typed_errors(self, self.model_name):
            return super()._generate(*args, **kwargs)

    async def _agenerate(self, *args: Any, **kwargs: Any) -> ChatResult:
        with typed_errors(self, self.model_name):
            return await super()._agenerate(*args, **kwargs)


@dataclass
class CompatibleEndpoint(Endpoint):
    """vLLM, Ollama's /v1, OpenRouter and the like."""

    chat: ChatOpenAI
    takes_schemas = True

    @property
    def image_limits(self) -> ImageLimits:
        return ImageLimits(long_edge=1024 if self.is_small else 2048)

    def text_part(self, text: str) -> dict[str, Any]:
        # These servers would read "<|im_end|>" in a cell as the token itself.
        return super().text_part(_CONTROL_TOKEN.sub("<\u200b", text))

    def image_part(self, image: EncodedImage, ends_prefix: bool) -> dict[str, Any]:
        return {"type": "image_url", "image_url": {"url": image.data_url}}

    def arguments(self, schema: Schema | None, max_tokens: int, prefix_id: str) -> dict[str, Any]:
        body = self._body(max_tokens, prefix_id)
        if self.chat._use_responses_api({}):  # only ever a user's own object
            return {"response_format": response_format(schema)} if schema else {}
        if schema:
            # As a plain keyword it would make the SDK raise on text that we can repair.
            body["response_format"] = response_format(schema)
        return {
            "extra_body": body | dict(self.chat.extra_body or {}),
            "timeout": self.chat.request_timeout or self.timeout,
        }

    def _body(self, max_tokens: int, prefix_id: str) -> dict[str, Any]:
        # LangChain would rename `max_tokens` to a field that Ollama and OpenRouter do not read.
        body: dict[str, Any] = {"max_tokens": self.chat.max_tokens or max_tokens}
        if self.chat.temperature is None:
            body["temperature"] = 0
        if "openrouter.ai" in (self.chat.openai_api_base or ""):
            body["provider"] = {"require_parameters": True}
        return body


class OpenAIEndpoint(CompatibleEndpoint):
    """OpenAI's own models, wherever they are served."""

    @staticmethod
    def serves(model_name: str) -> bool:
        return bool(re.match(r"(ft:)?(gpt-\d|chatgpt|o\d)", model_name))

    @property
    def _version(self) -> tuple[int, int]:
        found = re.search(r"gpt-(\d+)(?:\.(\d+))?", self.chat.model_name)
        return (int(found[1]), int(found[2] or 0)) if found else (5, 0)  # o3 behaves like gpt-5

    @property
    def _has_explicit_cache(self) -> bool:
        """From 5.6 a shared image is reused only where the request marks it."""
        return self._version >= (5, 6)

    @property
    def image_limits(self) -> ImageLimits:
        if self._version < (5, 4):
            return ImageLimits(long_edge=2048, short_edge=768)
        return ImageLimits(long_edge=2048, pixels=_HIGH_DETAIL_PATCHES * _PATCH_PIXELS)

    def text_part(self, text: str) -> dict[str, Any]:
        return Endpoint.text_part(self, text)

    def image_part(self, image: EncodedImage, ends_prefix: bool) -> dict[str, Any]:
        part = {"type": "image_url", "image_url": {"url": image.data_url, "detail": "high"}}
        if self._has_explicit_cache and ends_prefix:
            part["prompt_cache_breakpoint"] = {"mode": "explicit"}
        return part

    def _body(self, max_tokens: int, prefix_id: str) -> dict[str, Any]:
        budget = max_tokens + (REASONING_TOKENS if self._version >= (5, 0) else 0)
        body: dict[str, Any] = {
            "max_completion_tokens": self.chat.max_tokens or budget,
            "store": bool(self.chat.store),
        }
        if self._has_explicit_cache and prefix_id:
            body |= {"prompt_cache_options": {"mode": "explicit"}, "prompt_cache_key": prefix_id}
        return body
