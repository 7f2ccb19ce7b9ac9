"""One table with all that its folder knows about it."""

from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from tablereason.align.sharegpt import Turn
from tablereason.tables import Table


@dataclass
class Example:
    name: str
    table: Table | None
    """None for a picture that comes only with questions."""
    picture: Path | None = None
    questions: list[Turn] = field(default_factory=list)
    spans_known: bool = True
    """False if the picture may show merged cells that the table lacks."""


def may_hide_merges(table: Table) -> bool:
    """Formats without spans repeat a merged cell's text, which looks like equal neighbours."""
    rows = table.to_rows()
    lines = [*rows, *zip(*rows, strict=True)]
    return any(first == second for line in lines for first, second in pairwise(line))
