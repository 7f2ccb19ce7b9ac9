"""A sample to tensors, with the pictures and tokens that the embedded engine would use."""

import json
import math
from base64 import b64decode
from io import BytesIO
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from tablereason.align.sharegpt import Sample, Turn, turns_of
from tablereason.errors import LimitError
from tablereason.models.images import ImageLimits, encode
from tablereason.models.local.engine import Engine
from tablereason.reading import open_document
from tablereason.strategies.pictures import read_table_text
from tablereason.tables import Table

Inputs = dict[str, Any]
IGNORED = -100
_CUT = "\U000f0001"  # a private-use character, which marks the parts of a rendered conversation


class Encoder:
    def __init__(self, engine: Engine, limits: ImageLimits, reads_table_text: bool = False) -> None:
        self.engine, self.limits, self._reads_table_text = engine, limits, reads_table_text
        self._head_sizes: dict[tuple[Path, ...], tuple[int, int]] = {}

    def encode(self, sample: Sample) -> Inputs:
        record = sample.read()
        return self.conversation(turns_of(record), self.pictures(sample), self.table_text(sample))

    def table_text(self, sample: Sample) -> str:
        """From the known cells, or else from the reader, as it is at inference."""
        if not self._reads_table_text:
            return ""
        record = sample.read()
        if name := record.get("table"):
            return Table.from_dict(json.loads((sample.folder / name).read_text())).to_markdown()
        documents = (open_document(sample.folder / name) for name in record["images"])
        return "\n\n".join(map(read_table_text, documents))

    def pictures(self, sample: Sample) -> list[Image.Image]:
        """Sized, sliced and compressed as a strategy sends them."""
        return [
            Image.open(BytesIO(b64decode(piece.base64))).convert("RGB")
            for name in sample.read()["images"]
            for piece in encode(open_document(sample.folder / name).image(), self.limits)
        ]

    def conversation(
        self, turns: list[Turn], pictures: list[Image.Image], table_text: str = ""
    ) -> Inputs:
        head, tokens, labels = self._tokenize(turns, len(pictures))
        inputs = dict(self.engine.head_inputs(head, pictures, table_text))
        shape = inputs["input_ids"].shape
        for name, value in inputs.items():
            if value.shape == shape:  # masks and token types have a value for each token
                text = tokens if name == "input_ids" else [name == "attention_mask"] * len(tokens)
                inputs[name] = torch.cat([value, torch.tensor([text], dtype=value.dtype)], dim=1)
        return {**inputs, "labels": torch.tensor([[IGNORED] * shape[1] + labels])}

    def length(self, sample: Sample) -> float:
        """In tokens. A table's picture is processed only once for all of its samples."""
        record = sample.read()
        turns, key = turns_of(record), tuple(sample.folder / name for name in record["images"])
        if key not in self._head_sizes:
            try:
                pictures = self.pictures(sample)
            except LimitError:  # it would take more slices than any model is sent
                return math.inf
            text = self._tokenize(turns, len(pictures))[0]
            head = self.engine.head_inputs(text, pictures, self.table_text(sample))
            self._head_sizes[key] = len(pictures), head["input_ids"].shape[1]
        n_pictures, head_length = self._head_sizes[key]
        return head_length + len(self._tokenize(turns, n_pictures)[1])

    def _tokenize(self, turns: list[Turn], n_pictures: int) -> tuple[str, list[int], list[int]]:
        """The text up to the end of the pictures; then the tokens after it, and their labels."""
        engine = self.engine
        head, prompt, *rest = self._render(turns, n_pictures).split(_CUT)
        tokens: list[int] = []
        labels: list[int] = []
        for reply, following in zip(rest[::2], rest[1::2], strict=True):
            # A prompt ends before the space in "Assistant: ", which the model writes itself.
            asked = prompt.rstrip(" ")
            context, target = engine.tokenize(asked), engine.tokenize(prompt[len(asked) :] + reply)
            end = next(iter(engine.tokenize(following)), None)
            if end in engine.end_tokens:
                following = following.removeprefix(engine.tokenizer.decode([end]))
            else:  # the template closes no turn, but the model must still learn to stop
                end = engine.end_tokens[0]
            tokens += [*context, *target, end]
            labels += [*[IGNORED] * len(context), *target, end]
            prompt = following
        return head, tokens, labels

    def _render(self, turns: list[Turn], n_pictures: int) -> str:
        messages: list[dict[str, Any]] = []
        for turn in turns:
            request, reply = (self.engine.as_plain_text(text.replace(_CUT, "")) for text in turn)
            messages += [
                {"role": "user", "content": [_text(request)]},
                {"role": "assistant", "content": [_text(_CUT + reply + _CUT)]},
            ]
        messages[0]["content"][:0] = [*[{"type": "image"}] * n_pictures, _text(_CUT)]
        return self.engine.processor.apply_chat_template(messages)


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def reply_logits(model: Any, inputs: Inputs) -> tuple[torch.Tensor, torch.Tensor]:
    """The logits that predict each token of the replies, and those tokens."""
    arguments = {name: value for name, value in inputs.items() if name != "labels"}
    targets = inputs["labels"][0, 1:]
    positions = (targets != IGNORED).nonzero()[:, 0]
    logits = model(**arguments, use_cache=False, logits_to_keep=positions).logits
    return logits[0].float(), targets[positions]


def reply_loss(model: Any, inputs: Inputs) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(*reply_logits(model, inputs))
