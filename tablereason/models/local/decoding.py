"""Greedy decoding under a JSON schema, and the scoring of given replies."""

import math
from itertools import islice
from threading import Event
from typing import Any, NamedTuple

import llguidance
import llguidance.numpy
import torch

from tablereason.errors import ModelError
from tablereason.models.local.engine import Sequence
from tablereason.models.local.lookahead import Lookahead

# The spacing that models have seen most; leaving it free lets them write blanks without end.
_JSON_STYLE: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_LOOP_TOKENS, _LOOP_REPEATS = 240, 4
_SCORING_BATCH_TOKENS = 8_192


class Decoded(NamedTuple):
    text: str
    n_tokens: int
    finish_reason: str


def decode(
    sequence: Sequence,
    schema: dict[str, Any] | None,
    max_tokens: int,
    stop: list[str],
    abandoned: Event,
) -> Decoded:
    engine = sequence.engine
    grammar = _Grammar(engine.grammar_tokenizer, schema) if schema else None
    max_tokens = min(max_tokens, engine.context_tokens - sequence.length)
    tokens: list[int] = []
    unread: list[int] = []
    reader = Lookahead(sequence)

    def result(finish_reason: str, end: int | None = None) -> Decoded:
        text = engine.tokenizer.decode(tokens, skip_special_tokens=True)
        return Decoded(text[:end].strip(), len(tokens), finish_reason)

    while True:
        # Keys and punctuation are certain, so they share one forward pass with the chosen token.
        forced = grammar.take_forced() if grammar else []
        tokens += forced
        if grammar and grammar.is_complete and len(tokens) <= max_tokens:
            return result("stop")
        if len(tokens) >= max_tokens or is_looping(tokens) or abandoned.is_set():
            return result("length")
        if unread + forced:
            reader.append(unread + forced)
        logits = reader.logits.float().cpu()
        token = grammar.choose(logits) if grammar else int(logits.argmax())
        if token in engine.end_tokens:
            return result("stop")
        tokens.append(token)
        unread = [token]
        if stop:
            text = engine.tokenizer.decode(tokens, skip_special_tokens=True)
            if ends := [text.index(word) for word in stop if word in text]:
                return result("stop", min(ends))


def is_looping(tokens: list[int]) -> bool:
    """Greedy decoding does not leave a loop, so going on to the limit only wastes time."""
    recent = tokens[-_LOOP_TOKENS:]
    periods = range(1, _LOOP_TOKENS // _LOOP_REPEATS + 1)
    return len(recent) == _LOOP_TOKENS and any(recent[n:] == recent[:-n] for n in periods)


@torch.inference_mode()
def score(sequence: Sequence, choices: list[str]) -> list[float]:
    """Each choice's log-probability as the whole reply. The prompt is read only once."""
    engine = sequence.engine
    texts = [engine.reply_opening + engine.as_plain_text(choice) for choice in choices]
    remaining = map(engine.tokenize, texts)
    endings = [*engine.end_tokens, *engine.tokenize(".")]
    scores: list[float] = []
    while batch := list(islice(remaining, max(1, _SCORING_BATCH_TOKENS // sequence.length))):
        width = max(map(len, batch))
        padded = [tokens + [engine.end_tokens[0]] * (width - len(tokens)) for tokens in batch]
        targets = torch.tensor(padded, device=engine.model.device)
        branches = sequence.fork()
        branches.cache.batch_repeat_interleave(len(batch))
        branches.read(input_ids=targets, logits_to_keep=0)  # padding, being last, changes nothing
        logits = torch.cat([sequence.logits.expand(len(batch), -1, -1), branches.logits], dim=1)
        for tokens, steps in zip(batch, logits.float().log_softmax(-1), strict=True):
            spelt = steps[range(len(tokens)), tokens].sum()
            scores.append(float(spelt + steps[len(tokens), endings].logsumexp(0)))
    return scores


class _Grammar:
    def __init__(self, tokenizer: Any, schema: dict[str, Any]) -> None:
        source = llguidance.LLMatcher.grammar_from_json_schema(schema, defaults=_JSON_STYLE)
        self._tokenizer = tokenizer
        self._matcher = llguidance.LLMatcher(tokenizer, source, log_level=0)
        self._mask = llguidance.numpy.allocate_token_bitmask(1, tokenizer.vocab_size)

    @property
    def is_complete(self) -> bool:
        if self._matcher.is_error():
            raise ModelError(
                f"Cannot follow the schema ({self._matcher.get_error()}). Simplify it."
            )
        return self._matcher.is_stopped() or self._matcher.is_accepting()

    def take_forced(self) -> list[int]:
        tokens = self._matcher.compute_ff_tokens()
        self._matcher.consume_tokens(tokens)
        return tokens

    def choose(self, logits: torch.Tensor) -> int:
        allowed = logits.numpy()[None].copy()
        llguidance.numpy.fill_next_token_bitmask(self._matcher, self._mask)
        llguidance.numpy.apply_token_bitmask_inplace(allowed, self._mask)
        token, wanted = int(allowed.argmax()), int(logits.argmax())
        if token != wanted:
            # A model that wants `",` where only `"}` may come means to end the string. The best
            # allowed token would instead keep it open, with a look-alike quotation mark.
            spelling = self._tokenizer.decode_bytes([wanted])
            starts = (spelling[:end] for end in range(len(spelling) - 1, 0, -1) if b'"' in spelling)
            firsts = (self._tokenizer.tokenize_bytes(start)[0] for start in starts if b'"' in start)
            token = next((first for first in firsts if allowed[0, first] > -math.inf), token)
        self._matcher.consume_token(token)
        return token
