"""The items that some run got wrong, gathered for the comparison's HTML report."""

import os
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from tablereason.evaluation.comparison import AlignedRuns
from tablereason.evaluation.folder import replace_file
from tablereason.evaluation.metrics.statistics import value_of
from tablereason.evaluation.records import Record
from tablereason.evaluation.results import Outcome, verdict_key
from tablereason.evaluation.scoring import is_right
from tablereason.reports.comparison import render_comparison

MAX_ITEMS = 500


def write_report(
    runs: AlignedRuns, file: str | os.PathLike[str], max_items: int = MAX_ITEMS
) -> None:
    """Beyond `max_items` wrong items, each dataset gets an equal share."""
    groups = [
        [
            (name, outcomes)
            for name, outcomes in items
            if not all(is_right(o.grade[name]) for o in outcomes)
        ]
        for items in runs.items.values()
    ]
    in_turns = filter(None, (item for turn in zip_longest(*groups) for item in turn))
    chosen = {outcomes[0].key: (name, outcomes) for name, outcomes in islice(in_turns, max_items)}
    items: dict[str, dict[str, Any]] = {}
    for number, results in enumerate(runs.results):
        verdicts = results.verdicts()
        for row in results.folder.rows():
            if (key := row["item"]["key"]) in chosen:
                metric, outcomes = chosen[key]
                item = items.setdefault(key, {**row["item"], "gold": results.gold(row), "runs": []})
                verdict = verdicts.get(verdict_key(row), {}).get("reasoning")
                attempt = _attempt(row, metric, outcomes[number], results.manifest["settings"])
                item["runs"].append(attempt | {"judge": verdict})
    page = render_comparison(runs.comparison.model_dump(), [*items.values()], sum(map(len, groups)))
    replace_file(Path(file), [page.encode(errors="replace")])


def _attempt(row: Record, metric: str, outcome: Outcome, settings: Record) -> dict[str, Any]:
    tally = outcome.grade[metric]
    status = "error" if outcome.failed else "right" if is_right(tally) else "wrong"
    shown = {name: row[name] for name in ("prediction", "error", "pages", "steps", "notes")}
    return shown | {
        "status": status,
        "score": value_of(metric, tally),
        "cited": [[cell["table"] or 1, cell["row"], cell["col"]] for cell in row["evidence"]],
        "reads_grids": settings["strategy"] == "grounded" and bool(row["pages"]),
        "ocr": settings["ocr"],
        "encoding": settings["encoding"],
    }
