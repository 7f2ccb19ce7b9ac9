"""The time and memory of `tablereason align data`, for a number of tables and for a tenth of it.

python benchmarks/align_data.py WORK_FOLDER [--count 10000]
"""

import argparse
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from align_tables import write_tables

MAX_ROWS, MAX_COLS, WORKERS = 20, 8, 2


def measure(tables, out):
    """Wall seconds, then the CPU seconds and peak bytes of all processes together."""
    command = [Path(sys.executable).with_name("tablereason"), "align", "data", tables]
    start, peak, seconds = time.monotonic(), 0, {}
    process = psutil.Popen([*command, "--out", out, "--workers", str(WORKERS)])
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            seconds |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        time.sleep(0.5)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.monotonic() - start, sum(seconds.values()), peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--count", type=int, default=10_000)
    arguments = parser.parse_args()
    for count in (arguments.count // 10, arguments.count):
        tables = arguments.work / f"tables-{count}"
        write_tables(tables, count, MAX_ROWS, MAX_COLS, seed=0)
        wall, cpu, peak = measure(tables, arguments.work / f"data-{count}")
        print(f"{count} tables: {wall:.0f} s, {cpu:.0f} s of CPU time, {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
