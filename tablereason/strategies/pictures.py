"""The images that a call starts with."""

from threading import Condition

from cachetools import LRUCache, cached

from tablereason.models.images import EncodedImage, ImageLimits, encode
from tablereason.reading import Document

_CACHE_BYTES = 48_000_000


@cached(
    LRUCache(_CACHE_BYTES, getsizeof=lambda images: sum(len(i.data_url) for i in images)),
    key=lambda document, page, limits: (document.digest, page, limits),
    condition=Condition(),  # questions that arrive together wait for one encoding
)
def page_images(document: Document, page: int, limits: ImageLimits) -> list[EncodedImage]:
    return encode(document.image(page), limits)
