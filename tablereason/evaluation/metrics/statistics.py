"""From the items' tallies to a figure, its confidence interval and a paired test."""

import math
from collections.abc import Sequence

import numpy as np

from tablereason.evaluation.metrics.similarity import bleu_of

Tally = tuple[float, ...]
"""Earned and possible, summed over items before dividing. BLEU has its n-gram counts instead."""

Grade = dict[str, Tally]
"""One item's tallies by metric. The first says how right the item is."""

_Z_95 = 1.959964
_RESAMPLES = 2000


def point(earned: float) -> Tally:
    return float(earned), 1


def f1_tally(correct: int, predicted: int, gold: int) -> Tally:
    return 2 * correct, predicted + gold


def value_of(metric: str, total: np.ndarray | Tally) -> float:
    if metric == "bleu":
        return bleu_of(np.asarray(total))
    return float(total[0] / total[1]) if total[1] else 0.0


def estimate(metric: str, tallies: Sequence[Tally]) -> tuple[float, float, float]:
    """The value and its 95% interval: Wilson's for right or wrong, else a bootstrap over items."""
    counts, n = np.array(tallies, dtype=float), len(tallies)
    value = value_of(metric, counts.sum(axis=0))
    if not _is_binary(tallies):
        random = np.random.default_rng(0)
        draws = (np.bincount(random.integers(n, size=n), minlength=n) for _ in range(_RESAMPLES))
        low, high = np.percentile([value_of(metric, draw @ counts) for draw in draws], [2.5, 97.5])
        if not math.isclose(low, high):  # of equal items a bootstrap would claim certainty
            return value, float(low), float(high)
    return value, *_wilson_interval(min(value, 1), n)


def _wilson_interval(share: float, n: int) -> tuple[float, float]:
    z2 = _Z_95**2
    centre = share + z2 / (2 * n)
    margin = _Z_95 * math.sqrt(share * (1 - share) / n + z2 / (4 * n * n))
    return max(0, (centre - margin) / (1 + z2 / n)), min(1, (centre + margin) / (1 + z2 / n))


def paired_p_value(metric: str, first: Sequence[Tally], second: Sequence[Tally]) -> float:
    """Two-sided. McNemar's exact test for right or wrong, else a paired permutation test."""
    left, right = np.array(first, dtype=float), np.array(second, dtype=float)
    changes = (right - left)[(left != right).any(axis=1)]
    if _is_binary(first) and _is_binary(second):
        return _sign_test(int((changes[:, 0] > 0).sum()), len(changes))
    left_total, right_total = left.sum(axis=0), right.sum(axis=0)

    def gap(swapped: np.ndarray) -> float:
        moved = swapped @ changes
        return abs(value_of(metric, left_total + moved) - value_of(metric, right_total - moved))

    random, observed = np.random.default_rng(0), gap(np.zeros(len(changes))) - 1e-12
    as_large = sum(
        gap(random.integers(2, size=len(changes))) >= observed for _ in range(_RESAMPLES)
    )
    return (as_large + 1) / (_RESAMPLES + 1)


def _sign_test(wins: int, trials: int) -> float:
    tail, ways = 0, 1
    for count in range(min(wins, trials - wins) + 1):
        tail += ways
        ways = ways * (trials - count) // (count + 1)
    return min(1.0, 2 * tail / 2**trials)


def _is_binary(tallies: Sequence[Tally]) -> bool:
    return set(tallies) <= {(0, 1), (1, 1)}
