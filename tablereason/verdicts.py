"""What the English words for a verdict on a claim mean."""

import re

SUPPORTS, REFUTES, UNDECIDED = range(3)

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
ANY_VERDICT = re.compile(rf"(?i)\b(?:{'|'.join(_KINDS.values())})\b")


def meaning_of(label: str) -> int | None:
    found = (kind for kind, words in _KINDS.items() if re.search(rf"(?i)\b(?:{words})\b", label))
    return next(found, None)
