"""Page images as a model should get them: sized for it, sliced if very long, encoded once."""

import math
from base64 import b64encode
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO
from itertools import pairwise

import numpy as np
from PIL import Image

from tablereason.errors import LimitError

MAX_SLICES = 20  # beyond this Anthropic shrinks every image

# How much smaller than in a square picture the text may get before we slice. Slicing across the
# columns parts values from their row's label, so wide pictures put up with more.
_TALL_SHRINK, _WIDE_SHRINK = 0.55, 0.3
_PATCH = 32


@dataclass(frozen=True)
class ImageLimits:
    """The size beyond which a provider would shrink the image itself."""

    long_edge: int
    short_edge: float = math.inf
    pixels: float = math.inf

    def scale(self, width: float, height: float) -> float:
        # Providers count whole patches, so each side is taken a patch longer.
        by_area = math.sqrt(self.pixels / (width * height)) - _PATCH / min(width, height)
        by_edges = min(self.long_edge / max(width, height), self.short_edge / min(width, height))
        return min(1, by_edges, by_area if width * height > self.pixels * 0.9 else 1)


@dataclass(frozen=True)
class EncodedImage:
    data_url: str
    digest: str
    size: tuple[int, int]
    table_text: str = ""
    """What the picture says, for a model that was trained to get both."""

    @property
    def mime_type(self) -> str:
        return self.data_url[len("data:") : self.data_url.index(";")]

    @property
    def base64(self) -> str:
        return self.data_url.partition(",")[2]


def encode(image: Image.Image, limits: ImageLimits) -> list[EncodedImage]:
    """One image, or consecutive slices of it. Equal pixels give equal bytes."""
    if image.height >= image.width:
        slices = _slices(image, limits, _TALL_SHRINK)
    else:
        flip = Image.Transpose.TRANSPOSE
        count = _slice_count(image.height, image.width, limits, _WIDE_SHRINK)
        columns = _slices(image.transpose(flip), limits, _WIDE_SHRINK) if count > 1 else []
        slices = [column.transpose(flip) for column in columns] or [image]
    return [_encode_one(piece, limits) for piece in slices]


def _slice_count(across: int, along: int, limits: ImageLimits, shrink: float) -> int:
    legible = shrink * limits.scale(across, across)
    for count in range(1, MAX_SLICES + 1):
        if limits.scale(across, along / count) >= legible:
            return count
    raise LimitError(
        f"A picture {along:,} pixels long stays illegible to this model even in {MAX_SLICES} "
        "slices. Crop it, or use the grounded strategy, which reads it as text."
    )


def _slices(image: Image.Image, limits: ImageLimits, shrink: float) -> list[Image.Image]:
    count = _slice_count(image.width, image.height, limits, shrink)
    if count == 1:
        return [image]
    step = image.height // count
    cuts = [_quietest_row(image, step * n, reach=step // 20) for n in range(1, count)]
    bounds = pairwise([0, *cuts, image.height])
    return [image.crop((0, top, image.width, bottom)) for top, bottom in bounds]


def _quietest_row(image: Image.Image, near: int, reach: int) -> int:
    """Where a cut passes through the least text."""
    band = image.crop((0, near - reach, image.width, near + reach + 1)).convert("L")
    edges = np.abs(np.diff(np.asarray(band, dtype=np.int16), axis=1)).sum(axis=1)
    return near - reach + int(edges.argmin())


def _encode_one(image: Image.Image, limits: ImageLimits) -> EncodedImage:
    if (scale := limits.scale(*image.size)) < 1:
        size = max(1, int(image.width * scale)), max(1, int(image.height * scale))
        image = image.resize(size, Image.Resampling.LANCZOS)
    buffer = BytesIO()
    # Full-resolution colour keeps small text sharp; PNG takes ten times as long and is larger.
    image.save(buffer, "JPEG", quality=93, subsampling=0)
    data = buffer.getvalue()
    url = f"data:image/jpeg;base64,{b64encode(data).decode()}"
    return EncodedImage(url, sha256(data).hexdigest(), image.size)
