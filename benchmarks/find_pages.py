"""How well and how fast pages are found, on a folder in MMLongBench-Doc's format.

python benchmarks/find_pages.py recall FOLDER
python benchmarks/find_pages.py tables MMTAB_FOLDER
python benchmarks/find_pages.py speed FOLDER --pages 200
python benchmarks/find_pages.py scan FOLDER NAME.pdf ...
"""

import ast
import json
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median

import typer

from tablereason.reading import open_document
from tablereason.retrieval import choose_pages

TOP = 4
app = typer.Typer(add_completion=False)


def questions_in(folder):
    """Each document's questions, with their evidence pages."""
    by_document = {}
    for record in json.loads((folder / "samples.json").read_text()):
        evidence = set(ast.literal_eval(record["evidence_pages"]))
        by_document.setdefault(record["doc_id"], []).append((record["question"], evidence))
    return by_document


def recall_of(pages, evidence):
    return len(evidence & set(pages)) / len(evidence)


def ours(document):
    return lambda question: choose_pages(document, question, TOP).pages


def plain_bm25(document):
    """The peer: bm25s with its defaults, over the same text."""
    import bm25s

    quiet = {"show_progress": False}
    ranker = bm25s.BM25()
    ranker.index(bm25s.tokenize([*map(document.text, document.select(None))], **quiet), **quiet)
    return lambda question: list(
        ranker.retrieve(bm25s.tokenize(question, **quiet), k=TOP, **quiet)[0][0] + 1
    )


def show_recall(documents):
    """Takes each document's name, source and questions."""

    def show(name, rows):
        shares = [f"{mean(column):.2f}" for column in zip(*rows, strict=True)]
        print("|", " | ".join([name, str(len(rows)), *shares]), "|")

    print("| Document | Questions | BM25, top 1 | BM25, top 4 | Top 1 | Top 4 |")
    all_rows = []
    for name, source, questions in documents:
        document = open_document(source)
        searches = plain_bm25(document), ours(document)
        rows = [
            [recall_of(search(question)[:k], evidence) for search in searches for k in (1, TOP)]
            for question, evidence in questions
            if evidence
        ]
        show(name, rows)
        all_rows += rows
    show("all", all_rows)


@app.command()
def recall(folder: Path):
    """The share of a question's evidence pages that are in the top one and the top four."""
    show_recall((name, folder / name, asked) for name, asked in questions_in(folder).items())


@app.command()
def tables(folder: Path):
    """Recall on a folder in MMTab's format, whose tables become the pages of one PDF."""
    import pymupdf

    page_of, by_dataset = {}, {}
    with pymupdf.open() as pdf:
        for table in json.loads((folder / "tables.json").read_text()):
            lines = [table["table_title"] or "", *map("  ".join, table["table_rows"])]
            page = pdf.new_page(width=3000, height=100 + 15 * len(lines))
            page.insert_text((40, 40), lines, fontsize=8)
            page_of[table["image_id"]] = pdf.page_count
        source = pdf.tobytes(no_new_id=True)
    for item in json.loads((folder / "items.json").read_text()):
        if item["task_type"] == "TQA":
            question = item["original_query"], {page_of[item["image_id"]]}
            by_dataset.setdefault(item["dataset_name"], []).append(question)
    show_recall((name, source, asked) for name, asked in by_dataset.items())


def write_long_pdf(folder, n_pages, target):
    """The folder's PDFs end to end, over and over."""
    import pymupdf

    with pymupdf.open() as long:
        for path in cycle(sorted(folder.glob("*.pdf"))):
            if long.page_count == n_pages:
                break
            with pymupdf.open(path) as part:
                last = min(part.page_count, n_pages - long.page_count) - 1
                long.insert_pdf(part, to_page=last, links=False)
        long.save(target, garbage=4)


def timed(make_search, path, questions, cpu):
    clock = time.process_time if cpu else time.perf_counter
    started = clock()
    search = make_search(open_document(path))
    search(questions[0])
    first, later = clock() - started, []
    for question in questions[1:]:
        started = clock()
        search(question)
        later.append(clock() - started)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return (
        f"first question {first:.1f} s, later ones {median(later) * 1000:.0f} ms "
        f"(slowest {max(later) * 1000:.0f} ms), peak memory {megabytes} MB"
    )


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@app.command()
def speed(folder: Path, pages: int = 200, cpu: bool = False):
    """Time, or CPU time, and memory on one long PDF, each in a process of its own."""
    questions = [question for group in questions_in(folder).values() for question, _ in group]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "long.pdf")
        in_new_process(write_long_pdf, folder, pages, path)
        print(f"{pages} pages, {path.stat().st_size / 1e6:.0f} MB")
        runs = ("BM25", plain_bm25, "peer"), ("new", ours, "ours"), ("cached", ours, "ours")
        for name, make_search, cache in runs:
            os.environ["TABLEREASON_CACHE_DIR"] = str(Path(scratch, cache))
            print(f"{name}:", in_new_process(timed, make_search, path, questions, cpu))


def scanned(document):
    """A PDF of grey, slightly tilted JPEG pictures of the pages."""
    pictures = [
        document.image(page).convert("L").rotate(0.5 * (-1) ** page, 3, fillcolor=255)
        for page in document.select(None)
    ]
    file, no_dates = BytesIO(), {"creationDate": None, "modDate": None}
    pictures[0].save(file, "PDF", append_images=pictures[1:], resolution=150, **no_dates)
    return open_document(file.getvalue())


@app.command()
def scan(folder: Path, names: list[str]):
    """Whether a scanned copy gives the same pages as its original."""
    for name in names:
        original, questions = open_document(folder / name), questions_in(folder)[name]
        on_original, on_scan = ours(original), ours(scanned(original))
        started = time.process_time()
        found = [(on_original(q), on_scan(q), evidence) for q, evidence in questions]
        print(
            f"{name}: of {len(found)} questions, "
            f"{sum(a[0] == b[0] for a, b, _ in found)} have the same best page, "
            f"{sum(set(a) == set(b) for a, b, _ in found)} the same four pages and "
            f"{sum(len(set(a) & set(b)) >= TOP - 1 for a, b, _ in found)} at least three; "
            f"recall {mean(recall_of(a, gold) for a, _, gold in found if gold):.2f} and "
            f"{mean(recall_of(b, gold) for _, b, gold in found if gold):.2f} scanned; "
            f"{(time.process_time() - started) / original.n_pages:.1f} s of CPU a page"
        )


if __name__ == "__main__":
    app()
