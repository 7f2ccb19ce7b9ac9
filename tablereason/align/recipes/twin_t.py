"""Twin-T: instruction tuning through a dual-head encoder, then MINT on preference pairs."""

from functools import partial

from pydantic import Field

from tablereason.align.recipe import Part, Recipe, RecipeOptions, Stage
from tablereason.align.recipes.table_llava import INSTRUCTIONS
from tablereason.align.recipes.twin_t_mint import encode_pair, mint_loss
from tablereason.errors import SetupError

_EVERYTHING: tuple[Part, ...] = ("vision", "connector", "language")
_OF_THE_ENCODER = {"gating", "schur", "alpha", "tau", "lam"}


class Options(RecipeOptions):
    """The switches are those of the paper's ablation."""

    stage1: bool = True
    dual_head: bool = True
    gating: bool = True
    schur: bool = True
    stage2: bool = True
    num_key: bool = True
    low_entropy: bool = True
    text_visual: bool = True
    alpha: float | None = Field(None, gt=0, allow_inf_nan=False)
    tau: float | None = Field(None, ge=0, allow_inf_nan=False)
    lam: float | None = Field(None, gt=0, allow_inf_nan=False)
    lora: bool = False
    """Train through LoRA, where memory is short."""


def build(options: Options) -> Recipe:
    stages, rate = [], 1e-4 if options.lora else 2e-5
    if options.stage1:
        stages.append(Stage("tuning", (*INSTRUCTIONS, "preference"), _EVERYTHING, rate, 128))
    terms = {name: getattr(options, name) for name in ("num_key", "low_entropy", "text_visual")}
    if options.stage2 and any(terms.values()):
        loss = partial(mint_loss, **terms)
        stages.append(
            Stage("mint", ("preference",), ("language",), rate / 10, 64, encode_pair, loss)
        )
    if not stages:
        raise SetupError("Both stages of twin-t are switched off. Leave one on.")
    is_dual = options.stage1 and options.dual_head
    return Recipe(
        tuple(stages),
        lora=stages[0].trains if options.lora else (),
        wrapper="twin-t" if is_dual else None,
        wrapper_options=options.model_dump(include=_OF_THE_ENCODER) if is_dual else {},
    )
