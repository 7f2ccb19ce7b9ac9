"""Checks a model's LaTeX against the page's text. LaTeX is only ever treated as a string."""

import re
from collections import Counter

from tablereason.errors import UnparseableError
from tablereason.retrieval.fulltext import words_of
from tablereason.tables.latex_text import GROUP, OPTION

PLACEHOLDER = "text"

_MIN_SHARE_KEPT = 0.5
_RUN_WORDS, _MIN_REPEATED_RUNS, _MAX_SHARE_REPEATED = 12, 30, 1 / 3
_EDGE = re.compile(r"\\(begin|end)\{([\w*]+)\}")
_FENCED = re.compile(r"(?s)```(?:latex|tex)?[ \t]*\n(.*?)(?:```|$)")
# Commands, with those of their arguments that are settings and not the page's words.
_MARKUP = re.compile(
    rf"(\\begin\{{(?:tabular[*xy]?|longtable|array|minipage|multicols|subfigure)\}}"
    rf"{OPTION}(?:{GROUP})+"
    rf"|\\(?:begin|end)\{{[\w*]+\}}{OPTION}"
    rf"|\\multi(?:column|row){GROUP}{GROUP}"
    rf"|\\(?:includegraphics|[hv]space\*?|label|cline|cmidrule|(?:text|cell|row)?color)"
    rf"{OPTION}(?:\(\w*\))?{GROUP}"
    rf"|\\[A-Za-z]+\*?|\\\\|(?<!\\)[&{{}}]|\n)"
)


def parse_page(reply: str, page_text: str) -> str:
    """The body of the document. Raises UnparseableError unless it is the page, whole and once."""
    _, opened, rest = reply.partition(r"\begin{document}")
    if opened:
        body, closed, _ = rest.rpartition(r"\end{document}")
        if not closed:
            raise _rejected(r"it stops before \end{document}")
    else:
        body = fenced[1] if (fenced := _FENCED.search(reply)) else reply
        if not re.search(r"\\[A-Za-z]{2}", body):
            raise _rejected("it is not LaTeX")
    edges = Counter(_EDGE.findall(body))
    for edge, name in edges:
        if edge == "begin" and edges["begin", name] > edges["end", name]:
            raise _rejected("an environment is never closed")
    written, on_page = words_of(" ".join(_MARKUP.split(body)[::2])), words_of(page_text)
    if _is_looping(written, on_page):
        raise _rejected("it repeats itself")
    if len(set(written) & set(on_page)) < _MIN_SHARE_KEPT * len(set(on_page)):
        raise _rejected("it leaves out most of the page's text")
    return body.strip()


def with_placeholders(latex: str) -> str:
    """The structure alone: every stretch of the page's words becomes one placeholder."""
    parts = _MARKUP.split(latex)
    parts[::2] = [re.sub(r"\S(?:.*\S)?", PLACEHOLDER, part) for part in parts[::2]]
    return "".join(parts)


def _is_looping(written: list[str], on_page: list[str]) -> bool:
    """Forms and tables repeat themselves too, so only what the page repeats less often counts."""
    allowed = _runs(on_page)
    repeats = sum(max(0, count - max(1, allowed[run])) for run, count in _runs(written).items())
    return repeats > max(_MIN_REPEATED_RUNS, _MAX_SHARE_REPEATED * len(written))


def _runs(words: list[str]) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(words[start:] for start in range(_RUN_WORDS)), strict=False))


def _rejected(problem: str) -> UnparseableError:
    error = UnparseableError(
        f"The model's LaTeX cannot be used: {problem}. "
        "Use a stronger model, or the option writer=code."
    )
    error.problem = problem
    return error
