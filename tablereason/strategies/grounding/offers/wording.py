"""What an English question's words say about the operation and the kind of answer."""

import re
from functools import cached_property
from itertools import pairwise

from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.tables.words import stem, stems_of, words_of

_FUNCTION_WORDS = """a about according all also am among an and any appear appears are as at
    based be been being between both but by can chart compared could did do does during each ended
    for from get give given had has have he her him his how i if in include included into is it its
    list listed made make many me much of on one only or our please respective respectively s she
    show shown so table tell than that the their them then there these they this those to up
    was we were what when where whether which who whom whose will with would you"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth"
NUMBER_OF = {word: n for row in (_COUNTS, _ORDINALS) for n, word in enumerate(row.split())}

_HIGH = "high|larg|great|bigg|long|tall|heavi|wid|strong|deep|rich|busi|fast|bett|old|lat|new"
_LOW = "low|small|few|short|light|cheap|weak|narrow|slow|quick|young|earli|poor"
CUES = {
    "count": r"(how many|(?<!st )(total )?(number|count|amount) of)( times)?|how often|^count",
    "distinct": r"different|distinct|unique",
    "sum": r"total|sum|combined|altogether|together|in all|overall|aggregate|cumulative",
    "average": r"average|mean",
    "most": rf"(?<!at )most(?! recent)|best|top|max(imum)?|peak|({_HIGH})est|most recent(ly)?",
    "least": rf"(?<!at )least|worst|min(imum)?|({_LOW})est",
    "more": rf"(?<!or )(?:more|better|(?:{_HIGH})er)",
    "less": rf"(?<!or )(?:less|worse|(?:{_LOW})er)",
    "first": r"first|top|earliest",
    "last": r"last|bottom|latest|most recent(ly)?|final",
    "after": r"after|next|below|follow(s|ed|ing)?|behind|succeed(s|ed)?|under(neath)?",
    "before": r"before|previous|prior|above|preced(es?|ed|ing)|ahead",
    "same": r"same|as (many|much)|equal|tied?",
    "other": r"other( than)?|besides?|apart|aside|except|excluding|another|else|also",
    "not": r"not|never|no|without|none|zero|missing|blank|empty|didn t|doesn t|non",
    "difference": (
        rf"differ(ence)?|gap|how (much|many|far)( \w+)? (more|less|apart|({_HIGH}|{_LOW})er)"
        r"|how (long|many \w+)(?= .*\b(between|after|before)\b)|exceed(ed)?|minus|range"
        r"|percentage points?"
    ),
    "change": r"change[ds]?|increased?|decreased?|gr[eo]w(th|n)?|rise|rose|declined?|drop|f[ae]ll",
    "fall": r"decreased?|declined?|drop(ped)?|f[ae]ll|reduction",
    "percent": r"percent(age)?|%|proportion|share|rate",
    "ratio": r"ratio|how many times|divided|fraction",
    # No offer does these, so they only ever stay unexplained.
    "unknown": r"median|mode|deviation|percentile|quartile|correlat\w+|trend|consecutive|weighted",
    "picture": (
        r"colou?r(s|ed)?|bold(ed)?|italics?|highlight(ed|s)?|shad(ed|ing)|underlined|font|icon"
        r"|logo|flag|photo(graph)?|arrow|corner|(bar|pie|line) (chart|graph)|figure|diagram"
    ),
}
QUARTER = r"(?:q|quarter) ([1-4])|([1-4]|first|second|third|fourth) quarter"
_ASKING = re.compile(
    r"\b(how (?:many|much)|(?:number|amount) of|which|what|whose|who|name|list|tell me)\b"
)
_WANTED = {
    "number": r"\bhow (many|much|long|far|old|tall|high|big|large)\b|\b(number|amount) of\b",
    "time": r"\bwh(at|ich)( (is|was|are|were) the)?( \w+)? (year|date|season|month|day)s?\b|^when",
    "name": r"\b(which|whom?|whose|where)\b|^(name|list)\b",
}
_INSTRUCTION = re.compile(r"(?is)(?<=[?.])\s*(?:please |answer|round|write|give|format)\b.*")
_SIGNS = {
    ">=|≥": " at least ",
    "<=|≤": " at most ",
    ">": " more than ",
    "<": " less than ",
    r"(?<= )[-−](?=\$?\d)": "negative ",
    r"(?<=\d)[kK]\b": " thousand",
    r"(?<=\d)M\b": " million",
}
_PAIR_WEIGHT = 0.3
_VAGUE_WEIGHT = 0.6
_LONGEST_LEAD_IN = 5
_OPERATION_COST = 0.35


class Wording:
    def __init__(self, question: str, title: str = "") -> None:
        question = _INSTRUCTION.sub(lambda found: " percent" * ("percent" in found[0]), question)
        for sign, words in _SIGNS.items():
            question = re.sub(sign, words, question)
        self.words = words_of(question)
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

    def has(self, pattern: str) -> bool:
        return bool(self.find(pattern))

    def find(self, pattern: str) -> list[re.Match[str]]:
        return list(re.finditer(rf"(?<!\S)(?:{pattern})(?!\S)", self.text))

    def cue(self, *names: str) -> Fit | None:
        """What doing the operation earns, if the question has a word for it."""
        found = " ".join(match[0] for name in names for match in self.find(CUES[name]))
        return Fit({}, -_OPERATION_COST, (self.explaining(found).explained,)) if found else None

    def joins(self, start: int, end: int, conjunction: str, label: Fit) -> bool:
        """Whether the things named at these places in `text` are one pair, as in "A or B"."""
        words = self.text[min(start, end) : max(start, end)].split()[-_LONGEST_LEAD_IN - 1 :]
        in_label = [stem(word) in label.explained for word in words] + [False]
        return any(
            word == conjunction and not (in_label[n - 1] and in_label[n + 1])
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
        if not asking or asking[0] in ("who", "whose"):
            return []
        after = re.sub(r"^ (is|was|are|were|of)\b", "", self.text[asking.end() :])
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
