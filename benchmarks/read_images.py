"""Reads the pictures of a ground-truth file and scores the grids.

    python benchmarks/read_images.py DATA/grids/truth.jsonl SCORE_GRIDS.py --out DIR

Of several tables found in a picture, the largest is scored. make_images.py makes more pictures.
"""

import argparse
import json
import runpy
from collections import Counter, defaultdict
from pathlib import Path

from PIL import Image

from tablereason.reading.ocr import ENGINES, set_threads
from tablereason.reading.vision import find_tables

DOUBTFUL = 0.8
METRICS = ("tables", "rows", "cols", "cell", "numeric", "merged_f1")


def predict(truths, folder, ocr):
    for truth in truths:
        tables = find_tables(Image.open(folder / truth["file"]).convert("RGB"), ocr)
        if tables:
            yield {"id": truth["id"], **max(tables, key=lambda t: len(t.cells)).to_dict()}


def report_confidence(truths, predictions, normalise):
    """Over the filled cells of the tables whose size is right."""
    counts = defaultdict(Counter)
    for found in predictions:
        truth = truths[found["id"]]
        if all(found[size] == truth[size] for size in ("n_rows", "n_cols")):
            texts = {(c["row"], c["col"]): normalise(c["text"]) for c in truth["cells"]}
            for cell in (cell for cell in found["cells"] if cell["text"]):
                is_right = texts.get((cell["row"], cell["col"])) == normalise(cell["text"])
                counts[truth["kind"]][cell["confidence"] >= DOUBTFUL, is_right] += 1
    for kind, count in counts.items():
        for is_sure, name in ((True, "sure"), (False, "doubtful")):
            total = count[is_sure, True] + count[is_sure, False]
            print(f"{kind}, {name}: {count[is_sure, True]} of {total} cells right")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--ocr", choices=ENGINES, default="rapidocr")
    args = parser.parse_args()

    set_threads(1)
    truths = [t for t in map(json.loads, args.truth.read_text().splitlines()) if t["kind"] != "pdf"]
    predictions = list(predict(truths, args.truth.parents[1], args.ocr))
    args.out.mkdir(parents=True, exist_ok=True)
    saved = args.out / "predictions.jsonl"
    saved.write_text("".join(json.dumps(record) + "\n" for record in predictions))

    scorer = runpy.run_path(str(args.scorer))
    expected, found = scorer["load"](args.truth), scorer["load"](saved)
    report = scorer["score"]({truth["id"]: expected[truth["id"]] for truth in truths}, found)
    for kind, scores in report.items():
        print(kind, *(f"{name} {scores[name] or 0:.3g}" for name in METRICS), sep="  ")
    report_confidence({truth["id"]: truth for truth in truths}, predictions, scorer["normalise"])


if __name__ == "__main__":
    main()
