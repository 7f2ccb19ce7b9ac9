"""What a question gives back."""

from typing import Any, Literal

from pydantic import BaseModel

from tablereason.tables import BBox

Support = Literal["cells", "computed", "none", "not_found"]
SUPPORT_MEANINGS: dict[Support, str] = {
    "cells": "Taken from the source.",
    "computed": "Computed from the source's cells.",
    "none": "This is the model's own word; no cell confirms it.",
    "not_found": "The source does not answer the question.",
}


class Usage(BaseModel):
    """What was spent. `cached_tokens` is the part of `input_tokens` that the server reused."""

    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})


class Evidence(BaseModel):
    """A cell behind the answer, or a passage of prose, which has no row or column."""

    page: int
    sheet: str | None = None
    """The page's name, in a workbook."""
    row: int | None = None
    col: int | None = None
    text: str
    bbox: BBox | None = None
    table: int | None = None
    """Where the chosen pages have several tables, its number: 2 for t2 in `computation`."""
    row_header: str = ""
    column_header: str = ""

    @property
    def address(self) -> str:
        """As `computation` writes it."""
        table = f"t{self.table}" if self.table else ""
        return f"{table}r{self.row}c{self.col}" if self.row else ""


class Step(BaseModel):
    """One finished stage of a strategy."""

    name: str
    output: dict[str, Any] = {}
    seconds: float = 0.0
    usage: Usage = Usage()
    saved: Usage = Usage()
    """What the replies that came from the reply cache had cost when they were new."""


class Answer(BaseModel):
    answer: list[str]
    support: Support = "none"
    """Where the answer came from, which does not say that it is right."""
    evidence: list[Evidence] = []
    computation: str | None = None
    pages: list[int] = []
    """The pages that the model was given, best first."""
    steps: list[Step] = []
    usage: Usage = Usage()
    notes: list[str] = []
    """What the person should know, such as a page that was left out."""

    def __str__(self) -> str:
        return "not found" if self.support == "not_found" else "; ".join(self.answer)
