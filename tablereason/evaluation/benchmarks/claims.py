"""Fact checking: which words a prompt offers as verdicts, and what each means."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

SUPPORTS, REFUTES, UNDECIDED = range(3)

_MEANINGS = (
    "if the table supports it",
    "if the table contradicts it",
    "if the table does not tell",
)
_AGREEING = (
    r"support\w*|entail\w*|confirm\w*|affirm\w*|true|correct|yes|right|accurate|agree\w*|"
    r"consistent\w*|valid\w*|verified|substantiat\w+|corroborat\w+|uph[eo]ld\w*|prove[dns]?|"
    r"align\w*|match\w*|back(?:s|ed)|factual|positive"
)
# In this order, since "not enough" and "not supported" hold words of the later kinds.
_KINDS = {
    UNDECIDED: (
        r"not enough(?: \w+)?|(?:does |do )?not (?:settle|tell|say|mention|sure|know|determin)\w*|"
        r"neutral|un(?:determin|known|certain|clear|decid|related|verifi|sure)\w*|indetermin\w+|"
        r"in(?:sufficient|conclusive)(?: info\w*| evidence)?|irrelevant|neither|can(?:no|')t \w+|"
        r"no (?:info\w*|evidence)|lack\w*|nei"
    ),
    REFUTES: (
        rf"(?:not |non-?|un|in|dis|mis)(?:{_AGREEING})|refut\w+|contradict\w*|conflict\w*|false|"
        r"wrong|no|negat\w+|disput\w+|den(?:y|ies|ied)|oppos\w+|reject\w*|rebut\w*|debunk\w*"
    ),
    SUPPORTS: _AGREEING,
}
_ANY_VERDICT = re.compile(rf"(?i)\b(?:{'|'.join(_KINDS.values())})\b")
_QUOTED = re.compile(r"""(?<!\w)['"`‘“](\w[\w '’/-]{0,40}?)[.,]?['"`’”](?!\w)""")
_ALTERNATIVE = re.compile(r"(?i)(?: \w+)?(?:,? or |, | ?/ ?)(?:(?:is|it|does|be) )*")


def claim_question(claim: str, labels: Sequence[str], context: str = "") -> dict[str, Any]:
    """`labels` are in the order supports, refutes and, if there is a third, does not tell."""
    meanings = [f'"{label}" {meaning}' for label, meaning in zip(labels, _MEANINGS, strict=False)]
    task = f"The question is a claim to judge. Answer {', '.join(meanings)}."
    return {"question": claim, "labels": list(labels), "context": f"{context}\n{task}".strip()}


def meaning_of(label: str) -> int | None:
    found = (kind for kind, words in _KINDS.items() if re.search(rf"(?i)\b(?:{words})\b", label))
    return next(found, None)


def verdict_labels(instructions: str) -> list[str]:
    """The verdicts that the text offers, in the order of their meanings; none if it is unclear."""
    quoted = list(dict.fromkeys(_QUOTED.findall(instructions)))
    return _in_order(quoted) or _in_order(_offered_words(instructions))


def _offered_words(instructions: str) -> list[str]:
    """Verdicts that stand as alternatives, as in "true or false", come before the others."""
    words = list(_ANY_VERDICT.finditer(instructions))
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
