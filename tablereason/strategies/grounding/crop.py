"""A close look at disputed cells, for the repair call."""

from typing import Any

from tablereason.models.images import EncodedImage, ImageLimits, encode
from tablereason.reading import Document
from tablereason.reading.boxes import grown, intersection, union

_MARGIN_PIXELS = 60
_ENLARGEMENT = 2


def crop_around(
    document: Document, evidence: list[dict[str, Any]], limits: ImageLimits
) -> list[EncodedImage]:
    """The first page's cells with their neighbours, enlarged; nothing if they have no boxes."""
    placed = [cell for cell in evidence if cell["bbox"]]
    if not placed or not document.has_picture:
        return []
    page = placed[0]["page"]
    image = document.image(page)
    boxes = [document.to_pixels(page, cell["bbox"]) for cell in placed if cell["page"] == page]
    crop = image.crop(intersection(grown(union(boxes), _MARGIN_PIXELS), (0, 0, *image.size)))
    if max(crop.size) * _ENLARGEMENT <= limits.long_edge:
        crop = crop.resize((crop.width * _ENLARGEMENT, crop.height * _ENLARGEMENT))
    return encode(crop, limits)[:1]
