"""Instructions from prompts/align_*.j2, each of which picks among several wordings."""

from functools import cache
from random import Random
from typing import Any

from tablereason.models.prompts import Prompts

_prompts = cache(Prompts)


def instruction(name: str, random: Random, **variables: Any) -> str:
    return _prompts().render(f"align_{name}", pick=random.choice, **variables)
