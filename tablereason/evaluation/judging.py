"""A model's verdicts on a run's answers, kept in the run's `judgements.jsonl`."""

import os
from collections.abc import Iterator

from langchain_core.language_models import BaseChatModel
from pydantic import Field

from tablereason.errors import ModelError, SetupError, TransientError
from tablereason.evaluation.folder import appending, read_lines, replace_file, to_line
from tablereason.evaluation.records import Record
from tablereason.evaluation.results import Results, verdict_key
from tablereason.evaluation.settings import SERVER_CONCURRENCY
from tablereason.evaluation.worker import for_each, wait_for
from tablereason.models import Caller, Meter, Reply, brief, connect

_VERDICT_TOKENS = 512


class BinaryVerdict(Reply):
    reasoning: str = brief("how the two answers compare, in one sentence", maxLength=160)
    is_correct: bool

    @property
    def value(self) -> float:
        return float(self.is_correct)


class GradedVerdict(Reply):
    reasoning: str = brief("how the two answers compare, in one sentence", maxLength=160)
    # Whole numbers, since servers enforce their bounds but not those of fractions.
    points: int = Field(ge=0, le=10, json_schema_extra={"enum": [*range(11)]})

    @property
    def value(self) -> float:
        return self.points / 10


_VERDICTS: dict[str, type[BinaryVerdict | GradedVerdict]] = {
    "binary": BinaryVerdict,
    "graded": GradedVerdict,
}


def judge(
    folder: str | os.PathLike[str],
    model: str | BaseChatModel,
    scale: str = "binary",
    *,
    base_url: str | None = None,
    concurrency: int = SERVER_CONCURRENCY,
    cache: bool = True,
) -> list[str]:
    """Judges what this judge has not judged yet, and gives notes for the user."""
    if scale not in _VERDICTS:
        raise SetupError(f"The judge's scale is {' or '.join(_VERDICTS)}, not {scale!r}.")
    results, caller = Results(folder), Caller(connect(model, base_url=base_url), cache=cache)
    name, failures = f"{caller.endpoint.name} ({scale})", []
    with results.folder.locked():
        kept = list(read_lines(results.verdicts_file))
        own = {verdict["key"] for verdict in kept if verdict["judge"] == name}
        # The last line's judge is the one that counts. Rewriting also mends a torn line.
        kept.sort(key=lambda verdict: verdict["judge"] == name)
        replace_file(results.verdicts_file, map(to_line, kept))

        def unjudged() -> Iterator[Record]:
            for row in results.folder.rows():
                if row["prediction"] and verdict_key(row) not in own and results.gold(row):
                    yield row

        async def work(row: Record) -> None:
            prompt = caller.prompts.render(
                f"judge_{scale}",
                question=row["item"]["question"]["question"],
                gold=results.gold(row),
                answer=row["answer"] or row["prediction"],
            )
            try:
                reply = await caller.structured(
                    [prompt], _VERDICTS[scale], _VERDICT_TOKENS, Meter()
                )
            except TransientError:  # the retries are spent; verdicts so far are kept
                raise
            except ModelError as error:
                failures.append(str(error))
            else:
                append(
                    {
                        "key": verdict_key(row),
                        "judge": name,
                        "score": reply.value,
                        "reasoning": reply.reasoning,
                    }
                )

        with appending(results.verdicts_file) as append:
            wait_for(for_each(unjudged(), work, concurrency))
    return [f"The judge failed on {len(failures)} items. {failures[0]}"] if failures else []
