"""Whether a question is one for the tables, for the prose, for the picture, or for none of them."""

import re
from itertools import pairwise
from typing import NamedTuple

from tablereason.answer import Evidence
from tablereason.question import Question
from tablereason.strategies.grounding.agreement import is_part_of
from tablereason.strategies.grounding.material import Material, passage
from tablereason.strategies.grounding.offers.bounds import bounds
from tablereason.strategies.grounding.offers.cues import CUES
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.wording import Wording
from tablereason.tables.numbers import MONTHS, YEAR
from tablereason.tables.words import stem, stems_of

_PASSAGE_LINES = 3
_LONGEST_QUESTION = 1_000
_LEAST_SHARE_PRESENT = 0.3
_NAME = re.compile(r"(?<= )(?:[A-Z]\w+|\d{3,})")
_VAGUE = set(stems_of("amount value number figure"))


class Passage(NamedTuple):
    coverage: float
    """The share of the question's words that it holds."""
    evidence: Evidence | None = None


def needs_picture(question: Question, material: Material) -> bool:
    """Also true where code cannot help: for an answer in sentences, or a question of a page."""
    if question.shape == "text" or len(question.question) > _LONGEST_QUESTION:
        return True
    wording = Wording(question.question)
    headers = " ".join(column.header for o in material.outlines for column in o.columns)
    looks = {stem(found[0]) for found in wording.find(CUES["picture"])}
    return bool(looks - set(stems_of(headers)))


def is_absent(question: Question, material: Material, linked: list[Links]) -> bool:
    """Whether the question is plainly about something that the source does not have."""
    wording = Wording(question.question)
    titles = [question.context, *map(material.title, material.outlines)]
    prose = [line.text for lines in material.prose.values() for line in lines]
    around = set(stems_of(" ".join(titles + prose)))
    missing = wording.spellings.keys() - around.union(*(links.found_terms for links in linked))
    if prose:
        terms = wording.spellings.keys() - wording.cue_terms
        return bool(terms) and len(terms - missing) <= int(_LEAST_SHARE_PRESENT * (len(terms) - 1))
    if not linked:
        return False
    years = set(YEAR.findall(wording.text))
    if years and years <= missing and not any(bounds(wording)) and any(map(_goes_by_year, linked)):
        return not wording.cue("count")
    # Bounds and months are met by cells that do not spell them.
    missing -= {term for bound in bounds(wording) for term in bound.fit.explained}
    missing -= set(map(stem, MONTHS))
    names = set(stems_of(" ".join(_NAME.findall(question.question)))) & missing
    names -= {term for said, _ in wording.quarters() for term in said.split()}
    if any(_is_given_as_a_key(name, links) for name in names - years for links in linked):
        return True
    are_records = all(links.outline.holds_records for links in linked)
    if are_records and _lacks_a_key_word(wording, missing, linked):
        return True
    if are_records and all(map(_lacks_the_column, linked)):
        return True
    names_no_row = not any(
        links.named_rows.keys() - links.outline.totals or len(links.outline.rows) == 1
        for links in linked
    )
    # A printed table is often all about a name that it does not spell; a data file seldom is.
    return bool(names - years) and names_no_row and (are_records or not wording.cue(*CUES))


def lacks_focus(linked: list[Links]) -> bool:
    """Whether no table has a word for what is asked, as in "what was the invested capital?"."""
    wording = linked[0].wording
    focus = {*map(stem, wording.focus)} - wording.cue_terms - _VAGUE
    found = set().union(*(links.exact_terms | links.header_terms for links in linked))
    return wording.wanted is None and bool(focus) and len(focus & found) < len(focus) / 2


def best_passage(question: Question, material: Material, holding: str = "") -> Passage:
    """The few lines of prose that share most words with the question."""
    terms, best = Wording(question.question).spellings.keys(), Passage(0)
    for page, lines in material.prose.items():
        shared = [terms & set(stems_of(line.text)) for line in lines]
        for size in range(1, _PASSAGE_LINES + 1):
            for start in range(len(lines)):
                coverage = len(set().union(*shared[start : start + size])) / max(len(terms), 1)
                if coverage > best.coverage:
                    window = lines[start : start + size]
                    # A line that is only a number is more likely the page's than the answer.
                    worded = " ".join(line.text for line in window if " " in line.text)
                    if not holding or is_part_of(holding, worded):
                        best = Passage(coverage, passage(page, window))
    return best


def _lacks_a_key_word(wording: Wording, missing: set[str], linked: list[Links]) -> bool:
    """As in "total profit", "in marketing" or "John Lee", where a data file has no such thing."""
    missing = missing - wording.cue_terms - {"q"}
    measured = wording.find(r"(?:total|average|mean|sum of|highest|lowest) (?:the )?(\w+)(?<!ed)$")
    if any(stem(found[1]) in missing - _VAGUE for found in measured):
        return True
    related = set().union(*(links.found_terms - links.spelt_terms for links in linked))
    placed = wording.find(r"(?:in|for|from) (\w+)$")  # a column Region does not stand for West
    if any(stem(found[1]) in (missing | related) - _VAGUE - wording.cue_terms for found in placed):
        return True
    named = [[stem(word) for word in pair] for pair in pairwise(wording.words)]
    known = set().union(*(links.exact_terms for links in linked))
    return any({*pair} <= wording.names and {*pair} & missing and {*pair} & known for pair in named)


def _lacks_the_column(links: Links) -> bool:
    """As in "which courier took order 7?", where the record is there but no word for the rest."""
    wording = links.wording
    asked = {*map(stem, wording.focus)} - _VAGUE
    names_one = any(len(m.rows) == 1 and not m.words for m in links.mentions[:1])
    others = [
        fit for col, fit in links.headers.items() if col not in {m.col for m in links.mentions}
    ]
    is_open = wording.cue_terms - {*map(stem, ["number"])} or any(fit.explained for fit in others)
    return (
        names_one and not is_open and bool(asked - links.found_terms) and wording.wanted != "time"
    )


def _is_given_as_a_key(name: str, links: Links) -> bool:
    """As in "the West region" or "order A17", where a column has that header."""
    terms = [term for term in links.wording.spellings if len(term) > 1 or term == name]
    place = terms.index(name)
    beside = [[term] for term in terms[max(place - 1, 0) : place + 2]]
    keys = [c for c in links.columns if c.kind == "text" or (c.col == 1 and name.isdigit())]
    return any(stems_of(column.header) in beside for column in keys if not column.is_time)


def _goes_by_year(links: Links) -> bool:
    """A period such as 2018-19 could hold the year without spelling it."""
    outline = links.outline
    texts = [column.header for column in links.columns]
    texts += [outline.text(row, 1) for row in outline.rows[:100]]
    years = {year for text in texts for year in YEAR.findall(text)}
    return len(years) > 1 and not any(re.search(r"\d{4} ?([-–/]|to) ?\d", t) for t in texts)
