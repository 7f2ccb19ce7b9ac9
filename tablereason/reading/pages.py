"""Page selections such as "2-5,7"."""

import re

from tablereason.errors import InputError, LimitError

MAX_PAGES = 10_000

_RANGE = re.compile(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?")


def parse_pages(selection: str) -> list[int]:
    """The pages in rising order, each once."""
    pages: set[int] = set()
    for part in selection.split(","):
        match = _RANGE.fullmatch(part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last:
            raise InputError(f"{selection!r} is not a list of pages. Write it like 2-5,7.")
        if last > MAX_PAGES:
            raise LimitError(f"No document may have more than {MAX_PAGES:,} pages. Ask for fewer.")
        pages.update(range(first, last + 1))
    return sorted(pages)


def check_page_count(n_pages: int, name: str) -> int:
    if n_pages > MAX_PAGES:
        raise LimitError(f"{name} has more than {MAX_PAGES:,} pages. Split it.")
    return n_pages
