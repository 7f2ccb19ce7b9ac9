"""The paddleocr package's recogniser, on the model file that rapidocr ships: nothing is fetched."""

import json
import os
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from tablereason.errors import MissingExtraError
from tablereason.reading.ocr.engines import Reading
from tablereason.reading.ocr.rapid import (
    INPUT_HEIGHT,
    MIN_INPUT_WIDTH,
    characters_of,
    model_path,
    open_model,
)

MODEL_NAME = "PP-OCRv6_small_rec"


class Recogniser:
    def __init__(self, threads: int | None) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK", "True")
        try:
            from paddleocr import TextRecognition
        except ModuleNotFoundError as error:
            raise MissingExtraError.of("The OCR engine paddleocr", "paddle") from error

        self._lock = threading.Lock()  # paddleocr does not promise thread safety
        with TemporaryDirectory() as folder:
            _write_model(Path(folder))
            self._model = TextRecognition(
                model_name=MODEL_NAME,
                model_dir=folder,
                device="cpu",
                engine="onnxruntime",
                engine_config={"intra_op_num_threads": threads or 0, "enable_mem_pattern": False},
            )

    def recognise(self, crops: Sequence[np.ndarray]) -> list[Reading]:
        pictures = [cv2.cvtColor(crop, cv2.COLOR_GRAY2BGR) for crop in crops]
        with self._lock:
            results = self._model.predict(pictures) if pictures else []
        return [Reading(result["rec_text"], float(result["rec_score"])) for result in results]


def _write_model(folder: Path) -> None:
    resize = {"RecResizeImg": {"image_shape": [3, INPUT_HEIGHT, MIN_INPUT_WIDTH]}}
    settings = {
        "Global": {"model_name": MODEL_NAME},
        "PreProcess": {"transform_ops": [resize]},
        "PostProcess": {"name": "CTCLabelDecode", "character_dict": characters_of(open_model())},
    }
    # JSON is YAML too.
    (folder / "inference.yml").write_text(json.dumps(settings, ensure_ascii=False), "utf-8")
    shutil.copy(model_path(), folder / "inference.onnx")
