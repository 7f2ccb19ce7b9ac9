"""What a question gives back."""

from typing import Any, Literal

from pydantic import BaseModel

from tablereason.tables import BBox

Support = Literal["cells", "computed", "none", "not_found"]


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
    row: int | None = None
    col: int | None = None
    text: str
    bbox: BBox | None = None
    row_header: str = ""
    column_header: str = ""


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
