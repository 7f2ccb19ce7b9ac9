"""Keeps a frozen vision tower's results: on a CPU it costs more than the rest of a step."""

import copy
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

import torch
from cachetools import LRUCache
from torch.utils._pytree import tree_leaves

CACHE_BYTES = 2_000_000_000


def feature_cache() -> MutableMapping[str, Any]:
    def size(output: Any) -> int:
        tensors = (leaf for leaf in tree_leaves(output) if isinstance(leaf, torch.Tensor))
        return min(CACHE_BYTES, sum(tensor.nbytes for tensor in tensors))

    return LRUCache(CACHE_BYTES, getsizeof=size)


@contextmanager
def reusing_features(model: Any, cache: MutableMapping[str, Any]) -> Iterator[None]:
    tower = model.get_encoder("image")
    if model.device.type != "cpu" or any(weight.requires_grad for weight in tower.parameters()):
        yield
        return
    compute = tower.forward

    def forward(*args: Any, **kwargs: Any) -> Any:
        key = _digest(tree_leaves((args, kwargs)))
        if key not in cache:
            with torch.no_grad():
                cache[key] = compute(*args, **kwargs)
        return copy.copy(cache[key])  # models write the connector's result into it

    tower.forward = forward
    try:
        yield
    finally:
        del tower.forward


def _digest(values: list[Any]) -> str:
    digest = sha256()
    for value in values:
        if isinstance(value, torch.Tensor):
            digest.update(value.flatten().view(torch.uint8).numpy())
            value = value.shape
        digest.update(repr(value).encode())
    return digest.hexdigest()
