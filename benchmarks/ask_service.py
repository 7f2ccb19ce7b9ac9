"""An async service with 50 callers, cancellations and a server that fails now and then.

python benchmarks/ask_service.py

Each caller has its own sheet, so an answer that reached another caller would show.
"""

import asyncio
import multiprocessing
import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

import psutil

from tablereason import TableReasoner

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from fake_server import FakeServer, completion, failure, text_of

CALLERS, REQUESTS = 50, 2_000


def serve(pipe):
    def respond(request):
        server.requests.clear(), server.headers.clear()
        if random.random() < 0.05:
            return failure(503)
        value = re.search(r"r2 \| Harbour \| (\d+)", text_of(request))[1]
        fields = {"reasoning": "", "source": "table", "cells": ["r2c2"], "quotes": [], "query": ""}
        return completion(fields | {"answer": [value]}, delay=1)

    with FakeServer() as server:
        server.respond = respond
        pipe.send(server.url)
        pipe.recv()


async def call(reasoner, numbers, outcomes, megabytes):
    for number in numbers:
        sheet = f"Branch,Orders\nHarbour,{number}\nNorthgate,1\n".encode()
        asking = reasoner.ainvoke({"source": sheet, "question": "Harbour's orders?"})
        try:
            answer = await asyncio.wait_for(asking, 0.3 if number % 20 == 0 else None)
            outcomes["right" if answer.answer == [str(number)] else "wrong"] += 1
        except TimeoutError:
            outcomes["cancelled"] += 1
        if outcomes.total() % 500 == 0:
            megabytes.append(round(psutil.Process().memory_info().rss / 2**20))


async def main(url):
    reasoner = TableReasoner("vllm:big", base_url=url, cache=False)
    await call(reasoner, [1], Counter(), [])  # imports are not timed
    outcomes, megabytes, delays, numbers = Counter(), [], [], iter(range(2, REQUESTS + 2))
    callers = asyncio.gather(
        *(call(reasoner, numbers, outcomes, megabytes) for _ in range(CALLERS))
    )
    while not callers.done():
        started = time.perf_counter()
        await asyncio.sleep(0.01)
        delays.append(1000 * (time.perf_counter() - started) - 10)
    await callers
    delays.sort()
    print(f"{dict(outcomes)}; MB after each 500: {megabytes}")
    print(f"event loop delay: {delays[len(delays) * 99 // 100]:.0f} ms at the 99th percentile")


if __name__ == "__main__":
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=[theirs], daemon=True).start()
    asyncio.run(main(ours.recv()))
