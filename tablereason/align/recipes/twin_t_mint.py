"""MINT, Twin-T's preference loss: L_NK + L_Ent + L_TV."""

import re
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from tablereason.align.encoding import IGNORED, Encoder, Inputs
from tablereason.align.sharegpt import Sample, turns_of
from tablereason.errors import InputError

_MARKED = {
    "M_num": re.compile(r"\d+(?:[.,]\d+)*"),
    "M_key": re.compile(
        r"(?i)\b(?:(?:great|small|larg|high|low|few)(?:er|est)|more|most|less|least|equal"
        r"|above|below|(?:in|de)crease[sd]?|maximum|minimum)\b"
    ),
    "M_evidence": re.compile(r"(?s)(?<=<evidence>).*?(?=</evidence>)"),
}


class Reading(NamedTuple):
    """What the model makes of one reply. All but `visual` have a row for each of its tokens."""

    logits: Tensor
    tokens: Tensor
    states: Tensor
    visual: Tensor
    M_num: Tensor
    M_key: Tensor
    M_evidence: Tensor

    @property
    def ell(self) -> Tensor:
        """The logit of each token itself."""
        return self.logits.gather(-1, self.tokens[:, None])[:, 0]


def mint_loss(
    model: Any,
    pair: Inputs,
    num_key: bool = True,
    low_entropy: bool = True,
    text_visual: bool = True,
) -> Tensor:
    ch, rj = read_pair(model, pair)
    return num_key * L_NK(ch, rj) + low_entropy * L_Ent(ch) + text_visual * L_TV(ch, rj)


def L_NK(ch: Reading, rj: Reading) -> Tensor:
    N = min(len(ch.tokens), len(rj.tokens))
    W = 1.0 + ch.M_num[:N] + ch.M_key[:N]
    return (W / W.mean() * (rj.ell[:N] - ch.ell[:N]).relu()).mean()


def L_Ent(ch: Reading) -> Tensor:
    log_p = ch.logits[ch.M_num].log_softmax(-1)
    return _mean(-(log_p.exp() * log_p).sum(-1))


def L_TV(ch: Reading, rj: Reading) -> Tensor:
    return (mu(rj) - mu(ch)).relu()


def mu(reply: Reading) -> Tensor:
    """How well the evidence matches the picture."""
    text, visual = normalize(reply.states[reply.M_evidence]), normalize(reply.visual)
    with torch.autocast(text.device.type, enabled=False):  # twins differ by less than it rounds
        return _mean((text @ visual.T).amax(-1))


def _mean(values: Tensor) -> Tensor:
    return values.sum() / max(1, len(values))


def encode_pair(encoder: Encoder, sample: Sample) -> Inputs:
    """The chosen reply's tensors, with those of its twin under `rejected`."""
    record, pictures = sample.read(), encoder.pictures(sample)
    chosen, *others = turns_of(record)
    twin = record.get("rejected")
    if others or not isinstance(twin, dict) or not isinstance(twin.get("value"), str):
        raise InputError(
            f"A preference sample in {sample.folder} is not one turn with a `rejected` reply. "
            "Build it again."
        )

    def encode(reply: str) -> Inputs:
        inputs = encoder.conversation([chosen._replace(reply=reply)], pictures)
        tokens = inputs["labels"][inputs["labels"] != IGNORED].tolist()
        is_visual = inputs["input_ids"] == encoder.engine.model.config.image_token_id
        return inputs | token_masks(encoder.engine.tokenizer, tokens) | {"is_visual": is_visual}

    return encode(chosen.reply) | {"rejected": encode(twin["value"])}


def token_masks(tokenizer: Any, tokens: list[int]) -> dict[str, Tensor]:
    """Which tokens spell a part of a number, of a comparison word, and of the evidence."""
    ends = [len(tokenizer.decode(tokens[:n])) for n in range(len(tokens) + 1)]
    text, masks = tokenizer.decode(tokens), {}
    for name, pattern in _MARKED.items():
        marked = {index for found in pattern.finditer(text) for index in range(*found.span())}
        masks[name] = torch.tensor([not marked.isdisjoint(range(*at)) for at in pairwise(ends)])
    return masks


def read_pair(model: Any, pair: Inputs) -> tuple[Reading, Reading]:
    return _read(model, pair), _read(model, pair["rejected"])


def _read(model: Any, inputs: Inputs) -> Reading:
    own = {"labels", "rejected", "is_visual", *_MARKED}
    arguments = {name: value for name, value in inputs.items() if name not in own}
    labels = inputs["labels"][0]
    reply = (labels != IGNORED).nonzero()[:, 0]
    output = model(
        **arguments, use_cache=False, logits_to_keep=reply - 1, output_hidden_states=True
    )
    states = output.hidden_states[-1][0].float()
    return Reading(
        output.logits[0].float(),
        labels[reply],
        states[reply],
        states[inputs["is_visual"][0]],
        *(inputs[name] for name in _MARKED),
    )
