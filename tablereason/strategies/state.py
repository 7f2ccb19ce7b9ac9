"""What a graph carries from stage to stage, and what it is given for one run."""

import operator
from dataclasses import dataclass, field
from typing import Annotated, Any, TypedDict

from pydantic import BaseModel, ConfigDict

from tablereason.answer import Answer, Support, Usage
from tablereason.defaults import DEFAULT_TOP_PAGES
from tablereason.models import Caller, connect
from tablereason.question import Shape, StructureTask
from tablereason.reading import Document


class State(TypedDict, total=False):
    """Plain data only, so that a checkpoint holds no pixels, keys or objects."""

    # The input: a path and the fields of a Question.
    source: str
    question: str
    shape: Shape
    labels: list[str]
    context: str
    task: StructureTask | None
    pages: Any
    # The output: the fields of an Answer.
    answer: list[str]
    support: Support
    evidence: list[dict[str, Any]]
    computation: str | None
    steps: Annotated[list[dict[str, Any]], operator.add]
    notes: Annotated[list[str], operator.add]


@dataclass
class Context:
    caller: Caller = field(default_factory=lambda: Caller(connect()))
    document: Document | None = None
    """The opened source; without it each stage opens the path in the state."""
    top_pages: int = DEFAULT_TOP_PAGES


class StrategyOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")


def answer_of(state: State) -> Answer:
    answer = Answer.model_validate(state)
    answer.usage = sum((step.usage for step in answer.steps), Usage())
    answer.notes = [*dict.fromkeys(answer.notes)]
    return answer
