"""Reads the PDF tables of a ground-truth file with tablereason and with PyMuPDF.

    python benchmarks/read_pdfs.py DATA/grids/truth.jsonl SCORE_GRIDS.py --out DIR

Each reader gets whole pages, not the tables' boxes; a true table is paired with the found one that
overlaps it most. Files alternate, by name, between the half used for tuning and the held-out half.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import pymupdf

from tablereason.reading import open_document
from tablereason.reading.boxes import area, intersection
from tablereason.tables import parse_html


def ours(path, page):
    return open_document(path, cache=False).page_tables(page).tables


def peer(path, page):
    tables = []
    for found in pymupdf.open(path)[page - 1].find_tables(union=True, refine=True).tables:
        for table in parse_html(found.to_html()):
            table.bbox = tuple(found.bbox)
            tables.append(table)
    return tables


def overlap(a, b):
    shared = area(intersection(a, b))
    return shared / (area(a) + area(b) - shared)


def predict(read, truths, folder):
    """The predictions, the CPU seconds, and the number of tables that match no true one."""
    pages = defaultdict(list)
    for truth in truths:
        pages[folder / truth["file"], truth["page"]].append(truth)
    predictions, seconds, n_unmatched = [], 0.0, 0
    for (path, page), expected in pages.items():
        start = time.process_time()
        tables = read(path, page)
        seconds += time.process_time() - start
        for truth in expected:
            best = max(tables, key=lambda table: overlap(table.bbox, truth["bbox"]), default=None)
            if best and overlap(best.bbox, truth["bbox"]):
                tables.remove(best)
                predictions.append({"id": truth["id"], **best.to_dict()})
        n_unmatched += len(tables)
    return predictions, seconds / len(pages), n_unmatched


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--tuning-only", action="store_true", help="no held-out half, no peer")
    args = parser.parse_args()

    truths = [t for t in map(json.loads, args.truth.read_text().splitlines()) if t["kind"] == "pdf"]
    tuning = sorted({truth["file"] for truth in truths})[::2]
    for truth in truths:
        truth["kind"] = "tuning" if truth["file"] in tuning else "held-out"
    truths = [t for t in truths if t["kind"] == "tuning" or not args.tuning_only]
    args.out.mkdir(parents=True, exist_ok=True)
    truth_file = write_lines(args.out / "truth.jsonl", truths)
    for read in [ours] if args.tuning_only else [ours, peer]:
        predict(read, truths[:: len(truths) // 4], args.truth.parents[1])  # loads the models
        predictions, seconds, n_unmatched = predict(read, truths, args.truth.parents[1])
        print(f"{read.__name__}: {seconds:.3f} CPU s a page, {n_unmatched} unmatched", flush=True)
        found = write_lines(args.out / f"{read.__name__}.jsonl", predictions)
        subprocess.run([sys.executable, args.scorer, truth_file, found], check=True)


if __name__ == "__main__":
    main()
