"""What a user can set for any recipe."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """Steps, epochs and batch size apply to each stage; None leaves the recipe's own."""

    max_steps: int | None = None
    epochs: int = 1
    batch_size: int | None = None
    learning_rate: float | None = None
    """Of the first stage; later ones keep their proportion to it."""
    rank: int = 8
    alpha: int = 16
    image_size: int | None = None
    """The longest edge in pixels; None is what the embedded model would be given."""
    max_length: int = 8192
    """In tokens, pictures included."""
    validation_samples: int = 256
    checkpoint_steps: int = 100
    recompute: bool | None = None
    """Activation checkpointing; None switches it on except on a CPU."""
    seed: int = 0
