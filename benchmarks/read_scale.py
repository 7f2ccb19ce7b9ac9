"""Reads sheets and PDFs of two sizes, ten times apart, through `read_tables` and the command line.

    python benchmarks/read_scale.py --out DIR [--rows 100000] [--pages 500] [--only csv,xlsx,pdf]

Each reading is a fresh process. Figures are what it needs beyond reading a tiny file of the same
kind, so start-up is left out; it is given on the first line of each kind. The peer is pandas for
sheets and PyMuPDF's `find_tables` for the smaller PDF.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

OURS = "import sys, tablereason; assert tablereason.read_tables(sys.argv[1], cache=False)"
CLI = "from tablereason.cli.main import main; main()"
PANDAS = "import sys, pandas; pandas.read_{}(sys.argv[1], dtype=str)"
PEERS = {
    "csv": PANDAS.format("csv"),
    "xlsx": PANDAS.format("excel"),
    "pdf": "import sys, pymupdf\n"
    "for page in pymupdf.open(sys.argv[1]): page.find_tables(union=True, refine=True)",
}
HEADER = ["Branch", "Product", "Units", "Price", "Revenue", "Cost", "Share", "Status"]
ROWS_PER_PAGE = 30
FORMATS = ("csv", "json")


def rows(count):
    draw = random.Random(count)
    yield HEADER
    for number in range(count):
        amounts = [round(draw.uniform(1, 9999), 2) for _ in range(4)]
        status = draw.choice(["open", "paid"])
        yield [f"Branch {number % 97}", f"P-{number}", draw.randrange(500), *amounts, status]


def write_csv(path, count):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows(count))


def write_xlsx(path, count):
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows(count):
        sheet.append(row)
    book.save(path)


def write_pdf(path, count):
    """One ruled table that runs over all pages and repeats its header."""
    import pymupdf

    body = rows(count * ROWS_PER_PAGE)
    next(body)
    with pymupdf.open() as pdf:
        for _ in range(count):
            shape = pdf.new_page().new_shape()
            page_rows = [HEADER, *(next(body) for _ in range(ROWS_PER_PAGE))]
            for col, texts in enumerate(zip(*page_rows, strict=True)):
                x = 40 + 64 * col
                shape.insert_text((x + 4, 85), list(map(str, texts)), fontsize=8, lineheight=2.8)
                for row in range(len(texts)):
                    shape.draw_rect((x, 71 + 22.4 * row, x + 64, 93.4 + 22.4 * row))
            shape.finish(width=0.5)
            shape.commit()
        pdf.save(path, deflate=True)


def measure(code, *arguments):
    """CPU seconds, workers included, and the peak MB of the largest process."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--pages", type=int, default=500)
    parser.add_argument("--only", default="csv,xlsx,pdf")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)

    print("| Input | read_tables | read --format csv | read --format json | Peer |")
    print("| --- | --- | --- | --- | --- |")
    for kind in args.only.split(","):
        write = {"csv": write_csv, "xlsx": write_xlsx, "pdf": write_pdf}[kind]
        large, unit = (args.pages, "pages") if kind == "pdf" else (args.rows, "rows")
        start_up = None
        for count in (2, large // 10, large):
            path = args.out / f"{count}.{kind}"
            if not path.exists():
                # In a child: a process starts with its parent's peak memory on record.
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(write, path, count).result()
            figures = [measure(OURS, path)]
            figures += [measure(CLI, "read", path, "--no-cache", "--format", f) for f in FORMATS]
            figures += [] if (kind, count) == ("pdf", large) else [measure(PEERS[kind], path)]
            base = start_up or [(0, 0)] * len(figures)
            texts = [
                f"{seconds - s:.2f} s, {memory - m:.0f} MB"
                for (seconds, memory), (s, m) in zip(figures, base, strict=False)
            ]
            size = f"{count:,} {unit}" if start_up else "start-up"
            print(f"| {kind.upper()}, {size} | {' | '.join(texts)} |", flush=True)
            start_up = start_up or figures


if __name__ == "__main__":
    main()
