"""DiSCo's baseline: the same training on whole tables in HTML, Markdown and LaTeX."""

from tablereason.align.recipe import Recipe
from tablereason.align.recipes.disco import LoraOptions, lora_recipe

Options = LoraOptions


def build(options: Options) -> Recipe:
    return lora_recipe(("recognition",), options)
