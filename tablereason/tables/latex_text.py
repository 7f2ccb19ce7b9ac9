"""A cell's text to and from LaTeX."""

import re
from functools import cache
from typing import Any

from tablereason.tables.layout import tidy, with_raised

GROUP = r"\{(?:\\.|[^{}\\]|\{(?:\\.|[^{}\\]|\{[^{}]*+\})*+\})*+\}"
"""A braced argument, nested up to three deep."""
OPTION = r"(?:\[[^\]]{0,80}\])?"

_NAMED = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    "`": "textasciigrave",
}
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"\\{name}{{}}" for character, name in _NAMED.items()}
)
_LIGATURE = re.compile(r"(-(?=-)|'(?='))")
_NEEDS_CONVERTING = re.compile(r"[\\{}$~]|\w--+\w")
# "$5 to $8", "$5-$8" and "$ 5" are money, not mathematics.
_MONEY = r"\s*\(?\d[^$\\^_]*+(?:(?<=\s)\$|\$\s*\(?\d)"
_MATH_OR_BARE_SIGN = re.compile(rf"\\.|\$(?!{_MONEY})(?:\\.|[^$\\])++\$|([$%&])")
_SUPERSCRIPT = re.compile(r"(\d)(?:\\textsuperscript|(\$)?\^)(?:\{([-+]?\d+)\}|(\d))(?(2)\$)")
_STYLING = re.compile(
    rf"\\(?:(?:cell|row|text)?color|[hv]?phantom|[hv]space\*?|label|parbox|rotatebox|scalebox)"
    rf"{OPTION}{GROUP}"
    rf"|\\(?:shortstack|makecell|thead|mbox|texttt|textsf|textsuperscript|textsubscript)\b{OPTION}"
    rf"|\\begin\{{tabular\}}{OPTION}{GROUP}|\\end\{{tabular\}}"
)


def escape_latex(text: str) -> str:
    lines = [_LIGATURE.sub(r"\1{}", line.translate(_ESCAPES)) for line in text.split("\n")]
    # After \\, LaTeX takes [ and * for that command's own arguments.
    lines = [f"{{}}{line}" if line.startswith(("[", "*")) else line for line in lines]
    return lines[0] if len(lines) == 1 else "\\shortstack[l]{" + r"\\".join(lines) + "}"


def latex_to_text(source: str) -> str:
    source = " ".join(source.split())
    if not _NEEDS_CONVERTING.search(source):
        return source
    source = _SUPERSCRIPT.sub(lambda m: with_raised(m[1], m[3] or m[4]), source)
    escaped = _MATH_OR_BARE_SIGN.sub(lambda m: f"\\{m[1]}" if m[1] else m[0], source)
    try:
        return tidy(_converter().latex_to_text(_STYLING.sub("", escaped)))
    except (RecursionError, LookupError, AttributeError, TypeError, ValueError):
        return source  # pylatexenc trips over some commands that lack their arguments


@cache
def _converter() -> Any:
    from pylatexenc import latex2text

    context = latex2text.get_default_latex_context_db()
    texts = {name: character for character, name in _NAMED.items()} | {"newline": "\n"}
    macros = [latex2text.MacroTextSpec(name, text) for name, text in texts.items()]
    context.add_context_category("cells", macros=macros, prepend=True)
    return latex2text.LatexNodes2Text(latex_context=context, strict_latex_spaces=True)
