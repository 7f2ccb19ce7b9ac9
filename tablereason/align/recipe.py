"""What a recipe can say. The trainer does the rest."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from tablereason.align.encoding import Encoder, Inputs, reply_loss
from tablereason.align.sharegpt import Sample

Part = Literal["vision", "connector", "language", "wrapper"]


class RecipeOptions(BaseModel):
    """A recipe's own `--option`s."""

    model_config = ConfigDict(extra="forbid")


@dataclass(frozen=True)
class Stage:
    name: str
    kinds: tuple[str, ...]
    """Of samples."""
    trains: tuple[Part, ...]
    learning_rate: float
    batch_size: int
    """Samples in one step, over all devices."""
    inputs: Callable[[Encoder, Sample], Inputs] = Encoder.encode
    """One sample as tensors, `labels` among them."""
    loss: Callable[[Any, Inputs], Any] = reply_loss
    """From the model and those tensors. In a batch, samples weigh as much as their replies."""


@dataclass(frozen=True)
class Recipe:
    stages: tuple[Stage, ...]
    lora: tuple[Part, ...] = ()
    """The parts that are trained through LoRA; the others are trained whole."""
    wrapper: str | None = None
    """A name in `models.local.trained.WRAPPERS`."""
    wrapper_options: dict[str, Any] = field(default_factory=dict)
    reads_table_text: bool = False
    """Whether the wrapper gets each picture's tables as text too."""

    @property
    def trained_whole(self) -> set[Part]:
        """The parts of the base model whose own weights change."""
        return {part for stage in self.stages for part in stage.trains} - {*self.lora, "wrapper"}
