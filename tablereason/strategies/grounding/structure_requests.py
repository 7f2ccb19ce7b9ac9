"""Recognises a question about the grid itself, and the positions or values that it names."""

import re

from tablereason.question import StructureTask
from tablereason.tables.words import ORDINALS

FORMATS = ("html", "markdown", "latex", "csv")

_ORDINAL_WORDS = ORDINALS | {"last": -1}
_ORDINAL = rf"(?:\d+-?(?:st|nd|rd|th)|{'|'.join(_ORDINAL_WORDS)})"
_AXIS = r"(?:row|col(?:umn)?)"
_AND = r"(?:\s*,\s*(?:and\s+)?|\s+and\s+)"
_POSITION = re.compile(
    rf"(?i)\b(?P<ordinals>{_ORDINAL}(?:{_AND}(?:the\s+)?{_ORDINAL})*)\s+(?P<after>{_AXIS})s?\b"
    rf"|\b(?P<before>{_AXIS})s?(?:[ _]?(?:ids?|index|number|no\.?))?[\s:=#\"']*"
    rf"(?P<numbers>\d+\b(?:(?:{_AND}|\s*(?:-|to)\s*)\d+\b)*)"
)
_PAIR = re.compile(r"[(\[]\s*(\d+)\s*,\s*(\d+)\s*[)\]]")
# What says how to count or how to write the reply, rather than what to look for.
_EXAMPLE = re.compile(r"\{[^{}]*\}")
_ASIDE = re.compile(
    r"(?i)\b(json|for (example|instance)|e\.g|(start|begin|count)\w* (at|from|with))"
)
_ABSENCE = re.compile(r"(?i)\b(not|no|absent|missing|if)\b")
_QUOTED = re.compile(r"""(?<!\w)(?:'(.+?)'|"(.+?)"|“(.+?)”|‘(.+?)’|`(.+?)`)(?!\w)""")
_LISTED = re.compile(r"""(?:(?:\d+[.)]|\(\d+\)|[-*•])\s+)?(?:[\w ]+:\s*)?(['"])(.*)\1[,;.]?""")
_WHERE = re.compile(
    r"(?i)\b(?:where is|(?:position|location) of|locate) (?:the )?(?:cell|value) (.+)"
)

_MERGED_CELLS = re.compile(
    r"(?i)\b(merged cells|cells?( \w+){0,4} (merged[?.]|spans? \w+( than one)? (row|col)))"
)
_CUES: dict[StructureTask, str] = {
    "table": rf"\b({'|'.join(FORMATS)})\b",
    "cell_position": r"\b(where|position|location|locate|(which|what|the) row and (the )?column)\b",
    "size": (
        r"\b(how many|numbers? of|count( the)?) (rows|columns)\b"
        r"|^(?=.*\b(table|sheet|rows)\b).*(?<!total )\b(size|dimensions|shape)\b"
    ),
}
# A request about the grid is made of these words alone; any other makes it one about content.
_WORDS = """
    a all an and any appear appears are as at below both can cell cells code col column columns
    contain contains content contents convert copy count csv did dimensions do does each every
    export extract find following for format from get give has have held here hold holds how html
    i image in including into is it its latex list listed locate located location locations many
    markdown me merged more multiple need number numbers of one or out output picture please
    position positions print read recreate return row rows s say says several shape sheet show
    shown size span spans spanning table tell text than that the there these this to total
    transcribe turn use value values want what where which whole with write written you
"""
_VOCABULARY = frozenset(_WORDS.split())


def task_of(request: str) -> StructureTask | None:
    asked = " ".join(_sentences(request))
    if _MERGED_CELLS.search(_QUOTED.sub(" ", asked)):
        return "merged"
    rest = _PAIR.sub(" ", _POSITION.sub(" ", _QUOTED.sub(" ", asked))).casefold()
    if not set(re.findall(r"\w+", rest)) <= _VOCABULARY:
        return None
    has_values = bool(values_in(request))
    if positions_in(request):
        return None if has_values else "cell_text"
    if lines_in(request):
        is_count = re.search(r"\b(how many|count|total|number)\b", rest)
        return None if has_values or is_count else "row_or_column"
    for task, cue in _CUES.items():
        is_about_content = task == "size" and re.search(r"\b(values?|text|cells?)\b", rest)
        if (
            re.search(cue, rest)
            and has_values == (task == "cell_position")
            and not is_about_content
        ):
            return task
    return None


def lines_in(request: str) -> list[tuple[str, int]]:
    """The rows and columns named, in order, as ("row", 3); -1 is the last."""
    found = []
    for match in _POSITION.finditer(" ".join(_sentences(request))):
        axis = "row" if (match["after"] or match["before"]).lower() == "row" else "column"
        for word in re.findall(rf"(?i){_ORDINAL}", match["ordinals"] or ""):
            found.append((axis, _ORDINAL_WORDS.get(word.lower()) or int(re.sub(r"\D", "", word))))
        for first, last in re.findall(r"(\d+)(?:\s*(?:-|to)\s*(\d{1,4}))?", match["numbers"] or ""):
            found += [(axis, n) for n in range(int(first), int(last or first) + 1)]
    return found


def positions_in(request: str) -> list[tuple[int, int]]:
    """The cells named, as (row, column)."""
    lines = lines_in(request)
    rows = [index for axis, index in lines if axis == "row"]
    columns = [index for axis, index in lines if axis == "column"]
    if len(rows) == len(columns) > 0:
        return list(zip(rows, columns, strict=True))
    if min(len(rows), len(columns)) == 1:
        return [(row, column) for row in rows for column in columns]
    return [(int(r), int(c)) for r, c in _PAIR.findall(" ".join(_sentences(request)))]


def values_in(request: str) -> list[str]:
    """The cell texts to look for: listed one to a line, or else quoted in a sentence."""
    lines = [_LISTED.fullmatch(line.strip()) for line in request.splitlines()[1:]]
    if listed := [line[2] for line in lines if line]:
        return listed
    asked = [s for s in _sentences(request) if not _ABSENCE.search(_QUOTED.sub("", s))]
    quoted = ["".join(groups) for sentence in asked for groups in _QUOTED.findall(sentence)]
    return quoted or [m[1].rstrip("?.") for m in map(_WHERE.search, asked) if m]


def format_in(request: str) -> str:
    return next(iter(re.findall("|".join(FORMATS), request.casefold())), "markdown")


def _sentences(request: str) -> list[str]:
    """Without those on the form of the reply."""
    sentences = re.split(r"(?<=[a-z0-9)'\"][.?!])\s+(?=[A-Z])|\n", _EXAMPLE.sub("", request))
    asked = [s for s in sentences if not _ASIDE.search(_QUOTED.sub("", s))] or sentences
    return [s for s in asked if not _LISTED.fullmatch(s.strip()) or s == asked[0]]
