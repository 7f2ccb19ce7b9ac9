"""Files to Documents."""

from tablereason.reading.document import Document
from tablereason.reading.lines import Line
from tablereason.reading.pages import parse_pages
from tablereason.reading.sources import Source, open_document, read_tables

__all__ = ["Document", "Line", "Source", "open_document", "parse_pages", "read_tables"]
