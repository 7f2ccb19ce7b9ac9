"""Files to Documents."""

from tablereason.reading.document import Document
from tablereason.reading.sources import Source, open_document

__all__ = ["Document", "Source", "open_document"]
