"""Whatever a provider raises, to one of our errors, with keys taken out."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from langchain_core import exceptions as langchain
from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from tablereason import errors

_NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_exceeded|credit balance is"
)
# vLLM, llama.cpp and Ollama have no code for this, only words.
_OVERFLOW = re.compile(
    r"maximum context length|maximum model length|context_length_exceeded|At most \d+ image"
    r"|exceeds the (available )?context"
)
_STATUS_OF_KIND = {
    langchain.ModelAuthenticationError: 401,
    langchain.ModelPermissionDeniedError: 403,
    langchain.ModelNotFoundError: 404,
    langchain.ModelRateLimitError: 429,
}
_SHORTEST_KEY = 8
_LONGEST_DETAIL = 300


@contextmanager
def typed_errors(chat: BaseChatModel, name: str) -> Iterator[None]:
    try:
        yield
    except errors.TableReasonError:
        raise
    except Exception as error:
        typed = _translate(error, name, _detail(error, chat))
        if isinstance(typed, errors.TransientError):
            typed.retry_after = _retry_after(error)
        raise typed from None  # the original may hold the key


def _translate(error: Exception, name: str, detail: str) -> errors.TableReasonError:
    status, words = _status(error), f"{error} {getattr(error, 'body', '')}"
    if status == 402 or _NO_CREDIT.search(words):
        return errors.QuotaError(f"The quota for {name} is spent ({detail}). Add credit.")
    if status in (401, 403) or "API_KEY_INVALID" in words:
        return errors.AuthenticationError(
            f"The server refused the API key for {name} ({detail}). Check the key and its rights."
        )
    if status == 404:
        return errors.UnknownModelError(
            f"The server does not know {name} ({detail}). Check the name and the base URL."
        )
    if (
        isinstance(error, langchain.ContextOverflowError)
        or status == 413
        or _OVERFLOW.search(words)
    ):
        return errors.ContextOverflowError(
            f"The request does not fit {name} ({detail}). Crop the source or use a longer context."
        )
    if isinstance(error, langchain.ModelRefusalError) or "content_filter" in words:
        return errors.RefusedError(f"{name} refused ({detail}). Reword it or use another model.")
    if status == 429:
        return errors.RateLimitError(f"{name} is rate-limited ({detail}). Lower the concurrency.")
    if status in (408, 409) or status >= 500 or (not status and _is_connection_fault(error)):
        return errors.ServerError(
            f"The server of {name} is down or too slow ({detail}). "
            "Check that it is running at the base URL, or raise the timeout."
        )
    return errors.ModelError(f"The call to {name} failed ({detail}). Check the model's settings.")


def _error_body(error: Exception) -> Mapping[str, Any]:
    """The server's error object. One that came with HTTP 200 is a ValueError's argument."""
    body = getattr(error, "body", None) or (error.args[0] if error.args else None)
    body = body.get("error", body) if isinstance(body, Mapping) else None
    return body if isinstance(body, Mapping) else {}


def _status(error: Exception) -> int:
    body = _error_body(error)
    candidates = [
        getattr(error, "status_code", None),
        body.get("code"),
        *(status for kind, status in _STATUS_OF_KIND.items() if isinstance(error, kind)),
        500 if body and isinstance(error, ValueError) else None,
    ]
    return next((status for status in candidates if isinstance(status, int)), 0)


def _is_connection_fault(error: Exception) -> bool:
    ancestors = {ancestor.__name__ for ancestor in type(error).__mro__}
    return (
        bool(ancestors & {"ConnectionError", "TimeoutError", "TransportError"})
        or getattr(error, "is_retryable", False)
        # A pooled connection of an earlier `asyncio.run`; the next attempt opens a new one.
        or "Event loop is closed" in str(error)
    )


def _retry_after(error: Exception) -> float | None:
    headers = getattr(getattr(error, "response", None), "headers", {})
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(header, "")):
            return float(headers[header]) * unit
    return None


def _detail(error: Exception, chat: BaseChatModel) -> str:
    detail = str(_error_body(error).get("message") or error) or type(error).__name__
    keys = [value.get_secret_value() for _, value in chat if isinstance(value, SecretStr)]
    keys += [value for variable, value in os.environ.items() if variable.endswith("_API_KEY")]
    for key in keys:
        if len(key) >= _SHORTEST_KEY:
            detail = detail.replace(key, "***")
    detail = re.sub(r"\bsk-[\w*-]{4,}|(?<=://)[^/@\s]+(?=@)", "***", detail)
    return " ".join(detail.split())[:_LONGEST_DETAIL].rstrip(".")
