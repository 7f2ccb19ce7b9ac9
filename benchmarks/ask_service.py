"""An async service with 50 callers, cancellations and a server that fails now and then.

python benchmarks/ask_service.py [chain|agent] [REQUESTS]

Each request has its own sheet, so an answer that reached another caller would show. As an agent,
each request is three calls: the agent's choice of the tool, the tool's own, and the agent's reply.
"""

import asyncio
import json
import multiprocessing
import random
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from tablereason import TableReasoner

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from fake_server import FakeServer, completion, failure, text_of

CALLERS = 50


def respond(request):
    last = request["messages"][-1]
    if random.random() < 0.05:
        return failure(503)
    if last["role"] == "tool":
        return completion(json.loads(last["content"])["answer"][0], delay=1)
    if "tools" in request:
        arguments = json.dumps({"source": last["content"], "question": "Harbour's orders?"})
        call = {"id": "1", "type": "function"}
        call["function"] = {"name": "ask_table", "arguments": arguments}
        return completion(None, "tool_calls", tool_calls=[call])
    value = re.search(r"r2 \| Harbour \| (\d+)", text_of(request))[1]
    fields = {"reasoning": "", "source": "table", "cells": ["r2c2"], "quotes": [], "query": ""}
    return completion(fields | {"answer": [value]}, delay=1)


def serve(pipe):
    with FakeServer() as server:
        server.respond = respond
        pipe.send(server.url)
        pipe.recv()


def service(kind, url, folder):
    """A Runnable from a file to the answer's text."""
    reasoner = TableReasoner("vllm:big", base_url=url, cache=False)
    if kind == "chain":
        return (lambda file: {"source": file, "question": "Harbour's orders?"}) | reasoner | str
    model = ChatOpenAI(model="big", base_url=url, api_key="none", max_retries=5)
    agent = create_agent(model, tools=[reasoner.as_tool(folder)])
    return (lambda file: {"messages": [file.name]}) | agent | (lambda s: s["messages"][-1].text)


async def call(runnable, files, outcomes, megabytes):
    for file in files:
        patience = random.uniform(0, 0.9) if int(file.stem) % 20 == 0 else None
        try:
            answer = await asyncio.wait_for(runnable.ainvoke(file), patience)
            outcomes["right" if answer == file.stem else "wrong"] += 1
        except TimeoutError:
            outcomes["cancelled"] += 1
        if outcomes.total() % 500 == 0:
            megabytes.append(round(psutil.Process().memory_info().rss / 2**20))


async def main(url, folder, kind="chain", requests=2_000):
    first, *files = [folder / f"{number}.csv" for number in range(1, int(requests) + 2)]
    for file in (first, *files):
        file.write_text(f"Branch,Orders\nHarbour,{file.stem}\nNorthgate,1\n")
    runnable = service(kind, url, folder)
    await runnable.ainvoke(first)  # imports are not timed
    outcomes, megabytes, delays, waiting = Counter(), [], [], iter(files)
    callers = asyncio.gather(
        *(call(runnable, waiting, outcomes, megabytes) for _ in range(CALLERS))
    )
    while not callers.done():
        started = time.perf_counter()
        await asyncio.sleep(0.01)
        delays.append(1000 * (time.perf_counter() - started) - 10)
    await callers
    delays.sort()
    print(f"{dict(outcomes)}; MB after each 500: {megabytes}")
    usual, worst = delays[len(delays) * 99 // 100], delays[-1]
    print(f"event loop delay: {usual:.0f} ms at the 99th percentile, {worst:.0f} ms at most")
    print(f"tasks left: {len(asyncio.all_tasks()) - 1}")


if __name__ == "__main__":
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=[theirs], daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(ours.recv(), Path(folder), *sys.argv[1:]))
