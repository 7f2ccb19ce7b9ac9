"""The attention of a reply's tokens to the visual tokens."""

from base64 import b64decode
from threading import Event
from typing import NamedTuple

import numpy as np
import torch

from tablereason.models.images import EncodedImage
from tablereason.models.local.decoding import decode
from tablereason.models.local.engine import Engine, Sequence

REPLY_TOKENS = 32


class Watched(NamedTuple):
    reply: str
    weights: np.ndarray
    """Layers by visual tokens: the mean over the heads, and over the steps of the reply."""


def watch(engine: Engine, images: list[EncodedImage], prompt: str) -> Watched:
    content = [*[{"type": "image"}] * len(images), {"type": "text", "text": prompt}]
    turns, pictures = [{"role": "user", "content": content}], [b64decode(i.base64) for i in images]
    sequence = engine.open(turns, pictures, images[0].table_text)
    *earlier, last = sequence.prompt
    sequence.append(earlier)
    answering = sequence.fork()
    answering.append([last])
    reply = decode(answering, None, REPLY_TOKENS, [], Event()).text
    # A token is chosen at the position before it.
    weights = _attention(sequence, [last, *engine.tokenize(engine.reply_opening + reply)[:-1]])
    is_visual = np.array(sequence.head) == engine.model.config.image_token_id
    return Watched(reply, weights[:, is_visual.nonzero()[0]])


def _attention(sequence: Sequence, tokens: list[int]) -> np.ndarray:
    """Only these tokens go through the slow kernel, whose weights for a prompt take gigabytes."""
    decoder, layers = sequence.engine.model.get_decoder(), []
    usual = decoder.config._attn_implementation
    decoder.set_attn_implementation("eager")
    try:
        with decoder.register_forward_hook(lambda *call: layers.extend(call[-1].attentions)):
            read = torch.tensor([tokens], device=decoder.device)
            sequence.read(input_ids=read, output_attentions=True)
    finally:
        decoder.set_attn_implementation(usual)
    means = [layer[0].float().mean(dim=(0, 1)).cpu().numpy() for layer in layers]
    # A layer with a sliding window has dropped its earliest keys.
    return np.stack([np.pad(mean, (sequence.length - len(mean), 0)) for mean in means])
