"""One LangGraph state machine per file. Each has an `Options` model and `build(options)`."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from tablereason.errors import SetupError

if TYPE_CHECKING:
    from tablereason.strategies.stage import Graph

STRATEGIES = ("grounded", "direct", "cot", "rot", "gls", "ocr", "latex")
DEFAULT_STRATEGY = "grounded"


def build_graph(strategy: str, options: Mapping[str, Any] | None = None) -> "Graph":
    from pydantic import ValidationError

    from tablereason.question import describe_invalid

    if strategy not in STRATEGIES:
        raise SetupError(f"Unknown strategy {strategy!r}. Use one of {', '.join(STRATEGIES)}.")
    module = import_module(f"{__name__}.{strategy}")
    try:
        return module.build(module.Options(**(options or {})))
    except ValidationError as error:
        known = ", ".join(module.Options.model_fields) or "none"
        raise SetupError(
            f"Bad option for {strategy} ({describe_invalid(error)}). Its options are: {known}."
        ) from None
