"""Takes from an MMTab prompt what the bare question lacks: title, labels, rounding and units."""

import re
from itertools import takewhile
from typing import Any

from tablereason.evaluation.benchmarks.claims import claim_question, verdict_labels
from tablereason.evaluation.records import as_list

_SENTENCE_END = re.compile(r"(?<=[.?!])(?<!e\.g\.)(?<!i\.e\.)\s+(?=[A-Z])|\n")
_FORMAT = re.compile(r"(?i)\bjson\b|\{\s*['\"]answer")
_FORMAT_EXAMPLE = re.compile(r"\{\s*['\"]answer[^{}]*\}")
_INSTRUCTION = re.compile(
    r"(?i)\b(?:round\w*|decimals?|units?|percent\w*|fractions?|precision|significant|sentences?)\b"
)
_LETTERED = re.compile(r"(?:^|(?<=[\s:]))\(?([A-H])[).] ")
_LISTED = re.compile(r"(?i)\b(?:options?|choices?|choose from|select from)\b[^:\n.]{0,30}:\s*(.+)")
# Longer than any instructions, so it is a passage that goes with the table.
_PASSAGE_CHARACTERS = 600


def question(prompt: str, query: str, title: str, is_text: bool) -> dict[str, Any]:
    rest, caption = _without(prompt, query, title)
    sentences = [s.strip() for s in _SENTENCE_END.split(rest) if not _FORMAT.search(s)]
    if sum(map(len, sentences)) < _PASSAGE_CHARACTERS:
        sentences = [sentence for sentence in sentences if _INSTRUCTION.search(sentence)]
    fields = {"question": query, "context": "\n".join(filter(None, [caption, *sentences]))}
    if is_text:
        return fields | {"shape": "text"}
    labels = _options(rest) or _options(query)
    return fields | ({"labels": labels} if labels else {})


def claim(prompt: str, query: str, title: str) -> dict[str, Any]:
    rest, caption = _without(prompt, query, title)
    # The verdicts may be named inside the example of the format, or only around it.
    labels = verdict_labels(_FORMAT_EXAMPLE.sub("", rest))
    labels = labels or verdict_labels(re.sub(r"""['"]answer['"]""", "", rest))
    return claim_question(query, labels, caption) if labels else {"question": prompt}


def _without(prompt: str, query: str, title: str) -> tuple[str, str]:
    """The prompt less the query and the title, and a caption if the prompt names the title."""
    rest = prompt.replace(query, "\n", 1)
    if title in ("", "None"):
        return rest, ""
    for pattern in (rf"""['"]{re.escape(title)}['"]""", rf"(?<![\w'\"]){re.escape(title)}(?!\w)"):
        if re.search(pattern, rest):
            return re.sub(pattern, "", rest, count=1), f"Table title: {title}"
    return rest, ""


def _options(text: str) -> list[str]:
    """The choices' texts, without their letters."""
    marks = list(_LETTERED.finditer(text))
    if len(marks) > 1 and "ABCDEFGH".startswith("".join(mark[1] for mark in marks)):
        options = _LETTERED.split(text)[2::2]
        options[-1] = _up_to_next_instruction(options[-1])
    elif listed := _LISTED.search(text):
        line = _up_to_next_instruction(listed[1])
        options = as_list(line.rstrip("."))
        if len(options) < 2:
            options = re.split(r"[;|]" if re.search("[;|]", line) else r",? or |, ", line)
    else:
        return []
    labels = list(dict.fromkeys(filter(None, map(_without_punctuation, options))))
    return labels if len(labels) > 1 else []


def _up_to_next_instruction(text: str) -> str:
    first, *others = _SENTENCE_END.split(text.strip().partition("\n")[0])
    return " ".join([first, *takewhile(lambda other: not _FORMAT.search(other), others)])


def _without_punctuation(option: object) -> str:
    """A full stop stays where it ends an abbreviation, as in "2:45 P.M."."""
    return re.sub(r"(?<![A-Z])\.$", "", str(option).strip(" \n,;"))
