"""The model writes a page as LaTeX, once, however many questions wait for it."""

import json
from dataclasses import dataclass, field, replace
from hashlib import sha256
from threading import Lock

from cachetools import LRUCache

from tablereason import errors, waiting
from tablereason.answer import Usage
from tablereason.cache import open_cache
from tablereason.errors import ContextOverflowError, ModelError, ReplyError
from tablereason.models import Caller
from tablereason.strategies.latex_checks import parse_page
from tablereason.strategies.stage import Stage

_PAGES_IN_MEMORY = 2000
_POLL_SECONDS = 0.02
_FAILURE_SECONDS = 24 * 3600  # a server's model may do better another day
_MAX_TOKENS = 8000  # doubled for the repair, it is still within what servers allow
FAILURES = (ReplyError, ContextOverflowError)


@dataclass
class _Page:
    caller: Caller
    """Held so that no other caller gets its `id`."""
    lock: Lock = field(default_factory=Lock)
    latex: str | None = None
    failure: list[str] | None = None
    """The error's class and message."""
    cost: Usage = field(default_factory=Usage)


_pages: LRUCache[str, _Page] = LRUCache(_PAGES_IN_MEMORY)
_pages_lock = Lock()


async def write_page(stage: Stage, number: int) -> str:
    """The page's LaTeX. A failure is remembered as well, since it costs more than a success."""
    caller = stage.caller
    text = await waiting.compute(stage.document.text, number)
    prompt = caller.prompts.render("latex_page", page=number, text=text)
    identity = caller.endpoint.identity if caller.cache else None
    request = [identity or id(caller), caller.max_tokens, stage.document.digest, number, prompt]
    key = "latex " + sha256(json.dumps(request).encode()).hexdigest()
    with _pages_lock:
        page = _pages.setdefault(key, _Page(caller))
    # Waiting in a thread could use up the threads that the writer itself needs.
    while not page.lock.acquire(blocking=False):
        await waiting.sleep(_POLL_SECONDS)
    try:
        if page.latex is not None:
            stage.meter.saved += page.cost
        elif not page.failure:
            await _write(page, replace(stage, pages=[number]), prompt, text, identity and key)
    finally:
        page.lock.release()
    if page.failure:
        raise _error(*page.failure)
    return page.latex or ""


async def _write(page: _Page, stage: Stage, prompt: str, text: str, disk_key: str | None) -> None:
    """Only failures are put on disk here; the reply cache keeps the rest."""
    if disk_key and (failure := await waiting.compute(open_cache("replies").get, disk_key)):
        page.failure = json.loads(failure)
        return
    # Prose takes a token for every four characters; a digit can take two, with its markup.
    least = 200 + len(text) // 3 + 2 * sum(map(str.isdigit, text))
    room = least if stage.caller.endpoint.is_small else 2000 + len(text)
    try:
        page.latex = await stage.caller.text(
            [*await stage.images(), prompt],
            lambda reply: parse_page(reply, text),
            min(room, _MAX_TOKENS),
            stage.meter,
            may_repair=not stage.caller.endpoint.is_small,  # it would only fail again, slowly
        )
        page.cost = stage.meter.spent + stage.meter.saved
    except FAILURES as error:
        page.failure = [type(error).__name__, str(error)]
        if disk_key:
            entry = json.dumps(page.failure)
            await waiting.compute(open_cache("replies").set, disk_key, entry, _FAILURE_SECONDS)


def _error(kind: str, message: str) -> ModelError:
    """A new one each time, since every question attaches its own steps to it."""
    return getattr(errors, kind)(message)
