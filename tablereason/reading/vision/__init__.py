"""Tables found in pixels. docs/reading-images.md describes the stages."""

from tablereason.reading.vision.finder import find_tables

__all__ = ["find_tables"]
