"""The pages that a question gets."""

from typing import NamedTuple

from tablereason.errors import InputError, LimitError
from tablereason.reading import Document

_PAGES_LISTED = 8
_MOST_KEPT_IN_ORDER = 8  # more may not fit a model, and the last ones are then left out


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
    named = document.select(pages) if pages is not None else []
    if document.n_pages == 1:
        return Choice([1], [])
    notes: list[str] = []
    if 0 < len(named) <= _MOST_KEPT_IN_ORDER:
        damaged, textless = _faults(document, named)
        chosen = [page for page in named if page not in damaged]
    else:
        from tablereason.retrieval.index import index_of

        index = index_of(document, cache, tuple(named) or None)
        ranked, notes = index.rank(question)
        chosen, damaged = ranked if named else ranked[:top_pages], index.damaged
        textless = sorted({*index.textless} & {*chosen})
        if unseen := sorted({*index.textless} - {*chosen}):
            notes.append(
                f"There is no text to search on {listed(unseen)}. "
                "To ask about a picture there, name the page."
            )
    if not chosen:
        raise InputError(
            f"{document.name} is damaged on {listed(damaged)}. "
            "Choose other pages, or get the file again."
        )
    if textless:
        notes.append(no_text_on(textless))
    if damaged:
        notes.append(f"Left out as damaged: {listed(damaged)}. Get the file again.")
    return Choice(chosen, notes)


def no_text_on(pages: list[int]) -> str:
    return f"There is no text on {listed(sorted(pages))}."


def _faults(document: Document, pages: list[int]) -> tuple[list[int], list[int]]:
    """The damaged pages, and those without text."""
    damaged, textless = [], []
    for page in pages:
        try:
            if not document.lines(page):
                textless.append(page)
        except LimitError:
            raise
        except InputError:
            damaged.append(page)
    return damaged, textless


def listed(pages: list[int]) -> str:
    shown = ", ".join(map(str, pages[:_PAGES_LISTED]))
    more = f" and {len(pages) - _PAGES_LISTED} more" if len(pages) > _PAGES_LISTED else ""
    return f"page{'s' * (len(pages) > 1)} {shown}{more}"
