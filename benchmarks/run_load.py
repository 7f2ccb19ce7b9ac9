"""Runs `tablereason run` against a loopback server that stands in for a model.

python benchmarks/run_load.py rate DATA/mmtab     gls, 64 in flight, 1 s a call
python benchmarks/run_load.py memory DATA/mmtab   50,000 questions about its images
python benchmarks/run_load.py kills DATA/mmtab    twenty kill -9s at random moments
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import time
from collections import Counter, deque
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from fake_server import FakeServer, follow_schema, text_of

STAGES = 3


def serve(server, delay, on_request):
    def respond(request):
        on_request(request)
        response = follow_schema(request)
        response.delay = delay
        return response

    server.respond, server.requests, server.headers = respond, deque(maxlen=0), deque(maxlen=0)


def start(server, dataset, folder, *options):
    command = [Path(sys.executable).with_name("tablereason"), "run", dataset, *map(str, options)]
    command += ["--out", folder / "run", "--model", "vllm:stand-in", "--base-url", server.url]
    environment = os.environ | {"TABLEREASON_CACHE_DIR": str(folder / "cache")}
    return psutil.Popen(command, env=environment, stderr=subprocess.DEVNULL)


def write_questions(dataset, folder, count):
    images, file = sorted((dataset / "images").absolute().iterdir()), folder / "questions.jsonl"
    records = ({"source": str(images[n % len(images)]), "question": f"#{n}#"} for n in range(count))
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return file


def saved_rows(folder):
    """Without a last line that a kill tore."""
    return [*map(json.loads, (folder / "run/predictions.jsonl").read_text().split("\n")[:-1])]


def rate(server, dataset, folder, count):
    lanes, arrivals, count = 64, [], count or 832
    serve(server, 1, lambda request: arrivals.append(time.time()))
    launched = time.time()
    options = "--strategy", "gls", "--concurrency", lanes, "--limit", count, "--seed", 0
    start(server, dataset, folder, *options).wait()
    ended = (folder / "run/predictions.jsonl").stat().st_mtime
    began = (folder / "run/run.json").stat().st_mtime
    answered = sum(not row["error"] for row in saved_rows(folder))
    ideal, used = answered * STAGES / lanes, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{answered} items, {len(arrivals)} calls, ideally {ideal:.1f} s")
    print(f"first question to last result: {ended - began:.1f} s, {ideal / (ended - began):.1%}")
    print(f"start-up before that: {began - launched:.1f} s")
    print(f"CPU: {(used.ru_utime + used.ru_stime) / answered * 1000:.0f} ms an item")


def memory(server, dataset, folder, count):
    count, calls, peaks = count or 50_000, Counter(), Counter()
    serve(server, 0, lambda request: calls.update(["all"]))
    options = "--strategy", "direct", "--concurrency", 64
    process = start(server, write_questions(dataset, folder, count), folder, *options)
    while process.poll() is None:
        tenth = min(9, calls["all"] * 10 // count)
        peaks[tenth] = max(peaks[tenth], process.memory_info().rss // 10**6)
        time.sleep(0.2)
    print(f"{sum(not row['error'] for row in saved_rows(folder))} items answered")
    print("MB, at most, in each tenth of the run:", *peaks.values())
    print(f"peak: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 10**6:.0f} MB")


def kills(server, dataset, folder, count):
    count, lanes, moments, asked = count or 400, 8, random.Random(0), []
    serve(server, 0.1, lambda request: asked.append(f"#{text_of(request).split('#')[1]}#"))
    questions, saved, lost, redone = write_questions(dataset, folder, count), [], 0, 0
    options = "--strategy", "gls", "--concurrency", lanes, "--no-cache"
    most_unfinished = killed = 0
    for is_last in [False] * 20 + [True]:
        before, process = len(asked), start(server, questions, folder, *options)
        if not is_last:
            while len(asked) == before and process.poll() is None:
                time.sleep(0.01)
            time.sleep(moments.uniform(0, 1))
            process.kill()
        killed += process.wait() != 0
        time.sleep(0.2)  # for requests that were still on their way
        rows, now_asked = saved_rows(folder), set(asked[before:])
        lost += sum(row not in rows for row in saved)
        redone += len(now_asked & {row["question"] for row in saved})
        most_unfinished = max(most_unfinished, len(now_asked - {row["question"] for row in rows}))
        saved = rows
    distinct = {row["question"] for row in saved if not row["error"]}
    print(f"{killed} kills; {len(saved)} rows for {len(distinct)} of {count} items; {lost} lost")
    print(f"{redone} finished items were asked again")
    print(
        f"{len(asked) - count * STAGES} calls repeated, for at most {most_unfinished} items a kill"
    )
    print(f"({lanes} were in flight)")


def main():
    checks = {check.__name__: check for check in (rate, memory, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--items", type=int)
    args = parser.parse_args()
    with FakeServer() as server, TemporaryDirectory() as folder:
        checks[args.check](server, args.dataset, Path(folder), args.items)


if __name__ == "__main__":
    main()
