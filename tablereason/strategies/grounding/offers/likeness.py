"""Which of a table's words a question's words may stand for."""

import calendar
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from rapidfuzz import fuzz, process

from tablereason.retrieval.embedding import embed
from tablereason.strategies.grounding.offers.cues import NUMBER_OF
from tablereason.strategies.grounding.offers.wording import Wording
from tablereason.tables.numbers import MONTHS
from tablereason.tables.words import stem, stems_of

MISSPELT, ABBREVIATED, RELATED = 0.85, 0.7, 0.7
_LEAST_SPELLING, _LEAST_COSINE = 82, 0.5
# Vectors put "tall" next to "short", not next to what both measure.
_HEADERS_FOR = {
    r"tall\w*|shorte\w+": "height",
    r"heav(y|ie\w+)|lighte\w+|weighs?|weighed": "weight",
    r"old\w*|young\w*": "age birth born",
    r"long(e\w+)?|shorte\w+": "length time duration distance",
    r"(fast|slow|quick)\w*": "time speed",
    r"(larg|bigg|small)e\w+": "area size capacity",
    r"cheap\w*|expensive|pricie\w+|spen[dt]\w*": "price cost expense expenses actual debit",
    r"finished|placed|ranked|place|position": "rank position pos place",
    r"against|versus|vs|opponents?": "opponent opponents opposition",
    r"teams?": "club opponent opponents opposition",
    r"country|countries": "nation nationality",
    r"people|inhabitants|attended|crowd": "population attendance",
    r"movies?|films?|songs?|books?|episodes?": "title",
    r"wins?|won|victor\w+|beat|defeated": "w win winner",
    r"home": "h",
    r"away": "a",
    r"pay|paid|earn\w*|wages?": "salary wage earnings",
    r"sales|takings|turnover|earned": "revenue",
    r"units|items|copies|sell": "quantity qty units sales",
    r"seniors?|elderly": "65 older",
    r"youth|young": "15 18",
    r"at least|over|above": "more older",
    r"at most|under|below": "less fewer",
    r"team|division": "department dept",
    r"costs?": "spend price",
    r"united states|americans?": "usa us",
    r"deadline": "due",
    r"los(t|e|s|ses)|defeats?": "l",
    r"draws?|drawn|drew|tie[sd]?": "d t",
    r"points?": "pts",
    r"proportion|share|incidence": "percent percentage %",
}
# Vectors also put these side by side, but profit must not be answered from Revenue.
_UNLIKE = set(stems_of("profit revenue cost price tax margin salary bonus budget weight height"))

Link = tuple[str, str, float]
"""A word of the table, a term of the question, and how close they are."""


def likeness(wording: Wording, known: set[str], labels: list[str]) -> dict[str, dict[str, float]]:
    """By the table's word, then by term. Only the words of `labels` are compared by meaning.

    `known` need not list the table's numbers, so the result has numbers that the table may lack.
    """
    stems = {word: stem(word) for word in known if not word[0].isdigit()}
    same = [(word, term, 1.0) for word, term in stems.items() if term in wording.spellings]
    same += [(said, term, 1.0) for term, said in wording.spellings.items() if said[0].isdigit()]
    matched = {term for _, term, _ in same}
    rest = {t: said for t, said in wording.spellings.items() if t not in matched and said.isalpha()}
    links = [
        *same,
        *_numbers(wording),
        *_spelt_alike(rest, stems),
        *_meant(wording, rest, labels),
    ]
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for word, term, closeness in links:
        if word in known or word[0].isdigit():
            found[word][term] = max(closeness, found[word].get(term, 0))
    return dict(found)


def _numbers(wording: Wording) -> Iterator[Link]:
    for term, said in wording.spellings.items():
        if said in NUMBER_OF:
            yield str(NUMBER_OF[said]), term, ABBREVIATED
        yield from ((word, term, ABBREVIATED) for word, n in NUMBER_OF.items() if str(n) == said)
    for said, last in wording.quarters():
        month, term = calendar.month_name[last].lower(), stem(re.sub("q(uarter)?| ", "", said))
        for spelling in (month, month[:3], month[:4]):
            yield spelling, term, ABBREVIATED - 0.1  # a fiscal year may end elsewhere


def _spelt_alike(rest: dict[str, str], stems: dict[str, str]) -> Iterator[Link]:
    for term, said in rest.items():
        words = [*stems] if len(said) > 4 else []
        near = process.extract(said, words, scorer=fuzz.ratio, score_cutoff=_LEAST_SPELLING)
        yield from ((word, term, MISSPELT) for word, *_ in near if word[0] == said[0])
        for word, root in stems.items():
            short, long = sorted((root, said), key=len)
            if len(said) > 3 and long.startswith(short) and (len(short) > 2 or word == said[0]):
                yield word, term, ABBREVIATED if len(short) > 2 else ABBREVIATED / 2
    terms = [*rest]
    for start in range(len(terms) - 1):
        for run in (terms[start : start + 2], terms[start : start + 3]):
            yield from (("".join(t[0] for t in run), term, ABBREVIATED / 2) for term in run)


def _meant(wording: Wording, rest: dict[str, str], labels: list[str]) -> Iterator[Link]:
    for pattern, headers in _HEADERS_FOR.items():
        for term in wording.saying(pattern).explained:
            yield from ((header, term, MISSPELT) for header in headers.split())
    rest = {
        term: said for term, said in rest.items() if term not in wording.cue_terms | wording.names
    }
    for word in (word for word in labels if word.isalpha() and len(word) > 2):
        for term, said in rest.items():
            is_open = len(said) > 2 and word not in MONTHS and not {stem(word), term} <= _UNLIKE
            if is_open and (cosine := float(_vector(word) @ _vector(said))) >= _LEAST_COSINE:
                yield word, term, RELATED * cosine


@lru_cache(maxsize=10_000)
def _vector(word: str) -> Any:
    return embed([word])[0]
