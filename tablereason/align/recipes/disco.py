"""DiSCo: LoRA on a table's structure and on its content, kept apart."""

from tablereason.align.recipe import Part, Recipe, RecipeOptions, Stage


class LoraOptions(RecipeOptions):
    connector: bool = False
    """Also adapt the connector. The tower stays frozen, so a step costs hardly more."""
    vision: bool = False
    """Also adapt the vision tower and the connector."""


class Options(LoraOptions):
    local_content: bool = True


def lora_recipe(kinds: tuple[str, ...], options: LoraOptions) -> Recipe:
    parts: tuple[Part, ...] = ("language",)
    if options.connector or options.vision:
        parts += ("connector",)
    if options.vision:
        parts += ("vision",)
    stage = Stage("alignment", kinds, trains=parts, learning_rate=1e-4, batch_size=64)
    return Recipe((stage,), lora=parts)


def build(options: Options) -> Recipe:
    local = ("local_content",) if options.local_content else ()
    return lora_recipe(("structure", "global_content", *local), options)
