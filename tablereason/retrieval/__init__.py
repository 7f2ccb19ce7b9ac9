"""Which pages and rows matter to a question."""

from tablereason.retrieval.choice import Choice, choose_pages

__all__ = ["Choice", "choose_pages"]
