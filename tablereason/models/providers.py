"""The quirks of Anthropic, Gemini, Ollama and the embedded model."""

from pathlib import Path
from typing import Any

from tablereason.models.endpoint import REASONING_TOKENS, Endpoint, Schema, response_format
from tablereason.models.images import ImageLimits
from tablereason.models.local.trained import read_recipe

# Ollama's own default can be 4,096, and it cuts longer input without an error.
OLLAMA_CONTEXT_TOKENS = 32_768


class AnthropicEndpoint(Endpoint):
    @property
    def image_limits(self) -> ImageLimits:
        return ImageLimits(long_edge=1568)

    def arguments(self, schema: Schema | None, max_tokens: int, prefix_id: str) -> dict[str, Any]:
        arguments: dict[str, Any] = {
            "max_tokens": max_tokens + REASONING_TOKENS,
            "timeout": self.timeout,
        }
        if schema:
            arguments["response_format"] = response_format(schema)
        return arguments


class GeminiEndpoint(Endpoint):
    @property
    def image_limits(self) -> ImageLimits:
        # Each image gets a fixed token budget: slices add detail, and more pixels do not.
        return ImageLimits(long_edge=1536)

    @property
    def retries_itself(self) -> bool:
        return False  # `arguments` turns them off

    def arguments(self, schema: Schema | None, max_tokens: int, prefix_id: str) -> dict[str, Any]:
        arguments: dict[str, Any] = {
            "max_output_tokens": max_tokens + REASONING_TOKENS,
            "timeout": self.timeout,
            "max_retries": 1,  # Google counts attempts, and takes 0 to mean its default
        }
        if schema:
            arguments |= {"response_mime_type": "application/json", "response_json_schema": schema}
        return arguments


class OllamaEndpoint(Endpoint):
    def arguments(self, schema: Schema | None, max_tokens: int, prefix_id: str) -> dict[str, Any]:
        # `options` replaces the object's own settings, so they are carried over.
        own = self.chat.model_dump(include=_OLLAMA_OPTIONS, exclude_none=True)
        options = {"temperature": 0, "num_ctx": OLLAMA_CONTEXT_TOKENS, "num_predict": max_tokens}
        return {"format": schema, "options": options | own}


_OLLAMA_OPTIONS = {
    *("mirostat", "mirostat_eta", "mirostat_tau", "num_ctx", "num_gpu", "num_thread"),
    *("num_predict", "repeat_last_n", "repeat_penalty", "temperature", "seed", "stop"),
    *("tfs_z", "top_k", "top_p"),
}


class LocalEndpoint(Endpoint):
    scores_choices = takes_schemas = True

    @property
    def image_limits(self) -> ImageLimits:
        trained_on = read_recipe(Path(self.name)).get("image_size")
        # Twice the edge takes a small model over twice as long, for hardly any more right answers.
        return ImageLimits(long_edge=trained_on or (1024 if self.is_small else 2048))

    @property
    def reads_table_text(self) -> bool:
        return read_recipe(Path(self.name)).get("reads_table_text", False)

    def arguments(self, schema: Schema | None, max_tokens: int, prefix_id: str) -> dict[str, Any]:
        return {"json_schema": schema, "max_tokens": max_tokens}
