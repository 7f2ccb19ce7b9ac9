"""Compares `gls` on a vLLM server with three separate passes, each of which starts cold.

    python benchmarks/run_prefix_cache.py DATA/mmtab --model vllm:NAME [--limit 6]

The passes send the very same prompts, one stage at a time, as the Table-GLS authors' scripts do.
Each gets a new `cache_salt` and new image ids in place of a new engine, so the time that engines
take to start is not counted. Within a pass, questions about one image still share its prefix.
"""

import argparse
import json
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import psutil
from openai import OpenAI

from tablereason import evaluation
from tablereason.models.names import VLLM_URL


def send_cold(client, request, salt):
    body = request["body"] | {"cache_salt": salt}
    for part in body["messages"][0]["content"]:
        if "image_url" in part:  # or the server would reuse the vision encoder's output
            part["uuid"] = sha256((salt + part["image_url"]["url"]).encode()).hexdigest()
    reply = client.post("/chat/completions", body=body, cast_to=object)
    return {"custom_id": request["custom_id"], "response": {"status_code": 200, "body": reply}}


def separate_passes(args, out, settings):
    client, seconds = OpenAI(base_url=args.base_url, api_key="not-needed"), 0
    progress = evaluation.run(args.dataset, out, batch=True, **settings)
    while progress.batch_files:
        lines = [line for file in progress.batch_files for line in file.read_text().splitlines()]
        salt, started = uuid4().hex, time.perf_counter()
        with ThreadPoolExecutor(args.concurrency) as pool:
            sent = [pool.submit(send_cold, client, json.loads(line), salt) for line in lines]
        seconds += time.perf_counter() - started
        results = out / "results.jsonl"
        results.write_text("".join(json.dumps(reply.result()) + "\n" for reply in sent))
        progress = evaluation.run(args.dataset, out, batch_results=[results], **settings)
    return progress, seconds


def one_run(args, out, settings):
    started = time.perf_counter()
    progress = evaluation.run(args.dataset, out, concurrency=args.concurrency, **settings)
    return progress, time.perf_counter() - started


def cpu_seconds(pid):
    server = psutil.Process(pid)
    return sum(sum(p.cpu_times()[:2]) for p in (server, *server.children(recursive=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--model", help="served by a vLLM that has not seen these images yet")
    parser.add_argument("--base-url", default=VLLM_URL)
    parser.add_argument("--limit", type=int, default=6)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--concurrency", type=int, default=4)
    parser.add_argument("--server-pid", type=int, help="also compare the server's CPU time")
    args = parser.parse_args()

    settings = {"model": args.model, "base_url": args.base_url, "strategy": "gls", "cache": False}
    settings |= {"tasks": ["TQA"], "limit": args.limit, "seed": args.seed, "timeout": 1800}
    costs = defaultdict(list)
    for method in (one_run, separate_passes):
        before = args.server_pid and cpu_seconds(args.server_pid)
        with TemporaryDirectory() as folder:
            progress, seconds = method(args, Path(folder), settings)
        if progress.failed:
            raise SystemExit(f"{method.__name__}: {progress.first_error}")
        print(f"{method.__name__}: {progress.usage}", flush=True)
        costs["uncached tokens"].append(progress.usage.input_tokens - progress.usage.cached_tokens)
        costs["wall seconds"].append(seconds)
        if args.server_pid:
            costs["server CPU seconds"].append(cpu_seconds(args.server_pid) - before)
    for name, (ours, cold) in costs.items():
        print(f"{name}: {ours:.0f} against {cold:.0f}, {ours / cold:.2f}x")


if __name__ == "__main__":
    main()
