"""DiVA-Former and its baselines: a small network in front of a frozen model."""

from typing import Literal

from pydantic import Field

from tablereason.align.recipe import Recipe, RecipeOptions, Stage
from tablereason.align.recipes.table_llava import INSTRUCTIONS
from tablereason.errors import SetupError


class Options(RecipeOptions):
    method: Literal["diva", "direct", "adapter", "resampler"] = "diva"
    modality: Literal["both", "vision", "text"] = "both"
    layers: int = Field(2, ge=1)
    gate: float = Field(1e-3, allow_inf_nan=False)
    """Where DiVA's gates start."""
    queries: int = Field(128, ge=1)
    """Of the resampler."""


def build(options: Options) -> Recipe:
    if options.method == "diva" and options.modality == "text":
        raise SetupError("DiVA's queries are visual tokens. For text alone, choose another method.")
    stage = Stage("tuning", INSTRUCTIONS, ("wrapper",), learning_rate=1e-4, batch_size=64)
    return Recipe(
        () if options.method == "direct" else (stage,),
        wrapper="diva",
        wrapper_options=options.model_dump(),
        reads_table_text=options.modality != "vision",
    )
