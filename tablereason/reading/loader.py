"""A LangChain document loader."""

from collections.abc import Iterator
from typing import Any, Literal

from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document

from tablereason.errors import SetupError
from tablereason.reading.document import Pages
from tablereason.reading.sources import Source, read_tables

_FORMATS = ("markdown", "html", "latex", "csv")


class TableLoader(BaseLoader):
    """One LangChain Document for each table. `options` are those of `read_tables`."""

    def __init__(
        self,
        source: Source,
        *,
        format: Literal["markdown", "html", "latex", "csv"] = "markdown",
        pages: Pages = None,
        **options: Any,
    ) -> None:
        if format not in _FORMATS:
            raise SetupError(f"There is no format {format!r}. Choose from {', '.join(_FORMATS)}.")
        self._source, self._format, self._pages, self._options = source, format, pages, options

    def lazy_load(self) -> Iterator[Document]:
        for number, table in enumerate(read_tables(self._source, self._pages, **self._options), 1):
            # Strings and numbers only: many vector stores take nothing else.
            metadata = {
                "source": table.file,
                "page": table.page,
                "table": number,
                "title": table.title or "",
                "n_rows": table.n_rows,
                "n_cols": table.n_cols,
            }
            yield Document(getattr(table, f"to_{self._format}")(), metadata=metadata)
