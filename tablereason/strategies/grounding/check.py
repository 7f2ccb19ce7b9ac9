"""Copies the cells that a proposal points at, runs its query, and compares with its answer."""

import re
from dataclasses import dataclass, field
from typing import Any

from rapidfuzz import fuzz

from tablereason.answer import Evidence, Support
from tablereason.question import Question
from tablereason.strategies.grounding.agreement import (
    display,
    is_part_of,
    plain,
    same_value,
    settle,
)
from tablereason.strategies.grounding.material import Material, passage
from tablereason.tables.numbers import parse_number
from tablereason.tables.query import run_query
from tablereason.tables.query_math import QueryError
from tablereason.tables.query_rewrite import Address, parse_address
from tablereason.tables.words import words_of

_QUOTE_SIMILARITY = 90
_SHOWN_VALUES = 12


@dataclass
class Proposal:
    answer: list[str] | None
    """None where the model cannot know it: code's result then stands unopposed."""
    source: str = "table"
    cells: list[str] = field(default_factory=list)
    quotes: list[str] = field(default_factory=list)
    query: str = ""


@dataclass
class Verdict:
    """The best answer so far, and the discrepancy to repair, if there is one."""

    answer: list[str]
    support: Support = "none"
    evidence: list[Evidence] = field(default_factory=list)
    computation: str | None = None
    problem: str | None = None
    doubts: list[str] = field(default_factory=list)


def check(proposal: Proposal, material: Material, question: Question) -> Verdict:
    stated = proposal.answer or []
    if proposal.source == "nothing" and question.shape != "label":
        return Verdict([], "not_found")
    if proposal.source in ("image", "nothing"):
        return Verdict(stated, "none" if stated else "not_found")
    try:
        cited = [_address(text, material) for text in proposal.cells]
    except QueryError as error:
        return Verdict(stated, problem=f"Among the cells you cite, {error}.")
    passages = [p for quote in proposal.quotes if (p := _find_passage(quote, material))]
    if proposal.query:
        verdict = _check_query(proposal, cited, material, question)
    elif not stated:
        return Verdict([], "not_found")
    else:
        verdict = _check_copy(stated, cited, passages, material, question)
    verdict.doubts += material.doubts_of(verdict.evidence)
    verdict.evidence += passages
    reads_a_table = re.search(r"(?i)\bfrom\b", proposal.query)
    if verdict.support == "computed" and not verdict.evidence and not reads_a_table:
        verdict.support = "none"  # its numbers are the model's own
    return verdict


def calculates(query: str) -> bool:
    """Whether its result is a new number, and not one that it picks."""
    return bool(
        re.search(r"(?i)(count|sum|avg|median)\(|[\w)] ?[-+*/] ?[\w(]", re.sub("'.*?'", "", query))
    )


def _check_query(
    proposal: Proposal, cited: list[Address], material: Material, question: Question
) -> Verdict:
    stated = proposal.answer or []
    try:
        result = run_query(proposal.query, material.outlines)
    except QueryError as error:
        evidence = [material.evidence(address) for address in cited]
        return Verdict(stated, evidence=evidence, problem=f"The query failed: {error}.")
    evidence = [material.evidence(address) for address in result.cells or cited]
    if not result.values:
        problem = "The query gives no value. Check its spelling of the cells and its conditions."
        return Verdict(stated, "none" if stated else "not_found", evidence, problem=problem)
    is_selection = not calculates(proposal.query)
    found = [_as_text(value, evidence if is_selection else []) for value in result.values]
    verdict = Verdict(found, "computed", evidence, proposal.query, doubts=result.doubts)
    if question.shape == "values":
        agreed = found if proposal.answer is None else _agreed(stated, result.values, found)
    elif question.shape == "label":
        verdict.answer = [x for x in question.labels if same_value(x, ", ".join(found))][:1]
        agreed = verdict.answer if proposal.answer is None else None
        agreed = agreed or (stated if verdict.answer in (stated, []) else None)
        if not verdict.answer:  # the query gave facts, and the verdict on them is the model's
            verdict.support = "cells"
    else:
        verdict.answer, verdict.support = stated, "none"
        words = [word.strip(".,;:") for word in " ".join(stated).split()]
        is_stated = all(
            is_part_of(text, " ".join(stated)) or any(_agreed([w], [value], [text]) for w in words)
            for value, text in zip(result.values, found, strict=True)
        )
        agreed = stated if is_stated else None
        verdict.support = "computed" if is_stated else "none"
    if agreed:
        verdict.answer = agreed
    else:
        verdict.problem = f"The query gives {_quoted(found)}, but the answer is {_quoted(stated)}."
    return verdict


def _agreed(stated: list[str], values: list[Any], found: list[str]) -> list[str] | None:
    """The answer's texts, if the stated and the found values are the same set."""
    agreed = []
    unmatched = set(stated)
    for value, text in zip(values, found, strict=True):
        for claim in stated:
            is_number = not isinstance(value, str)
            if is_number and text == display(value):
                wording = settle(claim, value)
            else:
                wording = _copy(claim, text) or (settle(claim, value) if is_number else None)
            if wording:
                agreed.append(wording)
                unmatched.discard(claim)
                break
        else:
            return None
    if unmatched:
        return None
    return agreed if len(agreed) == len(stated) else [*dict.fromkeys(agreed)]


def _check_copy(
    stated: list[str],
    cited: list[Address],
    passages: list[Evidence],
    material: Material,
    question: Question,
) -> Verdict:
    evidence = [material.evidence(address) for address in cited]
    if not evidence and not passages:
        problem = "No cell is cited, and no quotation is found in the text."
        return Verdict(stated, problem=problem)
    if question.shape == "label":
        return Verdict(stated, "cells", evidence)
    if question.shape == "text":
        known = [f"{e.row_header} {e.column_header} {e.text}" for e in evidence + passages]
        figures = _figures(" ".join([*known, question.question, question.context]))
        return Verdict(stated, "cells" if _figures(stated[0]) <= figures else "none", evidence)
    # The answer to "which" is often the header of the cited cell's row or column.
    nearby = [material.evidence(a) for address in cited for a in _headers(address, material)]
    answer = []
    for claim in stated:
        sources = [s for s in evidence + nearby + passages if _copy(claim, s.text)]
        if not sources:
            held = _quoted([source.text for source in evidence + passages])
            problem = (
                f"The answer is {_quoted([claim])}, but what is cited holds {held}. Cite the cell "
                "that holds it, or give a query that works it out."
            )
            is_judgement = plain(claim) in ("yes", "no", "true", "false")
            support: Support = "cells" if is_judgement else "none"
            return Verdict(stated, support, evidence, problem=None if is_judgement else problem)
        best = max(sources, key=lambda source: same_value(claim, source.text))
        answer.append(_copy(claim, best.text) or claim)
        if best not in evidence + passages:
            evidence.append(best)
    return Verdict(answer, "cells", evidence)


def _copy(claim: str, text: str) -> str | None:
    """The cell's own spelling of the claim, or the claim if it is a part of the cell."""
    if same_value(claim, text):
        has_remark = "(" in text[1:] and "(" not in claim and text[0].isalnum()
        return claim if has_remark else text
    figure = re.search(r"\d[\d.,]*\d|\d", text) if parse_number(text) else None
    if figure and parse_number(claim) and same_value(re.sub(r"[^\d.,]", "", claim), figure[0]):
        return text  # the cell has the sign and scale right
    return claim if is_part_of(claim, text) else None


def _figures(text: str) -> set[str]:
    return {word for word in words_of(text) if word[0].isdigit()}


def _as_text(value: Any, evidence: list[Evidence]) -> str:
    """A value that is a cell's, such as a maximum, is spelled as in that cell."""
    text = value if isinstance(value, str) else display(value)
    if any(cell.text == text for cell in evidence):
        return text
    return next((cell.text for cell in evidence if same_value(text, cell.text)), text)


def _address(text: str, material: Material) -> Address:
    address = parse_address(text, material.outlines)
    if address is None:
        raise QueryError(f"{text[:40]!r} is no address like r2c3")
    return address


def _headers(address: Address, material: Material) -> list[Address]:
    outline = material.outlines[address.table - 1]
    across = [address._replace(col=col) for col in outline.label_columns]
    return across + [address._replace(row=row) for row in range(1, outline.header_rows + 1)]


def _find_passage(quote: str, material: Material) -> Evidence | None:
    """The page's own lines that the quotation comes from."""
    for page, lines in material.other_text.items():
        texts = [plain(line.text) for line in lines]
        match = fuzz.partial_ratio_alignment(plain(quote), " ".join(texts))
        if not (match and match.score >= _QUOTE_SIMILARITY and plain(quote)):
            continue
        covered, start = [], 0
        for line, text in zip(lines, texts, strict=True):
            if start < match.dest_end and start + len(text) > match.dest_start:
                covered.append(line)
            start += len(text) + 1
        return passage(page, covered)
    return None


def _quoted(texts: list[str]) -> str:
    more = f" and {len(texts) - _SHOWN_VALUES} more" * (len(texts) > _SHOWN_VALUES)
    return (", ".join(repr(text[:80]) for text in texts[:_SHOWN_VALUES]) or "empty") + more
