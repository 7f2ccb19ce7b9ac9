"""The pages that a question gets."""

from typing import NamedTuple

from tablereason.errors import InputError
from tablereason.reading import Document


class Choice(NamedTuple):
    pages: list[int]
    """Best first."""
    notes: list[str]


def choose_pages(
    document: Document,
    question: str,
    top_pages: int,
    pages: list[int] | str | None = None,
    cache: bool = True,
) -> Choice:
    """The `pages` that the user named, or else the best `top_pages` for the question."""
    if pages:
        return Choice(document.select(pages), [])
    if document.n_pages == 1:
        return Choice([1], [])
    import bm25s

    texts, notes = {}, []
    for page in document.select(None):
        try:
            texts[page] = document.text(page)
        except InputError as error:
            notes.append(str(error))
    ranker = bm25s.BM25()
    ranker.index(bm25s.tokenize([*texts.values()], show_progress=False), show_progress=False)
    words = bm25s.tokenize(question, return_ids=False, show_progress=False)[0]
    scores = dict(zip(texts, ranker.get_scores(words or [""]), strict=True))
    return Choice(sorted(texts, key=lambda page: -scores[page])[:top_pages], notes)
