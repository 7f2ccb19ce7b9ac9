"""The page search as a LangChain retriever."""

from typing import Any

from langchain_core.callbacks import (
    AsyncCallbackManagerForRetrieverRun,
    CallbackManagerForRetrieverRun,
)
from langchain_core.documents import Document as Passage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import run_in_executor
from pydantic import Field, PrivateAttr

from tablereason.errors import SetupError
from tablereason.reading import Document, open_document
from tablereason.retrieval.choice import choose_pages


class PageRetriever(BaseRetriever):
    """Gives the text of the `k` best pages. `invoke(query, k=...)` overrides `k` for one call."""

    source: Any = Field(repr=False)
    """Whatever `open_document` takes."""
    k: int = 4
    cache: bool = True
    _document: Document = PrivateAttr()

    def model_post_init(self, context: Any) -> None:
        self._document = open_document(self.source, cache=self.cache)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Passage]:
        document, count = self._document, self.k if k is None else k
        if count < 1:
            raise SetupError("`k` must be above zero.")
        pages, notes = choose_pages(document, query, count, None, self.cache)
        return [
            Passage(
                document.text(page),
                id=f"{document.digest}:{page}",
                metadata={
                    "source": document.name,
                    "page": page,
                    "page_label": document.label(page) or str(page),
                    "notes": notes,
                },
            )
            for page in pages
        ]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Passage]:
        return await run_in_executor(
            None, self._get_relevant_documents, query, run_manager=run_manager.get_sync(), k=k
        )
