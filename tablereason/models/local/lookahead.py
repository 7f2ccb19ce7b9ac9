"""Prompt-lookup decoding: a reply that copies from its prompt needs few forward passes.

Reading twenty tokens costs little more than reading one. So each pass also reads a guess at
what comes next, and is taken back as far as the model then chooses otherwise.
"""

import torch

from tablereason.models.local.engine import Sequence

_MATCH_LENGTHS = (16, 8, 4, 2)
_GUESSED_PER_MATCHED = 2


class Lookahead:
    def __init__(self, sequence: Sequence) -> None:
        self._sequence = sequence
        self._history = list(sequence.prompt)
        self._guess: list[int] = []
        cache = sequence.cache
        self._can_take_back = cache.is_croppable and not any(cache.is_sliding)

    @property
    def logits(self) -> torch.Tensor:
        """Of the token after those appended."""
        return self._sequence.logits[0, -1 - len(self._guess)]

    def append(self, tokens: list[int]) -> None:
        sequence = self._sequence
        self._history += tokens
        if self._guess[: len(tokens)] == tokens:
            del self._guess[: len(tokens)]
            return
        if self._guess:
            sequence.cache.crop(-len(self._guess))
            sequence.length -= len(self._guess)
        room = sequence.engine.context_tokens - sequence.length - len(tokens)
        self._guess = continuation(self._history)[: max(0, room)] if self._can_take_back else []
        read = torch.tensor([tokens + self._guess], device=sequence.engine.model.device)
        sequence.read(input_ids=read, logits_to_keep=len(self._guess) + 1)


def continuation(tokens: list[int]) -> list[int]:
    """What followed the last time that the tokens ended as they do now."""
    text = "".join(map(chr, tokens))  # for str's quick search
    for length in _MATCH_LENGTHS:
        if (start := text.rfind(text[-length:], 0, -1)) >= 0:
            return tokens[start + length :][: length * _GUESSED_PER_MATCHED]
    return []
