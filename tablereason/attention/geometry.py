"""Where on the page each visual token lies.

Processors stretch, crop and tile a picture, each in its own way. So we hand them one whose
colours are its coordinates, and read those off the tiles that come back.
"""

import math
from typing import Any

import numpy as np
from PIL import Image

from tablereason.errors import SetupError

Size = tuple[int, int]
_LEVELS = 256


def token_boxes(engine: Any, slices: list[Size], page: Size, n_tokens: int) -> np.ndarray:
    """Left, top, right and bottom of each token, as shares of the page."""
    probes = _coordinate_pictures(slices, page)
    boxes = _locate(engine, probes, n_tokens) if n_tokens else []
    if not n_tokens or len(boxes) != n_tokens:
        raise SetupError(
            f"The visual tokens of {engine.model.name_or_path} form no grid that we can place on "
            "the page. Choose a model such as SmolVLM or Qwen3-VL."
        )
    return np.array(boxes).clip(0, 1)


def _coordinate_pictures(slices: list[Size], page: Size) -> list[tuple[Image.Image, np.ndarray]]:
    """For each slice a picture with x in red and y in green, and the slice's own box."""
    axis = int(page[1] >= page[0])
    lengths = np.cumsum([0, *(size[axis] / size[1 - axis] for size in slices)])
    probes = []
    for number, size in enumerate(slices):
        x, y = np.meshgrid(*((np.arange(length) + 0.5) / length for length in size))
        colours = (np.dstack([x, y, 0 * x]) * _LEVELS).astype(np.uint8)
        box = np.array([[0.0, 0.0], [1.0, 1.0]])
        box[:, axis] = lengths[number : number + 2] / lengths[-1]
        probes.append((Image.fromarray(colours), box))
    return probes


def _locate(
    engine: Any, probes: list[tuple[Image.Image, np.ndarray]], n_tokens: int
) -> list[np.ndarray]:
    tiling = engine.tiling([picture for picture, _ in probes])
    tiles = [
        (start + tile * (end - start), grid)
        for picture, (start, end) in probes
        for tile, grid in _tiles(engine.processor.image_processor, picture, tiling)
    ]
    side = math.isqrt(n_tokens // max(1, len(tiles)))
    return [box for tile, grid in tiles for box in _cells(tile, *grid or (side, side))]


def _tiles(
    processor: Any, probe: Image.Image, tiling: dict[str, Any]
) -> list[tuple[np.ndarray, tuple[int, int] | None]]:
    """Each tile's two corners in the probe, and its rows and columns of tokens if not square."""
    output = processor(images=[probe], do_normalize=False, return_tensors="pt", **tiling)
    if "image_grid_thw" in output:  # Qwen keeps the whole picture in one grid
        _, rows, columns = (output["image_grid_thw"][0] // processor.merge_size).tolist()
        return [(np.array([[0.0, 0.0], [1.0, 1.0]]), (rows, columns))]
    pixels = output["pixel_values"].numpy()
    if pixels.ndim < 4 or pixels.shape[-1] != pixels.shape[-2]:
        return []
    tiles = (pixels.reshape(-1, *pixels.shape[-3:]) * (_LEVELS - 1) + 0.5) / _LEVELS
    return [(np.transpose([_ends(x.mean(0)), _ends(y.mean(1))]), None) for x, y, _ in tiles]


def _ends(ramp: np.ndarray) -> np.ndarray:
    """Of the line through it, which is finer than 256 levels."""
    line = np.polyfit((np.arange(len(ramp)) + 0.5) / len(ramp), ramp, deg=1)
    return np.polyval(line, [0, 1])


def _cells(corners: np.ndarray, rows: int, columns: int) -> list[np.ndarray]:
    (left, top), (right, bottom) = corners
    xs, ys = np.linspace(left, right, columns + 1), np.linspace(top, bottom, rows + 1)
    return [
        np.array([xs[col], ys[row], xs[col + 1], ys[row + 1]])
        for row in range(rows)
        for col in range(columns)
    ]
