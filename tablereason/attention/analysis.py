"""Attention on one page, or on average over a dataset."""

import os
from collections.abc import Iterator
from contextlib import closing, nullcontext
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, get_args

import numpy as np
from PIL import Image
from pydantic import BaseModel
from tqdm import tqdm

from tablereason.align.folders import new_folder
from tablereason.attention.drawing import figure
from tablereason.attention.measures import REGIONS, Measures
from tablereason.attention.page import PageAttention, Writer, study
from tablereason.errors import ContextOverflowError, InputError, SetupError
from tablereason.evaluation.benchmarks import Item, open_benchmark
from tablereason.evaluation.plan import Job, Plan, Selection
from tablereason.models import Caller, connect
from tablereason.models.providers import LocalEndpoint
from tablereason.question import Question
from tablereason.reading import Document, Source
from tablereason.reading.recent import OpenDocuments
from tablereason.retrieval import choose_pages


class Analysis(BaseModel):
    model: str
    averages: dict[str, Measures]
    """By input: image, ocr and latex."""
    tokens: dict[str, float]
    """Each region's mean share of the visual tokens."""
    pages: list[PageAttention]
    skipped: list[str]


def analyse(
    source: Source,
    question: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    model: str | None = None,
    page: int | None = None,
    limit: int | None = None,
    seed: int | None = None,
    latex_writer: Writer = "code",
    cache: bool = True,
    **reading: Any,
) -> Analysis:
    """Where an embedded model looks with the image alone, with raw text, and with LaTeX.

    Args:
        source: A file, or without a question a dataset as `run` takes it.
        out: A new folder for the heat maps and attention.json.
        page: By default an item's first evidence page, or else the best page for the question.
        limit, seed: Only the first so many of a dataset's items, or a random sample.
        reading: `ocr`, `password` and `encoding`, as for `read_tables`.
    """
    caller = Caller(connect(model, needs_key=False), cache=cache)
    if not isinstance(caller.endpoint, LocalEndpoint):
        raise SetupError("Only an embedded model shows its attention. Use --model local:NAME.")
    if latex_writer not in get_args(Writer):
        raise SetupError(f"There is no LaTeX writer {latex_writer!r}. Choose code or model.")
    documents, selection = OpenDocuments(cache=cache, **reading), Selection(limit=limit, seed=seed)

    single = Job("", {}, Item("", source, {"question": question}))  # type: ignore[arg-type]
    pages, skipped = [], []
    heats: dict[str, np.ndarray] = {}
    with new_folder(Path(out)) if out else nullcontext() as folder:
        jobs = _jobs(source, selection, reading.get("encoding")) if question is None else [single]
        for job in jobs:
            try:
                document, number, asked = _case(job, documents, page, cache)
                studied = study(caller, document, number, asked, latex_writer)
            except (InputError, ContextOverflowError) as error:
                if question is not None:
                    raise
                skipped.append(str(error))
                continue
            pages.append(studied.attention)
            heats = {name: heats.get(name, 0) + heat for name, heat in studied.heats.items()}
            if folder:
                drawn = figure(document.image(number), studied.heats, studied.attention.measures)
                drawn.save(folder / f"{len(pages)}.png")
        if not pages:
            raise InputError(f"No item could be analysed. {skipped[0]}")
        analysis = Analysis(
            model=caller.endpoint.name,
            averages={name: Measures.mean([p.measures[name] for p in pages]) for name in heats},
            tokens={region: fmean(p.tokens[region] for p in pages) for region in REGIONS},
            pages=pages,
            skipped=skipped,
        )
        if folder:
            (folder / "attention.json").write_text(analysis.model_dump_json(indent=1), "utf-8")
        if folder and len(pages) > 1:
            means = {name: heat / len(pages) for name, heat in heats.items()}
            blank = Image.new("RGB", (1, 1), "white")
            figure(blank, means, analysis.averages).save(folder / "average.png")
    return analysis


def _jobs(dataset: Source, selection: Selection, encoding: str | None) -> Iterator[Job]:
    if not isinstance(dataset, str | os.PathLike):
        raise InputError("A question is missing. Give one, or the path of a dataset.")
    with TemporaryDirectory() as images:
        benchmark = open_benchmark(Path(dataset), Path(images), encoding)
        with closing(Plan(benchmark, selection)) as plan:
            yield from tqdm(plan.pending(), total=plan.size, disable=None)


def _case(
    job: Job, documents: OpenDocuments, page: int | None, cache: bool
) -> tuple[Document, int, Question]:
    if job.problem:
        raise InputError(job.problem)
    question, document = Question.of(job.item.question), documents.open(job.item.source)
    evidence = [number for number in job.item.evidence_pages if 1 <= number <= document.n_pages]
    named = evidence[:1] if page is None else [page]
    choice = choose_pages(document, question.question, 1, named or question.pages, cache)
    return document, choice.pages[0], question
