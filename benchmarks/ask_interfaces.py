"""The time that `ask` itself takes, through each interface, on sheets of growing size.

python benchmarks/ask_interfaces.py

The questions are those that code settles without a call, and each answer is checked.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path

import tablereason

PROGRAM = Path(sys.executable).with_name("tablereason")


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def write_sheet(file, count):
    """Gives the questions and their true answers."""
    rng = random.Random(count)
    regions = [rng.choice(["North", "South", "East"]) for _ in range(count)]
    prices = [Decimal(rng.randrange(10**7)) / 100 for _ in range(count)]
    lines = [f'A{n},{regions[n]},"{prices[n]:,.2f}"' for n in range(count)]
    file.write_text("\n".join(["Order,Region,Price", *lines]))
    north = [price for region, price in zip(regions, prices, strict=True) if region == "North"]
    return {
        "How many orders are in the North region?": len(north),
        "What is the total price in the North?": sum(north),
        "What is the highest price?": max(prices),
    }


def measure(file, count):
    truth = write_sheet(file, count)
    reasoner, seconds = tablereason.TableReasoner(cache=False), []
    for question, expected in truth.items():
        answer, spent = timed(lambda: reasoner.invoke({"source": file, "question": question}))  # noqa: B023
        assert Decimal(answer.answer[0].replace(",", "")) == expected, (question, answer)
        seconds.append(spent)
    _, function = timed(lambda: tablereason.ask(file, question, cache=False))
    command = [PROGRAM, "ask", file, question, "--json", "--no-cache"]
    output, cli = timed(lambda: subprocess.run(command, capture_output=True, check=True).stdout)
    assert json.loads(output)["answer"] == answer.answer
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    runnable = f"{seconds[0]:.2f} s, then {seconds[1]:.2f} and {seconds[2]:.2f} s"
    return f"Runnable {runnable}; function {function:.2f} s; CLI {cli:.2f} s, {megabytes:.0f} MB"


if __name__ == "__main__":
    helps = [timed(lambda: subprocess.check_output([PROGRAM, "--help"]))[1] for _ in range(5)]
    print(f"--help: {sorted(helps)[2]:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder) / "orders.csv", 50)  # imports are not timed
        for count in (100, 10_000, 100_000):
            print(f"{count:,} rows: {measure(Path(folder) / 'orders.csv', count)}", flush=True)
