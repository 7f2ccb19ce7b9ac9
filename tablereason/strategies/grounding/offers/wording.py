"""What an English question's words say about the operation and the kind of answer."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from tablereason.strategies.grounding.offers.cues import (
    COUNTING,
    CUES,
    FUNCTION_WORDS,
    NUMBER_OF,
    QUARTER,
)
from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.tables.words import stem, stems_of, words_of

_ASKING = re.compile(
    r"\b(how (?:many|much)|(?:number|amount) of|which|what|whose|who|name|list|tell me|^find)\b"
)
_WANTED = {
    "number": rf"\bhow (many|much|long|far|old|tall|high|big|large)\b|{COUNTING}\b"
    r"|\bwhat (percent\w*|share|proportion|fraction)\b",
    "time": r"\bwh(at|ich)( (is|was|are|were) the)?( \w+)? "
    r"(year|date|season|quarter|month|day)s?\b|^when",
    "name": r"\b(which|whom?|whose|where)\b|^(name|list)\b",
}
_INSTRUCTION = re.compile(r"(?is)(?<=[?.])\s*(?:please |answer|round|write|give|format)\b.*")
_ASKED_AFTERWARDS = re.compile(r"(?i)(?<=[?.])\s*(?:give|name|just)(?: me)? the ([\w ]+)")
_CHOOSING = r"wh(?:ich|o)\b.{,60}\b(?:more|less|\w+er|most)\b.{,60}"
_SIGNS = {
    ">=|≥": " at least ",
    "<=|≤": " at most ",
    ">": " more than ",
    "<": " less than ",
    r"(?<= )[-−](?=\$?\d)": "negative ",
    r"(?<=\d)[kK]\b": " thousand",
    r"(?<=\d)M\b": " million",
    r"(?i)\b(?:last|final) quarter": "fourth quarter",
    rf"(?i)^({_CHOOSING}) between (.{{,60}}) and ": r"\1 \2 or ",
    r"n['’]t\b": " not",
    r"(?i)\b(wh(?:at|o|ere))['’]s\b": r"\1 is",
    r"\b([A-Z])[&.]([A-Z])\b": r"\1\2",
}
_PAIR_WEIGHT = 0.3
_VAGUE_WEIGHT = 0.6
_LONGEST_LEAD_IN = 5
_OPERATION_COST = 0.35


class Wording:
    def __init__(self, question: str, title: str = "") -> None:
        if afterwards := _ASKED_AFTERWARDS.search(question):
            rest = _ASKING.sub("", question[: afterwards.start()].lower(), 1)
            is_form = re.search(r"answer|result|value|number", afterwards[1])
            question = question if is_form else f"which {afterwards[1]} of {rest}"
        question = _INSTRUCTION.sub(lambda found: " percent" * ("percent" in found[0]), question)
        for sign, words in _SIGNS.items():
            question = re.sub(sign, words, question)
        self.words = words_of(question)
        self._written = {word.lower(): word for word in re.findall(r"[A-Za-z]+", question)}
        self.names = set(stems_of(" ".join(re.findall(r"(?<= )[A-Z]\w+", question))))
        """The terms that are written with a capital."""
        self.text = " ".join(self.words)
        # In "grade A" or "the IT budget", a function word is a name.
        names = set(words_of(" ".join(re.findall(r"(?<=\w )[A-Z]+\b", question)))) - {"i"}
        names = set() if question.isupper() else names
        said = [word for word in self.words if word not in FUNCTION_WORDS or word in names]
        self.spellings = {stem(word): word for word in said}
        """The terms, in the question's order."""
        vague = set(stems_of(f"{title} amount value"))
        self.weights = {t: _VAGUE_WEIGHT if t in vague else 1.0 for t in self.spellings}
        self.weights |= {f"{a} {b}": _PAIR_WEIGHT for a, b in pairwise(map(stem, said))}

    def explaining(self, text: str) -> Fit:
        return Fit({term: self.weights[term] for term in stems_of(text) if term in self.weights})

    def as_written(self, word: str) -> str:
        return self._written.get(word, word)

    def saying(self, pattern: str) -> Fit:
        return self.explaining(" ".join(found[0] for found in self.find(pattern)))

    def has(self, pattern: str) -> bool:
        return bool(self.find(pattern))

    def find(self, pattern: str) -> list[re.Match[str]]:
        return list(re.finditer(rf"(?<!\S)(?:{pattern})(?!\S)", self.text))

    def cue(self, *names: str) -> Fit | None:
        """What doing the operation earns, if the question has a word for it."""
        found = " ".join(match[0] for name in names for match in self.find(CUES[name]))
        return Fit({}, -_OPERATION_COST, (self.explaining(found).explained,)) if found else None

    def quarters(self) -> Iterator[tuple[str, int]]:
        """The words for each quarter that is named, and the number of its last month."""
        for found in self.find(QUARTER):
            said = found[1] or found[2]
            yield found[0], 3 * int(NUMBER_OF.get(said, said))

    def joins(self, places: list[int], conjunction: str, label: Fit) -> bool:
        """Whether the things named at these places in `text` are one pair, as in "A or B"."""
        words = self.text[min(places) : max(places)].split()[-_LONGEST_LEAD_IN - 1 :]
        in_label = [stem(word) in label.explained for word in words] + [False]
        return any(
            re.fullmatch(conjunction, word) and not (in_label[n - 1] and in_label[n + 1])
            for n, word in enumerate(words)
        )

    def place(self, terms: list[str]) -> int:
        """Where the first of these terms is in `text`."""
        return min(f" {self.text} ".find(f" {self.spellings[term]} ") for term in terms)

    @cached_property
    def cue_terms(self) -> set[str]:
        """The terms that call for some operation."""
        return set((self.cue(*CUES) or Fit()).earnings)

    @cached_property
    def wanted(self) -> str | None:
        """The kind of answer, by the first word that asks."""
        found = {kind: re.search(pattern, self.text) for kind, pattern in _WANTED.items()}
        starts = {kind: match.start() for kind, match in found.items() if match}
        if re.match(r"(\w+ ){0,3}what (is|was|were|are)\b", self.text) and not self.has("name"):
            starts.pop("name", None)  # then "who" or "which" only opens a clause
        return min(starts, key=starts.__getitem__, default=None)

    @cached_property
    def focus(self) -> list[str]:
        """The words for what is asked for: "teams" in "how many teams were relegated"."""
        asking = _ASKING.search(self.text)
        if (asking and asking[0] in ("who", "whose")) or (not asking and self.wanted):
            return []
        after = re.sub(r"^ (is|was|are|were|of)\b", "", self.text[asking.end() if asking else 0 :])
        rest = re.sub(
            r"\b(name|number|amount) of\b|\b(the|an?|only|one|his|her|its|their)\b", "", after
        ).split()
        ends = [n for n, word in enumerate(rest) if word in FUNCTION_WORDS]
        plurals = [n + 1 for n, word in enumerate(rest) if re.search(r"[^su]s$", word)]
        return rest[: min([*ends, *plurals, 4])]

    @cached_property
    def is_yes_or_no(self) -> bool:
        opening = re.match(r"(is|are|was|were|do|does|did|has|have|had)\b", self.text)
        return bool(opening) and not self.has("or")

    @cached_property
    def wants_several(self) -> bool:
        is_plural = any(re.search(r"[^su']s$", word) for word in self.focus)
        is_plural = is_plural and not self.has("what (is|was)")
        return self.wanted != "number" and (is_plural or self.has("list|wh(o|at) (are|were)"))
