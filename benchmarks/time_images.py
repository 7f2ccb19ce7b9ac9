"""CPU time on rendered tables: tablereason, img2table and a stock RapidOCR pass, in one run.

    python benchmarks/time_images.py DATA/grids/truth.jsonl [--every 10]

Needs img2table, with opencv-contrib-python as the only OpenCV installed.
Each reader has one thread and its models loaded, and the three take
turns on each picture, so that they meet the same load.
"""

import argparse
import json
import os
import time
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", ORT_DISABLE_TELEMETRY="1")

import img2table.document
import img2table.ocr
import rapidocr
from PIL import Image

from tablereason.reading.ocr import set_threads
from tablereason.reading.vision import find_tables

MODELS = Path(rapidocr.__file__).parent / "models"
STOCK = {
    "Det.model_path": str(MODELS / "PP-OCRv6_det_small.onnx"),
    "Cls.model_path": str(MODELS / "ch_ppocr_mobile_v2.0_cls_mobile.onnx"),
    "Rec.model_path": str(MODELS / "PP-OCRv6_rec_small.onnx"),
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    "EngineConfig.onnxruntime.inter_op_num_threads": 1,
    "Global.log_level": "error",
}


def readers():
    set_threads(1)
    peer_ocr = img2table.ocr.RapidOCR(params={**STOCK, "Global.use_cls": False})
    return {
        "tablereason": lambda path: find_tables(Image.open(path).convert("RGB")),
        "img2table": lambda path: img2table.document.Image(path).extract_tables(
            ocr=peer_ocr, borderless_tables=True
        ),
        "RapidOCR": rapidocr.RapidOCR(params=STOCK),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth table")
    args = parser.parse_args()

    truths = map(json.loads, args.truth.read_text().splitlines())
    files = sorted(
        str(args.truth.parents[1] / t["file"]) for t in truths if t["kind"] == "rendered"
    )
    files = files[:: args.every]
    contenders = readers()
    for read in contenders.values():
        read(min(files, key=os.path.getsize))  # loads the models
    seconds = dict.fromkeys(contenders, 0.0)
    for path in files:
        for name, read in contenders.items():
            start = time.process_time()
            read(path)
            seconds[name] += time.process_time() - start
    for name, total in seconds.items():
        share = seconds["tablereason"] / total
        print(
            f"{name}: {total / len(files):.2f} CPU s a table; tablereason takes {share:.2f} of it"
        )
    print(f"{len(files)} tables")


if __name__ == "__main__":
    main()
