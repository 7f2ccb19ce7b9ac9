"""Works out the likeliest offers, and keeps one for each different answer."""

import heapq
import re
from dataclasses import dataclass, field, replace

from tablereason.question import Question
from tablereason.strategies.grounding.agreement import plain, same_value
from tablereason.strategies.grounding.check import Proposal, check
from tablereason.strategies.grounding.material import Material
from tablereason.strategies.grounding.offers import claims, over_cells, over_rows
from tablereason.strategies.grounding.offers.cues import NUMBER_OF
from tablereason.strategies.grounding.offers.fit import Fit, Offer
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.sql import literal
from tablereason.strategies.grounding.offers.wording import Wording
from tablereason.tables.numbers import parse_number
from tablereason.tables.words import stems_of
from tablereason.verdicts import REFUTES, SUPPORTS, meaning_of

_MOST_TRIED, _MOST_KEPT = 40, 6
_NEVER_IDLE = "unknown median average percent most least more less not change difference ratio"
_REMARK = re.compile(r"(?<=\d) \(.*\)$")
_ODD_RESULT_COST, _IGNORING_COST = 0.45, 0.2
_REACH = 0.5  # a model's rating cannot make up for a worse fit than this


@dataclass
class Candidate:
    proposal: Proposal
    answer: list[str]
    table: int
    score: float = 0.0
    coverage: float = 0.0
    """The share of the question's words that it accounts for."""
    ignored: list[str] = field(default_factory=list)
    """Words that it leaves out, although they bear on the answer."""


def link(question: Question, material: Material) -> list[Links]:
    is_alone = len(material.outlines) == 1  # else the titles tell the tables apart
    titles = [material.title(outline) if is_alone else "" for outline in material.outlines]
    wordings = [Wording(question.question, f"{title} {question.context}") for title in titles]
    return [*map(Links, wordings, material.outlines)]


def candidates(question: Question, material: Material, linked: list[Links]) -> list[Candidate]:
    """Best first. Where there are labels, only what gives one of them."""
    offers = [
        (offer._replace(fit=offer.fit + title), place, links)
        for place, links in enumerate(linked, 1)
        if not material.is_doubtful(links.outline)
        for title in [links.wording.explaining(material.title(links.outline))]
        for offer in _offers(links, question.labels)
    ]
    found: dict[frozenset[str], Candidate] = {}
    for offer, place, links in heapq.nlargest(_MOST_TRIED, offers, lambda o: o[0].fit.score):
        best = next(iter(found.values()), None)
        if len(found) == _MOST_KEPT or (best and offer.fit.score < best.score - _REACH):
            break
        proposal = _proposal(offer, place, material)
        proposal.query = _rounded(proposal.query, f"{question.question} {question.context}")
        if answer := _answer_of(proposal, question, material):
            candidate = _judged(links, offer, Candidate(proposal, answer, place))
            found.setdefault(frozenset(map(plain, answer)), candidate)
    return sorted(found.values(), key=lambda candidate: -candidate.score)


def _answer_of(proposal: Proposal, question: Question, material: Material) -> list[str]:
    verdict = check(proposal, material, Question(question=question.question))
    if question.labels:
        given = ", ".join(verdict.answer)
        verdict.answer = [label for label in question.labels if same_value(label, given)][:1]
        proposal.answer = verdict.answer
    return [] if verdict.problem else verdict.answer


def _judged(links: Links, offer: Offer, candidate: Candidate) -> Candidate:
    wording, answer, ignored = links.wording, candidate.answer, _ignored(links, offer)
    wants_one = not wording.wants_several and wording.wanted != "name"
    is_odd = bool(offer.query and (answer == ["0"] or (answer[1:] and wants_one)))
    score = offer.fit.score - _ODD_RESULT_COST * is_odd - _IGNORING_COST * len(ignored)
    earned = sum(offer.fit.earnings.get(term, 0) for term in wording.spellings)
    coverage = earned / max(len(wording.spellings), 1)
    return replace(candidate, score=score, coverage=coverage, ignored=ignored)


def _ignored(links: Links, offer: Offer) -> list[str]:
    wording = links.wording
    operations = wording.cue(*_NEVER_IDLE.split())
    numbers = {term for term in wording.spellings if term[0].isdigit()}
    needed = (operations or Fit()).earnings.keys() - wording.names | numbers | links.exact_terms
    if offer.query.startswith("iif(") and links.outline.holds_records:
        needed |= wording.names - wording.cue_terms  # no verdict on a name that is not there
    needed -= {*offer.fit.earnings, "per"}
    ignored = [said for term, said in wording.spellings.items() if term in needed]
    for found in wording.find(r"(?:by|per|each) (\w+)") if "GROUP BY" not in offer.query else []:
        groups = [c for c in links.columns if c.kind == "text" and c.repeats]
        ignored += [found[0]] * any(stems_of(c.header) == stems_of(found[1]) for c in groups)
    return ignored


def _rounded(query: str, request: str) -> str:
    found = re.search(r"(?i)\b(\w+) decimal", request)
    places = NUMBER_OF.get(found[1].lower(), found[1]) if found else ""
    is_rounded = str(places).isdigit() and " / " in query and not query.startswith("SELECT")
    return f"round({query}, {places})" if is_rounded else query


def _offers(links: Links, labels: list[str]) -> list[Offer]:
    verdicts = {meaning_of(label): label for label in labels}
    if links.wording.is_yes_or_no and not labels:
        verdicts = {SUPPORTS: "yes", REFUTES: "no"}
    if not verdicts.keys() >= {SUPPORTS, REFUTES}:
        return [*over_cells.offers(links), *over_rows.offers(links)]
    results = f"{literal(verdicts[SUPPORTS])}, {literal(verdicts[REFUTES])}"
    return [Offer(fit, f"iif({test}, {results})") for fit, test, _ in claims.offers(links)]


def _proposal(offer: Offer, place: int, material: Material) -> Proposal:
    prefix = f"t{place}" if len(material.outlines) > 1 else ""
    if offer.cells:
        texts = [material.outlines[place - 1].text(row, col) for row, col in offer.cells]
        texts = [_REMARK.sub("", text) if parse_number(text) else text for text in texts]
        return Proposal(texts, cells=[f"{prefix}r{row}c{col}" for row, col in offer.cells])

    def name(found: re.Match[str]) -> str:
        return {"@t": f"t{place}", "@r": f"{prefix}r"}.get(found[0], found[0])

    return Proposal(None, query=re.sub(r"'[^']*'|@[tr]", name, offer.query))
