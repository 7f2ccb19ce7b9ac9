"""Table-LLaVA: the connector learns recognition, then it and the language model instructions."""

from tablereason.align.recipe import Recipe, RecipeOptions, Stage

INSTRUCTIONS = (
    *("size", "cell_extraction", "cell_location", "row_column", "merged_cells", "recognition"),
    *("question", "multi_turn"),
)


class Options(RecipeOptions):
    lora: bool = False
    """Train the language model through LoRA, where memory is short."""


def build(options: Options) -> Recipe:
    rate = 1e-4 if options.lora else 2e-5
    stages = (
        Stage("pretraining", ("recognition",), ("connector",), learning_rate=1e-3, batch_size=256),
        Stage("tuning", INSTRUCTIONS, ("connector", "language"), rate, batch_size=128),
    )
    return Recipe(stages, lora=("language",) if options.lora else ())
