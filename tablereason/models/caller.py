"""The one place that calls a model: retries, schemas, repair, the reply cache and usage."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any, TypeVar

import tenacity
from langchain_core.messages import BaseMessage, HumanMessage

from tablereason import waiting
from tablereason.answer import Usage
from tablereason.cache import open_cache
from tablereason.errors import CutOffError, RateLimitError, TransientError, UnparseableError
from tablereason.models.endpoint import Endpoint, Schema
from tablereason.models.faults import typed_errors
from tablereason.models.images import EncodedImage
from tablereason.models.prompts import Prompts
from tablereason.models.replies import ReplyT, finished_text, parse_reply, schema_of

T = TypeVar("T")
Parts = Sequence[EncodedImage | str]
"""One user message, images first."""

MAX_ATTEMPTS = 5
MAX_RATE_LIMITED_ATTEMPTS = 10
MAX_WAIT_SECONDS = 120
BACKOFF = tenacity.wait_random_exponential(multiplier=0.5, min=0.1, max=30)


@dataclass
class Meter:
    spent: Usage = field(default_factory=Usage)
    saved: Usage = field(default_factory=Usage)


@dataclass
class Caller:
    endpoint: Endpoint
    prompts: Prompts = field(default_factory=Prompts)
    cache: bool = True
    max_tokens: int | None = None
    """Replaces every stage's own output limit."""
    _paused_until: float = 0.0

    async def structured(
        self, parts: Parts, reply_type: type[ReplyT], max_tokens: int, meter: Meter
    ) -> ReplyT:
        schema = schema_of(reply_type, self.endpoint.is_small)
        # Not every server enforces the schema, so the prompt describes it too.
        parts = [*parts, "\n" + self.prompts.render("reply_format", schema=schema)]
        return await self.text(
            parts, lambda text: parse_reply(text, reply_type), max_tokens, meter, schema
        )

    async def text(
        self,
        parts: Parts,
        parse: Callable[[str], T],
        max_tokens: int,
        meter: Meter,
        schema: Schema | None = None,
        **extra: Any,
    ) -> T:
        """The parsed reply. One that is cut off, or that `parse` rejects, gets one repair."""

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
                cut_off = isinstance(error, CutOffError)
                repair = self.prompts.render("repair", cut_off=cut_off, problem=error.problem)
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
        images = [part for part in parts if isinstance(part, EncodedImage)]
        text = "\n".join(part for part in parts if isinstance(part, str))
        if images and not any(image.ends_prefix for image in images):
            images[-1] = replace(images[-1], ends_prefix=True)
        return [*map(self.endpoint.image_part, images), self.endpoint.text_part(text)]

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
