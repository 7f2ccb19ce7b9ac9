"""The one place that calls a model: retries, schemas, repair, the reply cache and usage."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import takewhile
from typing import Any, Literal, TypeVar

import tenacity
from langchain_core.messages import BaseMessage, HumanMessage
from pydantic import create_model

from tablereason import waiting
from tablereason.answer import Usage
from tablereason.cache import open_cache
from tablereason.errors import CutOffError, RateLimitError, TransientError, UnparseableError
from tablereason.models.endpoint import Endpoint, Schema
from tablereason.models.faults import typed_errors
from tablereason.models.images import EncodedImage
from tablereason.models.prompts import Prompts
from tablereason.models.replies import Reply, ReplyT, finished_text, parse_reply, schema_of

T = TypeVar("T")
Parts = Sequence[EncodedImage | str]
"""One user message. Images are sent first; those listed first are shared with other calls."""

MAX_ATTEMPTS = 5
MAX_RATE_LIMITED_ATTEMPTS = 10
MAX_WAIT_SECONDS = 120
BACKOFF = tenacity.wait_random_exponential(multiplier=0.5, min=0.1, max=30)
_PICK_TOKENS, _SMALL_MODEL_TOKENS = 256, 768
_NOT_PICKED = -2.0  # the usual gap where a model does report log-probabilities


@dataclass
class Meter:
    spent: Usage = field(default_factory=Usage)
    saved: Usage = field(default_factory=Usage)

    @property
    def replies(self) -> int:
        return self.spent.calls + self.saved.calls


@dataclass
class Caller:
    endpoint: Endpoint
    prompts: Prompts = field(default_factory=Prompts)
    cache: bool = True
    max_tokens: int | None = None
    """Replaces every stage's own output limit."""
    _paused_until: float = 0.0

    async def structured(
        self,
        parts: Parts,
        reply_type: type[ReplyT],
        max_tokens: int,
        meter: Meter,
        may_repair: bool = True,
    ) -> ReplyT:
        schema = schema_of(reply_type, self.endpoint.is_small)
        if self.endpoint.is_small:  # a server may refuse a limit that its context cannot hold
            max_tokens = min(max_tokens, _SMALL_MODEL_TOKENS)
        if self.endpoint.needs_format_in_prompt:
            parts = [*parts, "\n" + self.prompts.render("reply_format", schema=schema)]
        return await self.text(
            parts, lambda text: parse_reply(text, reply_type), max_tokens, meter, schema, may_repair
        )

    async def rate(self, parts: Parts, choices: list[str], meter: Meter) -> list[float]:
        """Each choice's log-probability as the reply, as far as the model can tell it."""
        if self.endpoint.scores_choices:
            return await self.text(parts, json.loads, 1, meter, choices=choices)
        one_of: Any = Literal[tuple(choices)]
        reply_type = create_model("Pick", __base__=Reply, answer=one_of)
        picked = await self.structured(parts, reply_type, _PICK_TOKENS, meter)
        return [0.0 if c == picked.model_dump()["answer"] else _NOT_PICKED for c in choices]

    async def text(
        self,
        parts: Parts,
        parse: Callable[[str], T],
        max_tokens: int,
        meter: Meter,
        schema: Schema | None = None,
        may_repair: bool = True,
        **extra: Any,
    ) -> T:
        """The parsed reply. One that is cut off, or that `parse` rejects, gets one repair."""
        if texts := [p.table_text for p in parts if isinstance(p, EncodedImage) and p.table_text]:
            extra["table_text"] = "\n\n".join(texts)

        def arguments(max_tokens: int) -> dict[str, Any]:
            return self.endpoint.arguments(schema, max_tokens, _prefix_id(parts)) | extra

        max_tokens = self.max_tokens or max_tokens
        key = self._key(parts, arguments(max_tokens))
        if key and (stored := await waiting.compute(open_cache("replies").get, key)):
            text, usage = json.loads(stored)
            meter.saved += Usage(**usage)
            return parse(text)
        own = Meter()
        try:
            try:
                text = await self._send(parts, arguments(max_tokens), own)
                parsed = parse(text)
            except (CutOffError, UnparseableError) as error:
                if not may_repair:
                    raise
                cut_off = isinstance(error, CutOffError)
                repair = self.prompts.render("repair", cut_off=cut_off, problem=error.problem)
                if schema and not cut_off and not self.endpoint.needs_format_in_prompt:
                    repair = f"{self.prompts.render('reply_format', schema=schema)}\n{repair}"
                room = max_tokens * 2 if cut_off and not self.max_tokens else max_tokens
                text = await self._send([*parts, "\n" + repair], arguments(room), own)
                parsed = parse(text)
        finally:
            meter.spent += own.spent
        if key:
            entry = json.dumps([text, own.spent.model_dump()])
            await waiting.compute(open_cache("replies").set, key, entry)
        return parsed

    def _key(self, parts: Parts, arguments: dict[str, Any]) -> str | None:
        if not (self.cache and self.endpoint.identity):
            return None
        content = [part if isinstance(part, str) else [part.digest] for part in parts]
        settings = {name: value for name, value in arguments.items() if name != "timeout"}
        request = json.dumps([self.endpoint.identity, content, settings])
        return sha256(request.encode()).hexdigest()

    async def _send(self, parts: Parts, arguments: dict[str, Any], meter: Meter) -> str:
        request = [HumanMessage(self._content(parts))]
        attempts = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=self._should_stop,
            wait=self._wait,
            sleep=waiting.sleep,
            reraise=True,
        )
        async for attempt in attempts:
            if (pause := self._paused_until - time.monotonic()) > 0:
                await waiting.sleep(pause)
            with attempt, typed_errors(self.endpoint.chat, self.endpoint.name):
                message = await waiting.invoke(self.endpoint.chat, request, **arguments)
        meter.spent += _usage(message)
        return finished_text(message, self.endpoint.name)

    def _content(self, parts: Parts) -> list[str | dict[str, Any]]:
        shared = len(list(takewhile(lambda part: isinstance(part, EncodedImage), parts)))
        images = [part for part in parts if isinstance(part, EncodedImage)]
        text = "\n".join(part for part in parts if isinstance(part, str))
        blocks = [self.endpoint.image_part(image, n == shared) for n, image in enumerate(images, 1)]
        return [*blocks, self.endpoint.text_part(text)]

    def _should_stop(self, state: tenacity.RetryCallState) -> bool:
        error = _error_of(state)
        limit = MAX_RATE_LIMITED_ATTEMPTS if isinstance(error, RateLimitError) else MAX_ATTEMPTS
        return (
            self.endpoint.retries_itself
            or state.attempt_number >= limit
            or (error.retry_after or 0) > MAX_WAIT_SECONDS
        )

    def _wait(self, state: tenacity.RetryCallState) -> float:
        error = _error_of(state)
        seconds = BACKOFF(state) if error.retry_after is None else error.retry_after
        if isinstance(error, RateLimitError) and seconds <= MAX_WAIT_SECONDS:
            # The limit is the account's, so the other calls hold back too.
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)
        return seconds


def _error_of(state: tenacity.RetryCallState) -> TransientError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, TransientError)
    return error


def _prefix_id(parts: Parts) -> str:
    return parts[0].digest if isinstance(parts[0], EncodedImage) else ""


def _usage(message: BaseMessage) -> Usage:
    counts = getattr(message, "usage_metadata", None) or {}
    details = counts.get("input_token_details", {})
    return Usage(
        calls=1,
        input_tokens=counts.get("input_tokens", 0),
        # The key can carry a service tier, as in "flex_cache_read".
        cached_tokens=sum(n or 0 for key, n in details.items() if key.endswith("cache_read")),
        output_tokens=counts.get("output_tokens", 0),
    )
