"""The last node of most strategies: a call that ends in an answer of the question's shape."""

from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, create_model

from tablereason.models import Reply, brief
from tablereason.models.replies import ReplyT, unparseable
from tablereason.question import Question, Shape
from tablereason.strategies.stage import Stage, Update

ANSWER_TOKENS = 4096
_PLAIN_TOKENS = {"values": 96, "text": 512}


class Bare(Reply):
    pass


class Reasoned(Reply):
    reasoning: str = brief("your reasoning, step by step", maxLength=240)


async def give_answer(
    stage: Stage, prompt: str, before: type[Reply] = Reasoned, **variables: Any
) -> Update:
    """Asks for the fields of `before` and then the answer."""
    if before is Bare and stage.caller.endpoint.is_small and stage.question.shape != "label":
        return await stage.fitting(lambda: _answer_plainly(stage, prompt, variables))
    reply = await stage.ask(prompt, with_answer(before, stage.question), ANSWER_TOKENS, **variables)
    values = answer_values(reply)
    return reply.model_dump() | {"answer": values, "support": "none" if values else "not_found"}


async def _answer_plainly(stage: Stage, prompt: str, variables: dict[str, Any]) -> Update:
    """Small models answer worse inside JSON, and a lone answer needs none."""

    def parse(text: str) -> str:
        if stage.question.shape == "values":
            text = text.rpartition("Answer:")[2].strip().removesuffix(".")
        if not text:
            raise unparseable("it is empty")
        return text

    parts, limit = await stage.message(prompt, **variables), _PLAIN_TOKENS[stage.question.shape]
    return {
        "answer": [await stage.caller.text(parts, parse, limit, stage.meter)],
        "support": "none",
    }


def with_answer(before: type[ReplyT], question: Question) -> type[ReplyT]:
    return _with_answer(before, question.shape, tuple(question.labels))


def answer_values(reply: Any) -> list[str]:
    values = reply.answer if isinstance(reply.answer, list) else [reply.answer]
    return [value for value in values if value]


@lru_cache(maxsize=256)
def _with_answer(before: type[Reply], shape: Shape, labels: tuple[str, ...]) -> Any:
    field: tuple[Any, Any]
    if shape == "values":
        # Asked for a list, a small model goes on to copy the whole row.
        field = list[str], brief("a value", type="string", minLength=1, maxLength=120)
    elif shape == "text":
        field = str, Field(description="the answer")
    else:
        field = _label_type(labels), Field()
    return create_model("Answer", __base__=before, answer=field)


def _label_type(labels: tuple[str, ...]) -> Any:
    by_spelling = {_plain(label): label for label in labels}

    def as_listed(value: Any) -> Any:
        return value if value in labels else by_spelling.get(_plain(str(value)), value)

    return Annotated[Literal[labels], BeforeValidator(as_listed)]


def _plain(label: str) -> str:
    return label.strip(" .").casefold()
