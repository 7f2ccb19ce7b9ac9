"""From the weights of visual tokens to shares of a page and heat maps."""

from collections.abc import Sequence
from typing import Self

import cv2
import numpy as np
from PIL import Image
from pydantic import BaseModel

REGIONS = ("content", "blank", "border")
HEAT_CELLS = 192
_EDGE_THRESHOLDS = 100, 200  # print passes them, and the grain of paper does not
_LEAST_INK = 0.005  # of a token's pixels
_LONGEST_EDGE = 1024
_TINY = 1e-12


class Measures(BaseModel):
    """`content`, `blank` and `border` divide the attention that the image gets."""

    image: float
    """The image's share of all attention."""
    content: float
    """On tokens with print in them."""
    blank: float
    """On empty tokens inside the page."""
    border: float
    """On empty tokens at the page's edge."""
    spread: float
    """The entropy over the visual tokens: 1 if even, 0 if all is on one."""
    image_by_layer: list[float]
    content_by_layer: list[float]

    @classmethod
    def of(cls, weights: np.ndarray, regions: np.ndarray) -> Self:
        shares = _shares(weights.mean(0))
        return cls(
            image=weights.sum(1).mean(),
            **{region: shares[regions == region].sum() for region in REGIONS},
            spread=-(shares * np.log(shares + _TINY)).sum() / np.log(len(shares)),
            image_by_layer=weights.sum(1).tolist(),
            content_by_layer=_shares(weights)[:, regions == "content"].sum(1).tolist(),
        )

    @classmethod
    def mean(cls, pages: Sequence[Self]) -> Self:
        columns = {name: [getattr(page, name) for page in pages] for name in cls.model_fields}
        return cls(**{name: np.mean(values, axis=0).tolist() for name, values in columns.items()})


def regions_of(page: Image.Image, boxes: np.ndarray) -> np.ndarray:
    """Each token's name in REGIONS."""
    grey = page.convert("L")
    grey.thumbnail((_LONGEST_EDGE, _LONGEST_EDGE))
    edges = cv2.Canny(np.asarray(grey), *_EDGE_THRESHOLDS) > 0
    across, down = _footprints(boxes, *grey.size)
    has_print = ((down @ edges) * across).sum(1) >= _LEAST_INK
    gaps = np.minimum(boxes[:, :2], 1 - boxes[:, 2:])
    is_outermost = (gaps < (boxes[:, 2:] - boxes[:, :2]) / 2).any(1)
    return np.select([has_print, is_outermost], ["content", "border"], "blank")


def heat_map(weights: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """A square grid over the page, with the mean 1. A token's weight is spread over its box."""
    across, down = _footprints(boxes, HEAT_CELLS, HEAT_CELLS)
    return (down.T * _shares(weights.mean(0))) @ across * HEAT_CELLS**2


def _footprints(boxes: np.ndarray, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """How much of each box lies in each column of a grid, and how much in each row."""

    def along(starts: np.ndarray, ends: np.ndarray, cells: int) -> np.ndarray:
        return _shares(np.diff(np.linspace(0, 1, cells + 1).clip(starts[:, None], ends[:, None])))

    left, top, right, bottom = boxes.T
    return along(left, right, width), along(top, bottom, height)


def _shares(values: np.ndarray) -> np.ndarray:
    return values / (values.sum(-1, keepdims=True) + _TINY)
