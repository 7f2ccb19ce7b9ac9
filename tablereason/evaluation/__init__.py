"""Running, scoring and comparing whole benchmarks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tablereason.evaluation.comparison import compare as compare
    from tablereason.evaluation.dry_run import estimate as estimate
    from tablereason.evaluation.judging import judge as judge
    from tablereason.evaluation.metrics.matching import answers_match as answers_match
    from tablereason.evaluation.runner import run as run
    from tablereason.evaluation.scoring import score as score

# Imported on first use, since scoring needs none of the libraries that running does.
_MODULE_OF = {
    "answers_match": "metrics.matching",
    "compare": "comparison",
    "estimate": "dry_run",
    "judge": "judging",
    "run": "runner",
    "score": "scoring",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
