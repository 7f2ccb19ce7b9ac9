"""Questions that name a page, slide, table, figure or section."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile

from tablereason.retrieval.outline import is_heading
from tablereason.tables.words import ORDINALS

Name = tuple[str, str]
"""A kind and a number, such as ("table", "2")."""

_KINDS = {
    "page": r"pages?|pp?\.|slides?|sheets?",
    "table": r"tables?|tab\.",
    "figure": r"figures?|figs?\.?|charts?",
    "section": r"(?:sub)?sections?|secs?\.|chapters?|§",
    "unit": r"units?|modules?|lessons?",
    "appendix": r"appendix|appendices|annex",
    "exhibit": r"exhibits?",
    "note": r"notes?",
    "item": r"items?",
    "part": r"parts?",
    "article": r"articles?",
    "schedule": r"schedules?",
}
_SHOWN_ON_ONE_PAGE = ("table", "figure")
_KIND = "(?i:" + "|".join(f"(?P<{kind}>{spellings})" for kind, spellings in _KINDS.items()) + ")"
_ROMAN = r"(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})"
_SPELLED = (  # noqa: SIM905
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
).split()
_NUMBER = (
    r"(?:(?:[A-Z][.-]?)?\d{1,5}(?:\.\d+)*[A-Za-z]?"
    rf"|(?i:{_ROMAN}|(?:{'|'.join(_SPELLED)})(?!-))|[A-Z])\b"
)
_TO = r"\s*(?:[-–]|to|through)\s*"
_AND = r"\s*(?:,\s*(?:and|or)?|and|or|&)\s*"
_REFERENCE = re.compile(
    rf"(?<!\w){_KIND}(?:\s+(?:number\s+|no\.\s*|#)?|(?=\d))"
    rf"(?P<numbers>{_NUMBER}(?:(?:{_TO}|{_AND}){_NUMBER})*)"
)
_BY_POSITION = re.compile(
    rf"(?i)\b({'|'.join(ORDINALS)}|\d{{1,5}}(?:st|nd|rd|th)|last|final|cover|front|title)"
    r" (?:page|slide|sheet)\b"
)
# "Table 2: Sales" is a caption; "Table 2 shows" and "Table 2, which" are prose.
_CAPTION = re.compile(rf"{_KIND}\s*(?P<number>{_NUMBER})(?!\s*[,)]|\s+[a-z])")
_NUMBERED_HEADING = re.compile(r"(\d{1,2}(?:\.\d{1,2})*|[A-Z](?:\.\d{1,2})+)\.?\s+[A-Z][^\d]+$")
_PAGE_NUMBER = re.compile(
    rf"(?i)(?:^|\bpage\s)\W*(\d{{1,5}}|{_ROMAN})(?:\s*(?:of|/)\s*\d+)?(?=\s|\W*$)|\s(\d{{1,5}})$"
)
_CONTENTS_ENTRY = re.compile(r"(?i)[^\W\d]{2}[\s.…]+\d{1,4}$")
_MIN_CONTENTS_ENTRIES = 4
_EDGE_LINES = 3  # at the top and at the foot, where a page number can stand
_MAX_RANGE = 50


class Landmarks:
    """Where a document's numbered things are."""

    def __init__(self, n_pages: int) -> None:
        self._n_pages = n_pages
        self._starts: dict[Name, list[int]] = defaultdict(list)
        self._page_openers: set[tuple[Name, int]] = set()
        self._edge_numbers: dict[str, list[int]] = defaultdict(list)
        self._labels: dict[str, int] = {}

    def add(self, page: int, text: str, label: str | None) -> None:
        lines = text.split("\n")
        if label:
            self._labels.setdefault(label.casefold(), page)
        for line in lines[:_EDGE_LINES] + lines[-_EDGE_LINES:]:
            for found in _PAGE_NUMBER.finditer(line):
                self._edge_numbers[(found[1] or found[2]).casefold()].append(page)
        named = [(name, line) for line in lines if (name := _name_at_start(line))]
        entries = sum(bool(_CONTENTS_ENTRY.search(line[-200:])) for line in lines)
        is_contents = entries >= max(_MIN_CONTENTS_ENTRIES, len(lines) / 3)
        for name, line in named:
            if not (is_contents and _is_contents_entry(line)):
                self._starts[name].append(page)
                if line in takewhile(is_heading, lines[:_EDGE_LINES]):
                    self._page_openers.add((name, page))

    def pages_named(self, question: str) -> tuple[list[int], list[int], list[str]]:
        """The pages meant, those that may be meant instead, and notes on how they were found."""
        meant, others, notes = [*self._by_position(question)], [], []
        for kind, number in _names_in(question):
            if kind != "page":
                continue
            in_file = int(number) if number.isdecimal() and 0 < int(number) <= self._n_pages else 0
            printed = self._printed(number)
            if printed and in_file and printed != in_file:
                others.append(in_file)
                notes.append(f"The page with the printed number {number} is page {printed}.")
            if printed or in_file:
                meant.append(printed or in_file)
            elif number.isdecimal():
                notes.append(f"There is no page {number}; the pages are 1-{self._n_pages}.")
        return meant, others, notes

    def parts_named(self, question: str) -> Iterator[list[range]]:
        """For each table, figure or section that is named, the stretches that could be it."""
        for kind, number in _names_in(question):
            # "Figure 2b" is a panel of Figure 2, but "Item 1A" is a section of its own.
            for name in (kind, number), (kind, re.sub(r"(?<=\d)[a-z]$", "", number)):
                if starts := self._starts.get(name):
                    yield [range(start, self._end(name, start) + 1) for start in starts]
                    break

    def _by_position(self, question: str) -> Iterator[int]:
        for position in _BY_POSITION.findall(question.casefold()):
            if position in ORDINALS:
                page = ORDINALS[position]
            elif position[0].isdecimal():
                page = int(position[:-2])
            else:
                page = self._n_pages if position in ("last", "final") else 1
            if 0 < page <= self._n_pages:
                yield page

    def _printed(self, number: str) -> int | None:
        """A number at a page's edge is its page number if the pages around it count on."""
        if number in self._labels:
            return self._labels[number]
        candidates = self._edge_numbers.get(number, [])
        if not number.isdecimal():
            return candidates[0] if candidates else None

        def agreement(page: int) -> int:
            return sum(
                page + step in self._edge_numbers.get(str(int(number) + step), ())
                for step in (-2, -1, 0, 1, 2)
            )

        # A page that is all chart often has no number, but its neighbours do.
        following = [page - 1 for page in self._edge_numbers.get(str(int(number) + 1), ())]
        best = max(candidates + following, key=agreement, default=0)
        return best if best and agreement(best) >= 2 else None

    def _end(self, name: Name, start: int) -> int:
        kind, number = name
        if kind in _SHOWN_ON_ONE_PAGE:
            return start
        later = [
            max(start, page - (((other_kind, other), page) in self._page_openers))
            for (other_kind, other), pages in self._starts.items()
            if other_kind == kind and _order(other)[: number.count(".") + 1] > _order(number)
            for page in pages
            if page >= start
        ]
        return min(later, default=min(start + 1, self._n_pages))


def _order(number: str) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(5), part) for part in number.split(".")]


def _is_contents_entry(line: str) -> bool:
    caption = _CAPTION.match(line)
    return bool(_CONTENTS_ENTRY.search(line[caption.end() if caption else 0 :][-200:]))


def _name_at_start(line: str) -> Name | None:
    if line[:1].isupper() and (found := _CAPTION.match(line)):
        return _name(_kind_of(found), found["number"])
    # Beside a heading there may be a line of the other column.
    parts = line.split("  ")
    heading = " ".join(parts[:2]) if len(parts[0].split()) == 1 else parts[0]
    if is_heading(heading) and (found := _NUMBERED_HEADING.match(heading)):
        return "section", found[1].casefold()
    return None


def _name(kind: str, number: str) -> Name:
    """Table 2, Table II and Table Two are one table, but page ii is not page 2."""
    number = number.casefold()
    if number in _SPELLED:
        return kind, str(_SPELLED.index(number) + 1)
    if kind != "page" and re.fullmatch(_ROMAN, number):
        values = [{"i": 1, "v": 5, "x": 10}[letter] for letter in number]
        return kind, str(sum(-a if a < b else a for a, b in pairwise([*values, 0])))
    return kind, number


def _kind_of(found: re.Match[str]) -> str:
    return next(kind for kind in _KINDS if found[kind])


def _names_in(question: str) -> Iterator[Name]:
    for found in _REFERENCE.finditer(question):
        kind = _kind_of(found)
        for first, last in re.findall(rf"\b({_NUMBER})(?:{_TO}({_NUMBER}))?", found["numbers"]):
            numbers = [first, last]
            if first.isdecimal() and last.isdecimal() and 0 < int(last) - int(first) <= _MAX_RANGE:
                numbers = [*map(str, range(int(first), int(last) + 1))]
            yield from (_name(kind, number) for number in numbers if number)
