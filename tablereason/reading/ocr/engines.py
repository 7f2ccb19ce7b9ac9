"""What an OCR engine must do, and the engines by name."""

import threading
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, Protocol

from tablereason.errors import SetupError

if TYPE_CHECKING:
    import numpy as np

_MODULES = {"rapidocr": "rapid", "paddleocr": "paddle"}
ENGINES = tuple(_MODULES)

_loading = threading.Lock()
_threads: int | None = None


class Glyph(NamedTuple):
    text: str
    position: float
    """As a share of the crop's width."""
    chances: dict[str, float]
    """Of every character that it may be, `text` included."""
    followers: dict[str, float]
    """The chances of spaces and small marks that may have been passed over after it."""


class Reading(NamedTuple):
    text: str
    confidence: float
    glyphs: tuple[Glyph, ...] = ()
    """Empty if the engine does not tell."""


class Engine(Protocol):
    def recognise(self, crops: Sequence["np.ndarray"]) -> list[Reading]:
        """Read grey pictures of one line each, dark on light. Thread-safe."""


def set_threads(n: int) -> None:
    """Limit this process's image work to `n` threads."""
    import cv2

    global _threads
    _threads = n
    cv2.setNumThreads(n)


def load_engine(name: str) -> Engine:
    if name not in ENGINES:
        raise SetupError(f"There is no OCR engine {name!r}. Choose {' or '.join(ENGINES)}.")
    with _loading:
        return _load(name, _threads)


@cache
def _load(name: str, threads: int | None) -> Engine:
    return import_module(f"{__package__}.{_MODULES[name]}").Recogniser(threads)
