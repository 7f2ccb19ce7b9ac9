"""Which of a table's words a question's words may stand for."""

import calendar
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from rapidfuzz import fuzz, process

from tablereason.retrieval.embedding import embed
from tablereason.strategies.grounding.offers.wording import NUMBER_OF, QUARTER, Wording
from tablereason.tables.words import stem

MISSPELT, ABBREVIATED, RELATED = 0.85, 0.7, 0.7
_LEAST_SPELLING = 82
# Vectors put "tall" next to "short", not next to what both measure.
_HEADERS_FOR = {
    r"tall\w*|shorte\w+": "height",
    r"heav(y|ie\w+)|lighte\w+|weighs?|weighed": "weight",
    r"old\w*|young\w*": "age birth born",
    r"long(e\w+)?|shorte\w+": "length time duration distance",
    r"(fast|slow|quick)\w*": "time speed",
    r"(larg|bigg|small)e\w+": "area size capacity",
    r"cheap\w*|expensive|spen[dt]": "price cost expense expenses",
    r"finished|placed|ranked|place|position": "rank position pos place",
    r"against|versus|vs|opponents?": "opponent opponents opposition",
    r"teams?": "club opponent opponents opposition",
    r"country|countries": "nation nationality",
    r"people|inhabitants|attended": "population attendance",
    r"movies?|films?|songs?|books?|episodes?": "title",
    r"wins?|won|victor\w+": "w",
    r"los(t|e|s|ses)|defeats?": "l",
    r"draws?|drawn|drew|tie[sd]?": "d t",
    r"points?": "pts",
    r"proportion|share|incidence": "percent percentage %",
}

Link = tuple[str, str, float]
"""A word of the table, a term of the question, and how close they are."""


def likeness(
    wording: Wording, known: set[str], labels: list[str], least_cosine: float
) -> dict[str, dict[str, float]]:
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
        *_meant(wording, rest, labels, least_cosine),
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
    for found in wording.find(QUARTER):
        said = found[1] or found[2]
        last_month = calendar.month_name[3 * int(NUMBER_OF.get(said, said))].lower()
        for spelling in (last_month, last_month[:3], last_month[:4]):
            yield spelling, stem(said), ABBREVIATED - 0.1  # a fiscal year may end elsewhere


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


def _meant(
    wording: Wording, rest: dict[str, str], labels: list[str], least_cosine: float
) -> Iterator[Link]:
    for pattern, headers in _HEADERS_FOR.items():
        for term in {stem(found[0]) for found in wording.find(pattern)}:
            yield from ((header, term, MISSPELT) for header in headers.split())
    rest = {
        term: said for term, said in rest.items() if term not in wording.cue_terms | wording.names
    }
    for word in (word for word in labels if word.isalpha() and len(word) > 2):
        for term, said in rest.items():
            if len(said) > 2 and (cosine := float(_vector(word) @ _vector(said))) >= least_cosine:
                yield word, term, RELATED * cosine


@lru_cache(maxsize=10_000)
def _vector(word: str) -> Any:
    return embed([word])[0]
