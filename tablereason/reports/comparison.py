"""Runs side by side as one HTML file that loads nothing from anywhere."""

from base64 import b64encode
from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

import jinja2

from tablereason.errors import TableReasonError
from tablereason.reading import Document, open_document
from tablereason.reports.grids import grids_of

_PICTURE_EDGE = 1400
_PAGES_PER_ITEM = 4
_HEADINGS = "Dataset,Metric,Items,Any right,Run,Score,95% interval,p,Recovery,Errors,Calls"


def table_rows(comparison: Mapping[str, Any]) -> list[list[str]]:
    """The figures as text, headings first. Costs are per item."""
    rows = [[*_HEADINGS.split(","), "Tokens in", "Cached", "Tokens out", "Seconds"]]
    for name, dataset in comparison["datasets"].items():
        lead = [name, dataset["metric"], str(dataset["items"]), _percent(dataset["any_correct"])]
        for run in dataset["runs"]:
            score, p = run["score"], run["p_value"]
            rows.append(
                [
                    *lead,
                    run["run"],
                    _percent(score["value"]),
                    f"{_percent(score['low'])}-{_percent(score['high'])}",
                    "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}",
                    _percent(run["recovery"]),
                    str(run["errors"]),
                    f"{run['calls']:.1f}",
                    *(f"{run[f'{kind}_tokens']:,.0f}" for kind in ("input", "cached", "output")),
                    f"{run['seconds']:.2f}",
                ]
            )
            lead = [""] * len(lead)
    return rows


def render_comparison(
    comparison: Mapping[str, Any], items: list[dict[str, Any]], wrong: int
) -> str:
    """`items` are some of the `wrong` items, each with its source and every run's attempt."""
    sources = _Sources()
    items = sorted(items, key=lambda item: (str(item["source"]), item["key"]))
    for item in items:
        item["pictures"] = []
        try:
            sources.add_pictures(item)
            sources.add_grids(item)
        except TableReasonError as error:
            item["picture_error"] = str(error)
    items.sort(key=lambda item: item["dataset"])
    folder = Path(__file__).parent
    script, template = (
        (folder / f"comparison.{kind}").read_text(encoding="utf-8") for kind in ("js", "html")
    )
    return jinja2.Template(template, autoescape=True).render(
        rows=table_rows(comparison),
        comparison=comparison,
        data={"comparison": comparison, "items": items, "wrong": wrong} | sources.shown,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


class _Sources:
    """What the items show of their sources. Each picture and grid is kept once, under a key."""

    def __init__(self) -> None:
        self.shown: dict[str, dict[str, Any]] = {"pictures": {}, "grids": {}}
        self._open_last = lru_cache(maxsize=2)(open_document)

    def add_pictures(self, item: dict[str, Any]) -> None:
        """Of its evidence pages, and of those that the runs saw."""
        document, pictures = self._open(item, item["runs"][0]), self.shown["pictures"]
        seen = [page for run in item["runs"] for page in run["pages"]]
        pages = [p for p in (*item["evidence_pages"], *seen) if 1 <= p <= document.n_pages]
        for page in [*dict.fromkeys(pages or [1])][:_PAGES_PER_ITEM]:
            key = f"{document.digest[:16]}-{page}"
            pictures[key] = pictures.get(key) or _data_url(document.image(page))
            item["pictures"].append({"key": key, "page": page})

    def add_grids(self, item: dict[str, Any]) -> None:
        """They come from the cache of readings as a rule. A sheet's picture is its grid."""
        for run in item["runs"]:
            if run["reads_grids"] and (document := self._open(item, run)).has_picture:
                run["grids"] = key = f"{document.digest[:16]} {run['ocr']} {sorted(run['pages'])}"
                if key not in self.shown["grids"]:
                    self.shown["grids"][key] = grids_of(document, run["pages"])

    def _open(self, item: dict[str, Any], run: dict[str, Any]) -> Document:
        source = item["source"] if isinstance(item["source"], str) else tuple(item["source"])
        return self._open_last(source, ocr=run["ocr"], encoding=run["encoding"])


def _data_url(image: Any) -> str:
    image = image.copy()
    image.thumbnail((_PICTURE_EDGE, max(_PICTURE_EDGE, image.height)))  # tall tables stay legible
    image.save(buffer := BytesIO(), "JPEG", quality=60, optimize=True)
    return f"data:image/jpeg;base64,{b64encode(buffer.getvalue()).decode()}"


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share * 100:.1f}"
