"""What a run is asked to do, apart from which items."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from tablereason.defaults import DEFAULT_TIMEOUT
from tablereason.evaluation.benchmarks import Benchmark
from tablereason.evaluation.plan import digest
from tablereason.models import connect
from tablereason.models.providers import LocalEndpoint
from tablereason.reasoner import TableReasoner

SERVER_CONCURRENCY = 8


@dataclass
class Setup:
    """Plain data, so that it can travel to another machine."""

    benchmark: Benchmark
    arguments: dict[str, Any]
    """Those of TableReasoner."""
    gold_pages: bool = False

    def reasoner(self, needs_key: bool = True) -> TableReasoner:
        arguments = dict(self.arguments)
        endpoint = connect(
            arguments.pop("model", None),
            base_url=arguments.pop("base_url", None),
            timeout=arguments.get("timeout", DEFAULT_TIMEOUT),
            small=arguments.pop("small_model", None),
            needs_key=needs_key,
        )
        return TableReasoner(endpoint, **arguments)

    def settings(self, reasoner: TableReasoner) -> dict[str, Any]:
        """All that changes an answer, except the prompts: each row names those that it needed.

        The server's address is left out, since it may change and may hold a password.
        """
        caller, endpoint = reasoner.caller, reasoner.caller.endpoint
        strategy = import_module(f"tablereason.strategies.{reasoner.strategy}")
        options = strategy.Options(**self.arguments.get("options") or {})
        return {
            "benchmark": self.benchmark.name,
            "model": endpoint.name,
            "weights": digest(endpoint.identity) if is_embedded(reasoner) else None,
            "small_model": endpoint.is_small,
            "strategy": reasoner.strategy,
            "options": options.model_dump(mode="json"),
            "max_tokens": caller.max_tokens,
            "top_pages": reasoner.top_pages,
            "ocr": self.arguments.get("ocr", "rapidocr"),
            "encoding": self.arguments.get("encoding"),
            "gold_pages": self.gold_pages,
        }


def is_embedded(reasoner: TableReasoner) -> bool:
    return isinstance(reasoner.caller.endpoint, LocalEndpoint)


def default_concurrency(reasoner: TableReasoner) -> int:
    """The embedded model answers one call at a time, and keeps few images' prefixes."""
    return 1 if is_embedded(reasoner) else SERVER_CONCURRENCY


def prompt_digests(reasoner: TableReasoner) -> dict[str, str]:
    return {name: digest(text) for name, text in reasoner.caller.prompts.templates.items()}
