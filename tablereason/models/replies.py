"""Reply models, their schemas, and the way from a model's text to a validated reply."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeVar, get_origin

import json_repair
from langchain_core.messages import BaseMessage
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from tablereason.errors import CutOffError, RefusedError, UnparseableError
from tablereason.models.endpoint import Schema
from tablereason.question import describe_invalid

_FINISH_KEYS = ("finish_reason", "stop_reason", "done_reason", "normalized_finish_reason")
_CUT_OFF = {"length", "max_tokens", "model_context_window_exceeded", "abort"}
_REFUSED = {"content_filter", "refusal", "safety", "prohibited_content", "recitation", "blocklist"}
_SMALL_ONLY = "x-small-model"


class Reply(BaseModel):
    """A stage's reply. Put reasoning first: keys are written in the order of the fields."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _forgive_list_brackets(cls, data: Any) -> Any:
        """Where no schema is enforced, models mix up `"a"` and `["a"]`."""
        if not isinstance(data, dict):
            return data
        data = dict(data)
        for name in cls.model_fields.keys() & data.keys():
            wants_list, value = get_origin(cls.model_fields[name].annotation) is list, data[name]
            if wants_list and not isinstance(value, list):
                data[name] = [] if value in (None, "") else [value]
            elif not wants_list and isinstance(value, list) and len(value) == 1:
                data[name] = value[0]
        return data


ReplyT = TypeVar("ReplyT", bound=Reply)


def brief(description: str, **bounds: Any) -> Any:
    """A field whose schema has these bounds for small models, which otherwise run on and on."""
    return Field(description=description, json_schema_extra={_SMALL_ONLY: bounds})


@lru_cache(maxsize=256)
def schema_of(reply_type: type[Reply], small: bool) -> Schema:
    """The flat, strict schema that every provider takes."""
    full = reply_type.model_json_schema()

    def strict(node: Schema) -> Schema:
        if "$ref" in node:
            return strict(full["$defs"][node["$ref"].rpartition("/")[2]])
        kept: Schema = {key: node[key] for key in ("type", "enum", "description") if key in node}
        bounds = node.get(_SMALL_ONLY, {}) if small else {}
        if "items" in node and "type" not in bounds:
            kept["items"] = strict(node["items"])
        if "properties" in node:
            fields = {name: strict(field) for name, field in node["properties"].items()}
            kept |= {"properties": fields, "required": [*fields], "additionalProperties": False}
        return kept | bounds

    return {"title": full["title"], **strict(full)}


def finished_text(message: BaseMessage, model_name: str) -> str:
    """The reply without its thinking, provided that the model brought it to an end."""
    metadata = message.response_metadata
    endings = {str(metadata.get(key)).lower() for key in _FINISH_KEYS}
    is_blocked = (metadata.get("prompt_feedback") or {}).get("block_reason")
    if endings & _REFUSED or is_blocked or message.additional_kwargs.get("refusal"):
        raise RefusedError(
            f"{model_name} or its content filter refused. Reword the question or use another model."
        )
    text = str(message.text).strip()
    # Some chat templates open the thinking themselves, so that only its end is in the reply.
    if not text.startswith("{"):
        text = text.split("</think>", 1)[-1].strip()
    if endings & _CUT_OFF or ("<think>" in text and not text.startswith("{")):
        raise CutOffError(
            f"The reply of {model_name} was cut off before its end. "
            "Raise the output limit (--max-tokens) or use a stronger model."
        )
    return text


def parse_reply(text: str, reply_type: type[ReplyT]) -> ReplyT:
    problem = "it holds no complete JSON object"
    for candidate in _json_objects(text):
        try:
            return reply_type.model_validate(candidate)
        except ValidationError as error:
            problem = describe_invalid(error)
    raise unparseable(problem)


def unparseable(problem: str) -> UnparseableError:
    error = UnparseableError(
        f"The model's reply is not in the form asked for ({problem}). "
        "Use a stronger model, or a server that enforces JSON schemas."
    )
    error.problem = problem
    return error


def _json_objects(text: str) -> Iterator[Any]:
    """The objects in the text, last first, since a draft comes before the result."""
    # Numbers are kept as written: 1.50 must not become 1.5.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
    found, position = [], 0
    for opening in re.finditer(r"\{\s*[\"'\w]", text):
        if opening.start() < position:
            continue
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position = _closing_brace(text, opening.start())
            if not position:  # repair would invent the end of a reply that was cut off
                return
            value = json_repair.loads(text[opening.start() : position])
        found.append(value)
    yield from reversed(found)


def _closing_brace(text: str, start: int) -> int:
    """The position after the brace that closes the one at `start`, or 0."""
    depth = 0
    for brace in re.compile("[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.end()
    return 0
