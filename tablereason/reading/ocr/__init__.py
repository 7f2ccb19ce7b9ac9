"""Text recognition behind one small interface."""

from tablereason.reading.ocr.engines import ENGINES, Engine, Reading, load_engine, set_threads
from tablereason.reading.ocr.lines import Line, read_lines

__all__ = ["ENGINES", "Engine", "Line", "Reading", "load_engine", "read_lines", "set_threads"]
