"""Sentence vectors from MiniLM, on ONNX Runtime."""

import os
from collections.abc import Sequence
from math import ceil
from threading import Condition
from typing import Any

import numpy as np
from cachetools import cached

from tablereason.errors import SetupError

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
MAX_TOKENS = 256  # the length that the model was trained on

_WEIGHTS = "onnx/model_quantized.onnx"
_MAX_CHARACTERS = 10 * MAX_TOKENS  # spares the tokenizer what would be cut anyway
_TOKENS_IN_A_PASS = 2 * MAX_TOKENS


def embed(texts: Sequence[str]) -> np.ndarray:
    """One unit vector a row. Raises SetupError if the model cannot be had.

    Texts of one length share a pass, and with it their 8-bit rounding, so a vector varies a
    little with its company.
    """
    tokenizer, session = _load()
    tokens = [
        tokenizer.encode(text[:_MAX_CHARACTERS].encode(errors="replace").decode()).ids
        for text in texts
    ]
    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    lengths = np.array([*map(len, tokens)])
    for length in set(lengths):
        alike = np.flatnonzero(lengths == length)
        for rows in np.array_split(alike, ceil(len(alike) * length / _TOKENS_IN_A_PASS)):
            ids = np.array([tokens[row] for row in rows], np.int64)
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            vectors[rows] = session.run(None, inputs)[0].mean(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@cached({}, condition=Condition())
def _load() -> tuple[Any, Any]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(_fetch("tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the texts are too short to gain from more
    options.enable_mem_pattern = False  # it keeps a plan for every length it has seen
    session = onnxruntime.InferenceSession(_fetch(_WEIGHTS), options, ["CPUExecutionProvider"])
    return tokenizer, session


def _fetch(file: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(path := try_to_load_from_cache(MODEL, file), str):
        return path
    try:
        return hf_hub_download(MODEL, file)
    except Exception as error:  # those of its HTTP client have no base in common with its own
        raise SetupError(
            f"Cannot download the embedding model {MODEL} (23 MB). "
            "Connect to the network once, or copy it into the Hugging Face cache."
        ) from error
