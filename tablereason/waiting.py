"""Lets one coroutine serve both the sync and the async interface.

Logic is written once with `async def`, and waits only through this module. Under `run_blocking`
each wait blocks instead of suspending, so a sync caller needs no event loop.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextvars import ContextVar
from typing import Any, TypeVar

from langchain_core.runnables import Runnable

T = TypeVar("T")

_blocking = ContextVar("blocking", default=False)


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    token = _blocking.set(True)
    try:
        coroutine.send(None)
    except StopIteration as finished:
        return finished.value
    finally:
        _blocking.reset(token)
        coroutine.close()
    raise RuntimeError("The coroutine waited for something outside tablereason.waiting.")


async def compute(function: Callable[..., T], *args: Any) -> T:
    """Do slow work without holding up an event loop."""
    return function(*args) if _blocking.get() else await asyncio.to_thread(function, *args)


async def invoke(runnable: Runnable[Any, T], argument: Any, **kwargs: Any) -> T:
    if _blocking.get():
        return runnable.invoke(argument, **kwargs)
    return await runnable.ainvoke(argument, **kwargs)


async def sleep(seconds: float) -> None:
    if _blocking.get():
        time.sleep(seconds)
    else:
        await asyncio.sleep(seconds)
