"""Puts the digest of a picture and its table text in the place of both."""

from typing import Any

import torch
from PIL import Image

from tablereason.align.recipes import diva_former
from tablereason.align.recipes.vision_inputs import give_features, vision_inputs
from tablereason.models.local.engine import Engine

_HEAD_SIZE = 64


class Digest(torch.nn.Module):
    """The prompt gets one slot for each digest vector: its image tokens, then further ones."""

    def __init__(
        self, model: Any, method: str, modality: str, layers: int, gate: float, queries: int
    ) -> None:
        super().__init__()
        d = model.get_input_embeddings().embedding_dim
        heads = d // _HEAD_SIZE if d % _HEAD_SIZE == 0 else 1
        self.network: Any = {
            "diva": lambda: diva_former.DiVAFormer(d, heads, layers, gate),
            "direct": diva_former.Direct,
            "adapter": lambda: diva_former.Adapter(d),
            "resampler": lambda: diva_former.Resampler(d, heads, layers, queries),
        }[method]()
        self._method, self._modality, self._queries = method, modality, queries
        self._keeps_image_tokens = modality != "text" and method != "resampler"
        model.base_model.register_forward_pre_hook(self._make_digest, with_kwargs=True)
        model.get_decoder().register_forward_pre_hook(_fill_slots, with_kwargs=True)

    def head_inputs(
        self, engine: Engine, head: str, pictures: list[Image.Image], table_text: str
    ) -> Any:
        has_text = table_text and self._modality != "vision"
        table = engine.tokenize(engine.as_plain_text(table_text) + "\n") if has_text else []
        inputs = engine.process(head, pictures)
        tokens = inputs["input_ids"][0].tolist()
        if not self._keeps_image_tokens:
            tokens = engine.tokenize(head.replace(_picture_mark(engine), ""))
        further = {"diva": [], "resampler": engine.tokenize("_") * self._queries}.get(
            self._method, table
        )
        for name in [name for name in inputs if name.endswith("token_type_ids")]:
            kept = inputs[name][0].tolist() if self._keeps_image_tokens else [0] * len(tokens)
            inputs[name] = torch.tensor([kept + [0] * len(further)])
        slots = [token == engine.model.config.image_token_id for token in tokens]
        inputs["slots"] = torch.tensor([slots + [True] * len(further)])
        inputs["input_ids"] = torch.tensor([tokens + further])
        inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])
        inputs["table_ids"] = torch.tensor(table, dtype=torch.long)
        return inputs

    def _make_digest(self, core: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if "table_ids" not in kwargs:  # a call without pictures, or one that goes on from them
            return None
        C = core.get_input_embeddings()(kwargs.pop("table_ids"))
        V, pixels = C[:0], vision_inputs(core, kwargs)
        if self._modality != "text":
            features = core.get_image_features(**pixels, return_dict=True)
            V = torch.cat(list(features.pooler_output))
        if self._keeps_image_tokens:
            give_features(kwargs, features)
        else:
            kwargs |= dict.fromkeys(pixels)
        return args, kwargs | {"digest": self.network(C.float(), V.float())}


def _fill_slots(decoder: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if "digest" not in kwargs:
        return None
    embeddings, slots, D = kwargs["inputs_embeds"], kwargs.pop("slots"), kwargs.pop("digest")
    filled = embeddings.masked_scatter(slots[..., None], D.to(embeddings.dtype))
    return args, kwargs | {"inputs_embeds": filled}


def _picture_mark(engine: Engine) -> str:
    """What the chat template writes for a picture."""

    def opening(pictures: int) -> str:
        content = [*[{"type": "image"}] * pictures, {"type": "text", "text": "\0"}]
        prompt = engine.processor.apply_chat_template([{"role": "user", "content": content}])
        return prompt.partition("\0")[0]

    return opening(2).removeprefix(opening(1))
