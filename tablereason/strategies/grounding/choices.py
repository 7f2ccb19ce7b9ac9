"""The path for small models: code offers answers, and the model rates them in one call."""

import math
from typing import Any

from tablereason import waiting
from tablereason.errors import InputError, LimitError
from tablereason.question import Question
from tablereason.strategies.answering import Bare, give_answer
from tablereason.strategies.grounding.check import Proposal, calculates
from tablereason.strategies.grounding.material import Material
from tablereason.strategies.grounding.offers.ranking import Candidate, candidates, link
from tablereason.strategies.grounding.offers.scope import (
    best_passage,
    is_absent,
    lacks_focus,
    needs_picture,
)
from tablereason.strategies.page_texts import answer_from_texts, read_texts
from tablereason.strategies.stage import Stage, Update
from tablereason.verdicts import UNDECIDED, meaning_of

_RATING_WEIGHT = 0.07  # its rating breaks near ties; given more say, it spoils more than it mends
_LEAST_RATING = -6.0  # below this the model says only that it would not have said it
_CALCULATED_RATING = -3.0  # it cannot calculate, so its doubt of a result means little
_LEAST_SCORE, _HALF_THE_WORDS, _MOST_WORDS = 0.5, 0.5, 0.7
_LEAST_CITED_COVERAGE = 0.3
_RATED_CHARACTERS = 80
_SHEET_CHARACTERS = 1_200


async def choose(stage: Stage, material: Material) -> tuple[Proposal | None, list[dict[str, Any]]]:
    """The chosen proposal, or None if the model should look for itself; and what was offered."""
    question = stage.question
    if needs_picture(question, material):
        return None, []
    linked = await waiting.compute(link, question, material)
    # What the text lacks may still be in a chart.
    can_judge = not question.labels and not any(await stage.each_page(stage.document.figures))
    if can_judge and await waiting.compute(is_absent, question, material, linked):
        return Proposal([], source="nothing"), []
    if linked and material.prose and lacks_focus(linked):
        return None, []
    offered = await waiting.compute(candidates, question, material, linked)
    passage = await waiting.compute(best_passage, question, material)
    if not offered or _is_weak(offered[0], question) or offered[0].coverage < passage.coverage:
        return None, []
    reach = _combined(offered[0], -math.inf)  # no rating could lift a worse offer above the best
    offered = [c for c in offered if c.score > reach and len(c.ignored) <= len(offered[0].ignored)]
    scores = [candidate.score for candidate in offered]
    if len(offered) > 1:
        ratings = await stage.fitting(lambda: _ratings(stage, material, offered))
        scores = [*map(_combined, offered, ratings)]
    shown = [
        {"answer": c.answer, "by": c.proposal.query or c.proposal.cells, "score": round(score, 2)}
        for c, score in zip(offered, scores, strict=True)
    ]
    chosen = offered[scores.index(max(scores))]
    is_twinned = any(c.table != chosen.table and c.score == chosen.score for c in offered)
    if is_twinned and not stage.document.has_picture:
        raise InputError("The question fits several tables alike. Name the sheet, or use --pages.")
    # A sum over the wrong records would look exact, and prose may have the answer. Of a printed
    # table, whose subject a question often repeats, the offer is still the better guess.
    if chosen.ignored and (material.prose or material.outlines[chosen.table - 1].holds_records):
        return None, shown
    if chosen.ignored:
        stage.notes.append(f"The answer takes no account of: {', '.join(chosen.ignored)}.")
    return chosen.proposal, shown


async def look(stage: Stage, material: Material) -> Update:
    """Where code has nothing to offer, the model answers from the picture."""
    if not all(await stage.each_page(stage.document.is_drawn_whole)):
        raise LimitError(
            f"{stage.document.name} is too large for a small model to look at, and the question "
            "fits no query that code can offer it. Use the columns' own words, or a stronger model."
        )
    if material.prose and not needs_picture(stage.question, material):
        update = await _look_with_text(stage)
    else:
        update = await give_answer(stage, "direct", Bare)
    if stage.question.shape == "values" and update["answer"]:
        found = await waiting.compute(best_passage, stage.question, material, update["answer"][0])
        if found.evidence and found.coverage >= _LEAST_CITED_COVERAGE:
            update |= {"support": "cells", "evidence": [found.evidence.model_dump()]}
    return update


async def _look_with_text(stage: Stage) -> Update:
    """A small model misreads the small print of a whole page."""
    try:
        return await answer_from_texts(stage, "ocr", await read_texts(stage, True), True)
    except LimitError:
        return await give_answer(stage, "direct", Bare)


def _is_weak(best: Candidate, question: Question) -> bool:
    # A claim is true only as a whole, and what code leaves out may be what the table cannot tell.
    may_be_open = UNDECIDED in map(meaning_of, question.labels)
    if question.labels and best.coverage < (_MOST_WORDS if may_be_open else _HALF_THE_WORDS):
        return True
    return best.score < _LEAST_SCORE and best.coverage < _MOST_WORDS


def _combined(candidate: Candidate, rating: float) -> float:
    floor = _CALCULATED_RATING if calculates(candidate.proposal.query) else _LEAST_RATING
    return candidate.score + _RATING_WEIGHT * max(rating, floor)


async def _ratings(stage: Stage, material: Material, offered: list[Candidate]) -> list[float]:
    """Log-probabilities among the offers alone."""
    texts = [", ".join(candidate.answer)[:_RATED_CHARACTERS] for candidate in offered]
    images = await stage.images() if stage.document.has_picture else []
    listing = {}
    if not images:
        listing = await waiting.compute(
            material.listing, stage.question.question, _SHEET_CHARACTERS
        )
    text = stage.render("grounded_choice", has_image=bool(images), **listing)
    ratings = await stage.caller.rate([*images, text], texts, stage.meter)
    total = math.log(sum(math.exp(rating - max(ratings)) for rating in ratings)) + max(ratings)
    return [rating - total for rating in ratings]
