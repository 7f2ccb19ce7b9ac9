"""Fact checking: which words a prompt offers as verdicts."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from tablereason.verdicts import ANY_VERDICT, REFUTES, SUPPORTS, UNDECIDED, meaning_of

_MEANINGS = (
    "if the table supports it",
    "if the table contradicts it",
    "if the table does not tell",
)
_QUOTED = re.compile(r"""(?<!\w)['"`‘“](\w[\w '’/-]{0,40}?)[.,]?['"`’”](?!\w)""")
_ALTERNATIVE = re.compile(r"(?i)(?: \w+)?(?:,? or |, | ?/ ?)(?:(?:is|it|does|be) )*")


def claim_question(claim: str, labels: Sequence[str], context: str = "") -> dict[str, Any]:
    """`labels` are in the order supports, refutes and, if there is a third, does not tell."""
    meanings = [f'"{label}" {meaning}' for label, meaning in zip(labels, _MEANINGS, strict=False)]
    task = f"The question is a claim to judge. Answer {', '.join(meanings)}."
    return {"question": claim, "labels": list(labels), "context": f"{context}\n{task}".strip()}


def verdict_labels(instructions: str) -> list[str]:
    """The verdicts that the text offers, in the order of their meanings; none if it is unclear."""
    quoted = list(dict.fromkeys(_QUOTED.findall(instructions)))
    return _in_order(quoted) or _in_order(_offered_words(instructions))


def _offered_words(instructions: str) -> list[str]:
    """Verdicts that stand as alternatives, as in "true or false", come before the others."""
    words = list(ANY_VERDICT.finditer(instructions))
    paired = [
        word
        for pair in pairwise(words)
        if _ALTERNATIVE.fullmatch(instructions[pair[0].end() : pair[1].start()])
        for word in pair
    ]
    return [word[0] for word in (*paired, *words)]


def _in_order(candidates: list[str]) -> list[str]:
    known = {meaning_of(label): label for label in reversed(candidates)}
    # Words that we do not know take the free places, since prompts list verdicts in this order.
    unknown = [label for label in candidates if meaning_of(label) is None]
    if len(candidates) <= len(_MEANINGS):
        free = [kind for kind in (SUPPORTS, REFUTES, UNDECIDED) if kind not in known]
        known |= dict(zip(free, unknown, strict=False))
    if not {SUPPORTS, REFUTES} <= known.keys():
        return []
    return [known[kind] for kind in (SUPPORTS, REFUTES, UNDECIDED) if kind in known]
