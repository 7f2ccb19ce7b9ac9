"""The embedded model, on transformers."""

from tablereason.models.local.chat import ChatLocal

__all__ = ["ChatLocal"]
