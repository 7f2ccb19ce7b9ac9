"""Runs a loaded model over a conversation, reusing the work done on its images."""

import copy
import math
import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from hashlib import sha256
from io import BytesIO
from typing import Any

import torch
from cachetools import LRUCache
from PIL import Image

from tablereason.errors import ContextOverflowError
from tablereason.models.local.few_rows import speed_up_few_rows
from tablereason.models.local.loading import load_model

PREFIX_CACHE_TOKENS = 16_384
_END_OF_IMAGES = "\U000f0000"  # a private-use character, which marks where the prompt is split


@dataclass
class Sequence:
    """Tokens that the model has read, and the logits of the next one."""

    engine: "Engine"
    cache: Any = None
    logits: Any = None
    length: int = 0
    reused: int = 0
    head: tuple[int, ...] = ()
    """The tokens up to the end of the images."""
    prompt: tuple[int, ...] = ()
    """The tokens after the images."""
    rope_deltas: Any = None
    """Qwen models keep this offset of a sequence's positions on the model itself."""

    @torch.inference_mode()
    def read(self, logits_to_keep: int = 1, **inputs: Any) -> None:
        self.length += inputs["input_ids"].shape[1]
        if self.length > self.engine.context_tokens:
            raise ContextOverflowError(
                f"The request needs over {self.engine.context_tokens:,} tokens, which is all that "
                "this model has. Crop the source, or use a model with a longer context."
            )
        core = self.engine.model.base_model
        core.rope_deltas = self.rope_deltas
        output = self.engine.model(
            **inputs, cache=self.cache, use_cache=True, logits_to_keep=logits_to_keep
        )
        self.cache, self.logits, self.rope_deltas = output.cache, output.logits, core.rope_deltas

    def append(self, tokens: list[int]) -> None:
        self.read(input_ids=torch.tensor([tokens], device=self.engine.model.device))

    @torch.inference_mode()
    def fork(self) -> "Sequence":
        return replace(self, cache=copy.deepcopy(self.cache))


class Engine:
    def __init__(self, model: Any, processor: Any) -> None:
        self.model, self.processor, self.tokenizer = model, processor, processor.tokenizer
        self.context_tokens: int = model.config.get_text_config().max_position_embeddings
        stops = model.generation_config.eos_token_id or []
        stops = stops if isinstance(stops, list) else [stops]
        self.end_tokens: list[int] = [*dict.fromkeys([self.tokenizer.eos_token_id, *stops])]
        self._prefixes: LRUCache[str, Sequence] = LRUCache(
            PREFIX_CACHE_TOKENS, getsizeof=lambda prefix: min(prefix.length, PREFIX_CACHE_TOKENS)
        )
        control = [token for token in self.tokenizer.get_added_vocab() if token[:1] in "<["]
        self._control_token = re.compile("|".join(map(re.escape, [_END_OF_IMAGES, *control])))

    @cached_property
    def grammar_tokenizer(self) -> Any:
        import llguidance.hf

        vocabulary = self.model.get_output_embeddings().weight.shape[0]
        return llguidance.hf.from_tokenizer(self.tokenizer, vocabulary, self.end_tokens)

    @cached_property
    def reply_opening(self) -> str:
        """The space after a prompt that ends in "Assistant:" belongs to the reply's first token."""
        turns = [{"role": "user", "content": [{"type": "text", "text": ""}]}]
        return " " * self._prompt(turns)[1].endswith(":")

    def start(
        self, turns: list[dict[str, Any]], images: list[bytes], table_text: str = ""
    ) -> Sequence:
        """The conversation, read up to where the reply begins."""
        sequence = self.open(turns, images, table_text)
        sequence.append(list(sequence.prompt))
        return sequence

    def open(self, turns: list[dict[str, Any]], images: list[bytes], table_text: str) -> Sequence:
        """The conversation, with its `prompt` still unread."""
        head, tail = self._prompt(turns)
        sequence = self._read_images(head, images, table_text) if images else Sequence(self)
        sequence.prompt = tuple(self.tokenize(tail))
        return sequence

    def forget_images(self) -> None:
        self._prefixes.clear()

    def tokenize(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False)

    def as_plain_text(self, text: str) -> str:
        """A cell that spells a control token, such as "<image>", must not act as one."""
        return self._control_token.sub(
            lambda found: f"{found[0][0]}\u200b{found[0][1:]}" if found[0][1:] else "", text
        )

    def _prompt(self, turns: list[dict[str, Any]]) -> tuple[str, str]:
        """The prompt's text up to the end of its last image, and the rest."""
        turns = copy.deepcopy(turns)
        parts = [part for turn in turns for part in turn["content"]]
        for part in parts:
            if "text" in part:
                part["text"] = self.as_plain_text(part["text"])
        for turn in reversed(turns):
            if places := [n for n, part in enumerate(turn["content"]) if part["type"] == "image"]:
                turn["content"].insert(places[-1] + 1, {"type": "text", "text": _END_OF_IMAGES})
                break
        prompt = self.processor.apply_chat_template(turns, add_generation_prompt=True)
        head, _, tail = prompt.rpartition(_END_OF_IMAGES)
        return head, tail

    def _read_images(self, head: str, images: list[bytes], table_text: str) -> Sequence:
        key = head + "".join(sha256(image).hexdigest() for image in images) + table_text
        if prefix := self._prefixes.get(key):
            return replace(prefix.fork(), reused=prefix.length)
        pictures = [Image.open(BytesIO(image)).convert("RGB") for image in images]
        inputs = self.head_inputs(head, pictures, table_text)
        prefix = Sequence(self, head=tuple(inputs["input_ids"][0].tolist()))
        prefix.read(**inputs.to(self.model.device, self.model.dtype))
        self._prefixes[key] = prefix
        return prefix.fork()

    def head_inputs(self, head: str, pictures: list[Image.Image], table_text: str) -> Any:
        """The tensors of a prompt up to the end of its pictures. A wrapper may make its own."""
        wrapped = getattr(getattr(self.model, "wrapper", None), "head_inputs", None)
        return (
            wrapped(self, head, pictures, table_text) if wrapped else self.process(head, pictures)
        )

    def process(self, head: str, pictures: list[Image.Image]) -> Any:
        return self.processor(
            text=head,
            images=pictures,
            add_special_tokens=False,
            return_tensors="pt",
            **self.tiling(pictures),
        )

    def tiling(self, pictures: list[Image.Image]) -> dict[str, Any]:
        """Stops processors that cut tiles from first enlarging every picture to their maximum."""
        settings = self.processor.image_processor
        if not getattr(settings, "do_image_splitting", False):
            return {}
        tile = settings.max_image_size["longest_edge"]
        edge = math.ceil(max(max(picture.size) for picture in pictures) / tile) * tile
        return {"size": {"longest_edge": min(edge, settings.size["longest_edge"])}}


@lru_cache(maxsize=2)
def load_engine(name: str) -> Engine:
    model, processor = load_model(name)
    speed_up_few_rows(model)
    return Engine(model, processor)
