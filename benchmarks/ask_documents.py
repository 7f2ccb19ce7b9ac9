"""The strategies on the same questions about whole PDFs, in MMLongBench-Doc's format.

python benchmarks/ask_documents.py FOLDER RESULTS.jsonl

It goes on where RESULTS.jsonl ends. Each question gets its evidence page, as in the paper.
"""

import json
import time
from pathlib import Path
from statistics import mean
from typing import Annotated
from unittest.mock import patch

import typer

from tablereason import Answer, TableReasoner
from tablereason.answer import Usage
from tablereason.errors import TableReasonError
from tablereason.evaluation.benchmarks.mmlongbench import MMLongBenchDoc
from tablereason.reading import open_document
from tablereason.strategies import latex, latex_writing

METHODS = {
    "direct": ("direct", {}),
    "ocr": ("ocr", {}),
    "latex-model": ("latex", {"writer": "model"}),
    "latex-code": ("latex", {"writer": "code"}),
    "grounded": ("grounded", {}),
}


async def write_unchecked(stage, page):
    """Whatever the model writes before it ends or loops, so that code never stands in."""
    with (
        patch("tablereason.models.caller.finished_text", lambda message, _: str(message.text)),
        patch.object(latex_writing, "parse_page", lambda reply, _: reply),
    ):
        return await latex_writing.write_page(stage, page)


def sample(benchmark, count):
    """The questions with one evidence page; those with the least text first, as they cost least."""

    def cost(record):
        item = benchmark.item(record)
        return len(open_document(item.source).text(item.evidence_pages[0]))

    records = [r for r in benchmark.records() if len(benchmark.item(r).evidence_pages) == 1]
    return sorted(records, key=cost)[:count]


def timed(reasoner, request):
    started, error = time.process_time(), None
    try:
        answer = reasoner.invoke(request)
    except TableReasonError as failure:
        answer, error = Answer(answer=[], steps=failure.steps), str(failure)
        answer.usage = sum((step.usage for step in answer.steps), Usage())
    return answer, error, time.process_time() - started


def bare_reasoner(model):
    return TableReasoner(model, "direct", cache=False, max_tokens=1)


def image_seconds(model, request):
    """The embedded model keeps a page's image for the next call, so one method would pay for all.

    This pays for it beforehand; each method that shows the image is then charged the same.
    """
    reasoner = bare_reasoner(model)
    first, again = (timed(reasoner, request)[2] for _ in range(2))
    return first - again


def ask_all(benchmark, records, methods, model, done):
    reasoners = {
        name: TableReasoner(model, METHODS[name][0], options=METHODS[name][1], cache=False)
        for name in methods
    }
    seen = set()
    for record in records:
        if not (missing := [name for name in methods if (name, record["question"]) not in done]):
            continue
        item = benchmark.item(record)
        (page,) = item.evidence_pages
        request = {"source": item.source, "question": record["question"], "pages": [page]}
        if not seen:  # loads the model
            timed(bare_reasoner(model), {"source": b"a,b\n1,2", "question": "What is a?"})
        is_shared = len(missing) > 1 and (item.source, page) not in seen
        shared = image_seconds(model, request) if is_shared else 0
        seen.add((item.source, page))
        for name in missing:
            answer, error, seconds = timed(reasoners[name], request)
            yield (
                record
                | answer.model_dump()
                | {
                    "gold": record["answer"],
                    "method": name,
                    "prediction": "" if error else benchmark.prediction(item, answer),
                    "error": error,
                    "seconds": seconds + shared * bool(answer.usage.cached_tokens),
                }
            )


def show(benchmark, rows):
    print("| Method | Questions | Score | Errors | Calls | Tokens in | Tokens out | CPU seconds |")
    for name in METHODS:
        if own := [row for row in rows if row["method"] == name]:
            score = mean(benchmark.grade(row)["accuracy"][0] for row in own)
            calls, read, written = (
                mean(row["usage"][count] for row in own)
                for count in ("calls", "input_tokens", "output_tokens")
            )
            print(
                f"| {name} | {len(own)} | {score:.2f} | {sum(bool(row['error']) for row in own)} "
                f"| {calls:.1f} | {read:.0f} | {written:.0f} "
                f"| {mean(row['seconds'] for row in own):.1f} |"
            )


def main(
    folder: Path,
    results: Path,
    method: Annotated[list[str] | None, typer.Option(help="All of them by default.")] = None,
    model: str | None = None,
    questions: int = 20,
):
    benchmark = MMLongBenchDoc([folder / "samples.json"])
    latex.write_page = write_unchecked
    with results.open("a+", buffering=1) as file:
        file.seek(0)
        rows = [*map(json.loads, file)]
        done = {(row["method"], row["question"]) for row in rows}
        records = sample(benchmark, questions)
        for row in ask_all(benchmark, records, method or [*METHODS], model, done):
            print(json.dumps(row), file=file)
            rows.append(row)
    show(benchmark, rows)


if __name__ == "__main__":
    typer.run(main)
