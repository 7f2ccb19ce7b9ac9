"""Every failure that tablereason reports, sorted by who must act.

A message is one line that names the cause and the remedy.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any


class TableReasonError(Exception):
    """The base of all our errors."""

    steps: Sequence[Any] = ()
    """The stages that ran before and up to the failure, with what they cost."""


class InputError(TableReasonError):
    """A file or question is missing, empty, damaged or not of a kind that we read."""


class LimitError(InputError):
    """The input is beyond a stated limit."""


class SetupError(TableReasonError):
    """A setting is wrong or something is not installed; every question would fail alike."""


class MissingExtraError(SetupError):
    """A feature needs one of the package's optional extras, or another package."""

    @classmethod
    def of(cls, feature: str, extra: str) -> "MissingExtraError":
        """Names the extra's own packages: the clone or wheel that we came from may be gone."""
        return cls(f"{feature} needs the '{extra}' extra. Run: {_install(*_packages_of(extra))}")

    @classmethod
    def of_packages(cls, feature: str, *packages: str) -> "MissingExtraError":
        return cls(f"{feature} needs a package. Run: {_install(*packages)}")


def _packages_of(extra: str) -> Iterator[str]:
    from importlib.metadata import requires

    for line in requires("tablereason") or []:
        requirement, _, condition = line.partition(";")
        if f'"{extra}"' in condition:
            included = re.fullmatch(r"tablereason\[(\w+)\]", requirement)
            yield from _packages_of(included[1]) if included else [requirement]


def _install(*packages: str) -> str:
    """For this very environment, which need not be the active one. uv makes them without pip."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    start = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return " ".join([start, *(f'"{package}"' for package in packages)])


class UnknownModelError(SetupError):
    """The model's name is malformed, or nobody serves it."""


class AuthenticationError(SetupError):
    """The API key is missing or was rejected."""


class QuotaError(SetupError):
    """The account has no credit left; waiting does not help."""


class ModelError(TableReasonError):
    """One call to the model failed."""


class TransientError(ModelError):
    """A failure that may pass; the calling layer retries it before giving up."""

    retry_after: float | None = None


class RateLimitError(TransientError):
    """The server asks for fewer requests."""


class ServerError(TransientError):
    """The server is down, failing or too slow."""


class ContextOverflowError(ModelError):
    """The request does not fit the model's context."""


class ReplyError(ModelError):
    """The model replied, but not with an answer."""

    problem = ""
    """What was wrong, in words for the model that gets to try again."""


class CutOffError(ReplyError):
    """The reply stopped at the output limit."""


class RefusedError(ReplyError):
    """The model or its content filter declined."""


class UnparseableError(ReplyError):
    """The reply does not have the form that was asked for."""
