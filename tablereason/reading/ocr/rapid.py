"""PaddleOCR's recognition model, as shipped in rapidocr's wheel, on ONNX Runtime.

The model is run directly: rapidocr's own wrapper pads every crop to the width of a long line,
and reports neither the weakest character nor where the characters stand.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from tablereason.reading.ocr.engines import Glyph, Reading

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

INPUT_HEIGHT = 48
MIN_INPUT_WIDTH = 32
MOST_THREADS = 8
STRIDE = 8  # input pixels for each output step
SMALLEST_CHANCE = 0.001
EASILY_MISSED = " .,-"


def model_path() -> Path:
    return Path(
        str(distribution("rapidocr").locate_file("rapidocr/models/PP-OCRv6_rec_small.onnx"))
    )


def open_model() -> "InferenceSession":
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it keeps a plan for every width it has seen
    return onnxruntime.InferenceSession(model_path(), options, ["CPUExecutionProvider"])


def characters_of(model: "InferenceSession") -> list[str]:
    return model.get_modelmeta().custom_metadata_map["character"].splitlines()


class Recogniser:
    def __init__(self, threads: int | None) -> None:
        self._model = open_model()
        self._threads = threads or min(os.cpu_count() or 1, MOST_THREADS)
        self._alphabet = ["", *characters_of(self._model), " "]
        self._missable = {mark: self._alphabet.index(mark) for mark in EASILY_MISSED}

    def recognise(self, crops: Sequence[np.ndarray]) -> list[Reading]:
        if self._threads == 1:
            return list(map(self._read, crops))
        # A crop is too small to share between threads, so each thread takes crops of its own.
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(self._read, crops))

    def _read(self, crop: np.ndarray) -> Reading:
        width = max(1, round(crop.shape[1] * INPUT_HEIGHT / crop.shape[0]))
        padded_width = max(MIN_INPUT_WIDTH, -(-width // STRIDE) * STRIDE)
        pixels = np.ones((1, 3, INPUT_HEIGHT, padded_width), np.float32)
        pixels[..., :width] = cv2.resize(crop, (width, INPUT_HEIGHT)) / 127.5 - 1
        steps = self._model.run(None, {"x": pixels})[0][0]
        return self._decode(steps, STRIDE / width)

    def _decode(self, steps: np.ndarray, step_width: float) -> Reading:
        """Greedy CTC: each run of one label other than the blank is a character."""
        labels = steps.argmax(axis=1)
        starts = np.flatnonzero(np.diff(labels, prepend=-1))
        glyphs = []
        written = [run for run in pairwise([*starts.tolist(), len(labels)]) if labels[run[0]]]
        for (start, end), (following, _) in pairwise([*written, (len(labels), 0)]):
            label = labels[start]
            peak = steps[start + steps[start:end, label].argmax()]
            rivals = np.flatnonzero(peak[1:] >= min(SMALLEST_CHANCE, peak[label])) + 1
            followers = {
                mark: float(steps[start if mark == " " else end : following, index].max(initial=0))
                for mark, index in self._missable.items()
            }
            chances = {self._alphabet[rival]: float(peak[rival]) for rival in rivals}
            glyphs.append(
                Glyph(self._alphabet[label], (start + 0.5) * step_width, chances, followers)
            )
        return Reading(
            "".join(glyph.text for glyph in glyphs),
            min((glyph.chances[glyph.text] for glyph in glyphs), default=0.0),
            tuple(glyphs),
        )
