"""Twin-T's dual-head encoding: a picture and its edges, fused between tower and connector."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from tablereason.align.parts import part_modules
from tablereason.align.recipes.vision_inputs import give_features, vision_inputs
from tablereason.models.local.engine import Engine

_CANNY_THRESHOLDS = 40, 100  # low enough for a spreadsheet's pale grid lines
_TINY = 1e-6


def structure_map(picture: Image.Image) -> Image.Image:
    edges = cv2.Canny(np.asarray(picture.convert("L")), *_CANNY_THRESHOLDS)
    return Image.fromarray(edges).convert("RGB")


def fuse(
    E_img: Tensor,
    E_stru: Tensor,
    gating: bool = True,
    schur: bool = True,
    alpha: float | None = None,
    tau: float | None = None,
    lam: float | None = None,
) -> Tensor:
    """E_fuse. Encoders differ in scale, so constants that are not given come from the norms."""
    norm = E_stru.norm(dim=-1, keepdim=True)
    spread, mean = torch.std_mean(norm.detach(), dim=-2, keepdim=True, correction=0)
    temperature = 2 / (spread + _TINY) if alpha is None else alpha
    threshold = mean + spread if tau is None else tau
    w_stru = torch.sigmoid(temperature * (norm - threshold)) if gating else 0.5
    w_det = 1 - w_stru

    u = E_stru / (norm + _TINY)
    gamma = norm**2 / ((mean**2 + _TINY if lam is None else lam) + norm**2)
    projection = (E_img * u).sum(dim=-1, keepdim=True) * u
    E_det = E_img - gamma * w_stru**2 * projection if schur else E_img
    return w_det * E_det + w_stru * E_stru


class DualHead(torch.nn.Module):
    """It has no parameters. `options` are those of `fuse`."""

    def __init__(self, model: Any, **options: Any) -> None:
        super().__init__()
        self._options = options
        names = part_modules(model)["connector"]
        self._connectors = [name.removeprefix(f"{model.base_model_prefix}.") for name in names]
        model.base_model.register_forward_pre_hook(self._encode, with_kwargs=True)

    def head_inputs(
        self, engine: Engine, head: str, pictures: list[Image.Image], table_text: str
    ) -> Any:
        inputs, maps = engine.process(head, pictures), [*map(structure_map, pictures)]
        inputs["structure_values"] = engine.process(head, maps)["pixel_values"]
        return inputs

    def _encode(self, core: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if "structure_values" not in kwargs:
            return None
        pixels = vision_inputs(core, kwargs) | {"return_dict": True}
        structures: list[Tensor] = []  # Qwen3-VL has a connector at each of several depths

        def fused(E_img: Tensor) -> Tensor:
            return fuse(E_img.float(), structures.pop(0).float(), **self._options).to(E_img.dtype)

        with self._before_connectors(core, structures.append):
            core.get_image_features(**pixels | {"pixel_values": kwargs.pop("structure_values")})
        with self._before_connectors(core, fused):
            give_features(kwargs, core.get_image_features(**pixels))
        return args, kwargs

    @contextmanager
    def _before_connectors(self, core: Any, hook: Callable[[Tensor], Any]) -> Iterator[None]:
        with ExitStack() as hooks:
            for connector in map(core.get_submodule, self._connectors):
                hooks.enter_context(connector.register_forward_pre_hook(lambda _, x: hook(x[0])))
            yield
