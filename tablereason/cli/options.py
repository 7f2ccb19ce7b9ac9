"""The options that commands share."""

from pathlib import Path
from typing import Annotated

import typer

from tablereason.errors import SetupError
from tablereason.strategies import STRATEGIES

Model = Annotated[
    str | None,
    typer.Option(
        help="PROVIDER:NAME, with local, vllm, openai, anthropic, google_genai or ollama. "
        "Without it TABLEREASON_MODEL, or else a weak embedded model."
    ),
]
BaseUrl = Annotated[str | None, typer.Option(help="The address of the model's server.")]
Strategy = Annotated[str, typer.Option(help=f"One of {', '.join(STRATEGIES)}.")]
StrategyOptions = Annotated[
    list[str] | None,
    typer.Option("--option", help="An option of the strategy as NAME=VALUE; may be repeated."),
]
Prompts = Annotated[Path | None, typer.Option(help="A folder of prompts that replace ours.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither reuse nor keep any work.")]
Timeout = Annotated[float, typer.Option(help="Seconds to wait for one reply from a server.")]
MaxTokens = Annotated[int | None, typer.Option(min=1, help="The output limit of every call.")]
TopPages = Annotated[int, typer.Option(min=1, help="How many pages the model gets.")]
Ocr = Annotated[str, typer.Option(help="rapidocr or paddleocr.")]
Password = Annotated[
    str | None, typer.Option(envvar="TABLEREASON_PASSWORD", help="For protected PDFs.")
]
Encoding = Annotated[
    str | None, typer.Option(help="Of text files not in UTF-8 or UTF-16, such as cp1252.")
]
SmallModel = Annotated[
    bool | None,
    typer.Option(
        "--small-model/--strong-model", help="The model's class, where its name does not tell."
    ),
]


def parse_options(pairs: list[str] | None) -> dict[str, str]:
    if malformed := [pair for pair in pairs or [] if "=" not in pair]:
        raise SetupError(f"--option {malformed[0]} has no value. Write --option NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs or [])
