"""How alike two tables or two texts are."""

import re
from functools import cache
from typing import Any

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein
from rapidfuzz.process import cdist

from tablereason.tables import Cell, Table
from tablereason.tables.layout import cells_by_row

Row = list[Cell]


def teds(predicted: Table, gold: Table) -> float:
    """PubTabNet's tree-edit-distance similarity, on trees of rows and their cells."""
    left, right = cells_by_row(predicted), cells_by_row(gold)
    nodes = max(len(table.cells) + table.n_rows for table in (predicted, gold))
    return max(0.0, 1 - _tree_distance(left, right) / nodes)


def _tree_distance(left: list[Row], right: list[Row]) -> float:
    """Zhang and Shasha's algorithm for two levels, with the right tree's nodes as one vector.

    Nodes are in post-order, each row after its cells. General libraries take seconds a table.
    """
    cells = [cell for row in right for cell in row]
    widths = np.array([len(row) for row in right])
    sizes = np.concatenate([[1] * width + [width + 1] for width in widths])
    is_row = np.concatenate([[False] * width + [True] for width in widths])
    subtree_starts = np.arange(1, len(sizes) + 1) - sizes
    distances = np.arange(len(sizes) + 1.0)
    for row in left:
        before_row, renames = distances, _rename_costs(row, cells)
        for rename in renames:
            # Pairing a cell with a row is no cheaper than edits of the single nodes.
            costs = sizes.astype(float)
            costs[~is_row] = rename
            distances = _advance(distances, distances[subtree_starts] + costs)
        costs = np.full(len(sizes), len(row) + 1.0)
        costs[is_row] = _row_distances(renames, widths)
        distances = _advance(distances, before_row[subtree_starts] + costs)
    return float(distances[-1])


def _rename_costs(row: Row, cells: list[Cell]) -> np.ndarray:
    texts = [cell.text for cell in row], [cell.text for cell in cells]
    costs = cdist(*texts, scorer=Levenshtein.normalized_distance, dtype=np.float64)
    spans = np.array([(cell.row_span, cell.col_span) for cell in cells])
    for index, cell in enumerate(row):
        costs[index, (spans != (cell.row_span, cell.col_span)).any(axis=1)] = 1
    return costs


def _row_distances(renames: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """The edit distance from one row's cells to those of every row of the other table."""
    is_cell = np.arange(widths.max()) < widths[:, None]
    distances = np.tile(np.arange(widths.max() + 1.0), (len(widths), 1))
    for rename in renames:
        costs = np.ones(is_cell.shape)
        costs[is_cell] = rename
        distances = _advance(distances, distances[:, :-1] + costs)
    return distances[np.arange(len(widths)), widths]


def _advance(distances: np.ndarray, paired: np.ndarray) -> np.ndarray:
    """The next line of an edit-distance table: delete the node, pair it, or insert others."""
    best = distances + 1
    best[..., 1:] = np.minimum(best[..., 1:], paired)
    steps = np.arange(best.shape[-1])
    return np.minimum.accumulate(best - steps, axis=-1) + steps


def rouge_l(predicted: str, gold: str) -> float:
    """The F-measure of rouge-score without stemming, but for words of any script."""
    given, wanted = (re.findall(r"[^\W_]+", text.lower()) for text in (predicted, gold))
    return 2 * LCSseq.similarity(given, wanted) / max(1, len(given) + len(wanted))


def bleu_counts(predicted: str, gold: str) -> tuple[float, ...]:
    """One item's share of the counts from which corpus BLEU follows."""
    score = _bleu().corpus_score([predicted], [[gold]])
    return (score.sys_len, score.ref_len, *score.counts, *score.totals)


def bleu_of(counts: np.ndarray) -> float:
    length, gold_length, *ngrams = map(int, counts)
    correct, total = ngrams[:4], ngrams[4:]
    return _bleu().compute_bleu(correct, total, length, gold_length, "exp").score / 100


@cache
def _bleu() -> Any:
    from sacrebleu.metrics import BLEU

    return BLEU()
