"""What is asked, and the shape that its answer must have."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError, model_validator

from tablereason.errors import InputError

MAX_QUESTION_CHARACTERS = 20_000

Shape = Literal["values", "label", "text"]
StructureTask = Literal["size", "cell_text", "cell_position", "row_or_column", "merged", "table"]


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    question: str
    shape: Shape = "values"
    labels: list[str] = []
    """The allowed answers. Giving them makes the shape `label`."""
    context: str = ""
    """Text that goes with the question: a caption, what the labels mean, how to round."""
    pages: list[PositiveInt] | str | None = None
    """The pages to look at, as numbers or as in "2-5,7"."""
    task: StructureTask | None = None
    """Says outright that the question is about the table's structure, and of which kind."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.question.strip():
            raise ValueError("the question is empty; say what you want to know")
        if len(self.question) + len(self.context) > MAX_QUESTION_CHARACTERS:
            raise ValueError(f"it is over {MAX_QUESTION_CHARACTERS:,} characters; shorten it")
        if self.labels:
            self.shape = "label"
        if self.shape == "label" and len({label.strip() for label in self.labels} - {""}) < 2:
            raise ValueError("give at least two labels to choose from")
        return self

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Self:
        """The question in a chain's input, which may hold other keys too."""
        try:
            return cls(
                **{k: v for k, v in fields.items() if k in cls.model_fields and v is not None}
            )
        except ValidationError as error:
            raise InputError(f"Bad question: {describe_invalid(error)}.") from None


def describe_invalid(error: ValidationError) -> str:
    """Pydantic's findings on one line, without the input."""
    return "; ".join(
        ": ".join([*map(str, found["loc"]), found["msg"].removeprefix("Value error, ")])
        for found in error.errors()[:3]
    )
