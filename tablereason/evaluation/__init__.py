"""Running, scoring and comparing whole benchmarks."""

from tablereason.evaluation.metrics.matching import answers_match

__all__ = ["answers_match"]
