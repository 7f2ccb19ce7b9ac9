"""Times each feature through the function, the Runnable and the command line, at two sizes.

    python benchmarks/time_features.py [--only WORDS] [--repeat 3]

The inputs are generated, nothing is cached on disk, and the model is a loopback server that
answers at once, so the times are our own. On sheets the embedded model's path is used, where code
settles these questions without a call; each of those answers is checked. The peer is the shortest
script that does the job without evidence or checks. Each time is the least of the repeats.
"""

import argparse
import base64
import json
import os
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from functools import partial
from itertools import count
from pathlib import Path

import pandas
import pymupdf
from langchain_openai import ChatOpenAI
from read_scale import CLI, rows, write_csv, write_pdf, write_xlsx

import tablereason
from tablereason.evaluation import compare, run, score
from tablereason.reading.loader import TableLoader

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from drawn_tables import draw_table
from fake_server import FakeServer, completion, follow_schema

QUESTION = "What is the price of P-3?"
NAMES = (f"n{number}" for number in count(1))


def command(*arguments):
    words = [sys.executable, "-c", CLI, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, check=True).stdout


def asking(file, question, later, **settings):
    """The function, a Runnable that has been asked about the file before, and the command."""
    reasoner = tablereason.TableReasoner(cache=False, **settings)
    reasoner.invoke({"source": file, "question": question})
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    words = ["ask", file, question, "--json", "--no-cache", *flags]
    return [
        lambda: tablereason.ask(unseen(file), question, cache=False, **settings).answer,
        lambda: reasoner.invoke({"source": file, "question": later}).answer,
        lambda: json.loads(command(*words))["answer"],
    ]


def ask_sheet(kind, size, url):
    file = made(kind, size)
    paid = [Decimal(str(row[4])) for row in rows(size) if row[-1] == "paid"]
    function, runnable, cli = asking(
        file, "What is the total revenue with status paid?", "How many rows have status paid?"
    )

    def giving(expected, work):
        assert Decimal(work()[0]) == expected

    truths = [(sum(paid), function), (len(paid), runnable), (sum(paid), cli)]
    peer = lambda: read_frame(file).query("Status == 'paid'").Revenue.sum()  # noqa: E731
    return [*(partial(giving, *truth) for truth in truths), peer]


def ask_server(strategy, kind, size, url):
    file, chat = made(kind, size), ChatOpenAI(model="big", base_url=url, api_key="none")
    settings = {"model": "vllm:big", "base_url": url, "strategy": strategy}
    ours = asking(file, QUESTION, "What is the cost of P-5?", **settings)
    return [*ours, lambda: chat.invoke(bare_request(file))]


def read(kind, size, url):
    file = made(kind, size)
    peers = {"pdf": lambda: [page.find_tables() for page in pymupdf.open(file)], "png": None}
    return [
        lambda: tablereason.read_tables(file, cache=False),
        lambda: TableLoader(file, cache=False).load(),
        lambda: command("read", file, "--no-cache", "--format", "csv"),
        None if (kind, size) == ("pdf", 200) else peers.get(kind, lambda: read_frame(file)),
    ]


def run_list(size, url):
    file, chat = made("png", 10), ChatOpenAI(model="big", base_url=url, api_key="none")
    requests = [{"source": file.name, "question": f"{QUESTION} ({n})"} for n in range(size)]
    lines = (json.dumps(request | {"answer": "x"}) for request in requests)
    Path("questions.jsonl").write_text("\n".join(lines))
    settings = {"model": "vllm:big", "base_url": url, "strategy": "direct", "cache": False}
    flags = ["--model=vllm:big", f"--base-url={url}", "--strategy=direct", "--no-cache"]
    return [
        lambda: run("questions.jsonl", next(NAMES), **settings),
        lambda: tablereason.TableReasoner(**settings).batch(requests),
        lambda: command("run", "questions.jsonl", "--out", next(NAMES), *flags),
        lambda: chat.batch([bare_request(file)] * size),
    ]


def judge_runs(name, size, url):
    run_list(size, url)
    folders = [next(NAMES) for _ in range(1 if name == "score" else 2)]
    for folder in folders:
        run("questions.jsonl", folder, model="vllm:big", base_url=url, strategy="direct")
    function = score if name == "score" else compare
    return [lambda: function(*folders), None, lambda: command(name, *folders), None]


def made(kind, size):
    def write_png(path, size):
        draw_table([[*map(str, row)] for row in rows(size)]).save(path)

    file = Path(f"{size}.{kind}")
    if not file.exists():
        {"csv": write_csv, "xlsx": write_xlsx, "pdf": write_pdf, "png": write_png}[kind](file, size)
    return file


def unseen(file):
    """A copy with other bytes, since a process remembers the pictures and indexes it has made."""
    copy = Path(next(NAMES) + file.suffix)
    copy.write_bytes(file.read_bytes() + b"\n" * int(copy.stem[1:]))
    return copy


def read_frame(file):
    return pandas.read_csv(file) if file.suffix == ".csv" else pandas.read_excel(file)


def bare_request(file):
    if file.suffix == ".png":
        url = f"data:image/png;base64,{base64.b64encode(file.read_bytes()).decode()}"
        source = {"type": "image_url", "image_url": {"url": url}}
    elif file.suffix == ".pdf":
        source = {"type": "text", "text": "".join(page.get_text() for page in pymupdf.open(file))}
    else:
        source = {"type": "text", "text": file.read_text()}
    return [("user", [source, {"type": "text", "text": QUESTION}])]


def respond(request):
    if '"cells"' not in json.dumps(request.get("response_format", "")):
        return follow_schema(request)
    fields = {"reasoning": "", "source": "table", "cells": [], "quotes": [], "answer": []}
    return completion(fields | {"query": "SELECT sum(c4) FROM t1"})


def cases():
    sizes = {"csv": (100, 10_000, 100_000), "xlsx": (10_000, 100_000), "png": (10, 100)}
    sizes["pdf"] = (20, 200)
    jobs = [("ask, by code", ask_sheet, kind) for kind in ("csv", "xlsx")]
    jobs += [("ask, grounded", partial(ask_server, "grounded"), k) for k in ("csv", "png", "pdf")]
    jobs += [("ask, gls", partial(ask_server, "gls"), kind) for kind in ("png", "pdf")]
    jobs += [("read", read, kind) for kind in sizes]
    for name, job, kind in jobs:
        for size in sizes[kind]:
            unit = "pages" if kind == "pdf" else "rows"
            yield f"{name} | {kind.upper()}, {size:,} {unit}", partial(job, kind, size)
    for size in (100, 1_000):
        yield f"run, direct | {size:,} questions", partial(run_list, size)
    for name in ("score", "compare"):
        yield f"{name} | 1,000 questions", partial(judge_runs, name, 1_000)


def seconds(work, repeat):
    """Work that takes long is steady enough the first time."""
    times = []
    while len(times) < repeat and sum(times) < 2:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the cases whose line holds these words")
    parser.add_argument("--repeat", type=int, default=3)
    args = parser.parse_args()
    print(f"--help: {seconds(lambda: command('--help'), args.repeat):.2f} s\n")
    print("| Feature | Input | Function | Runnable | Command | Peer | Function / peer |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as folder, FakeServer() as server:
        os.chdir(folder)
        os.environ["TABLEREASON_CACHE_DIR"] = folder
        server.respond = respond
        for name, prepare in (case for case in cases() if args.only in case[0]):
            times = [work and seconds(work, args.repeat) for work in prepare(server.url)]
            texts = [f"{spent:.3f}" if spent else "" for spent in times]
            ratio = f"{times[0] / times[-1]:.1f}" if times[-1] else ""
            print(f"| {name} | {' | '.join(texts)} | {ratio} |", flush=True)
            server.requests.clear()


if __name__ == "__main__":
    main()
