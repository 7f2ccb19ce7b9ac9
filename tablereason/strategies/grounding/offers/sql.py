"""The parts of an offer's query. In them, @t stands for the table and @r2c3 for a cell of it."""

from typing import NamedTuple

from sqlglot import exp

from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.strategies.grounding.offers.linking import Mention


class Condition(NamedTuple):
    fit: Fit
    sql: tuple[str, ...] = ()
    fixed: frozenset[int] = frozenset()
    """The columns whose content it gives away, and which are therefore not asked for."""
    rows: frozenset[int] | None = None
    """The rows that meet it, where that is known without a query."""
    is_list: bool = False
    """Whether it takes any of several names."""


def select(what: str, condition: Condition, *tests: str, end: str = "") -> str:
    where = " AND ".join([*condition.sql, *tests])
    return f"SELECT {what} FROM @t{' WHERE ' * bool(where)}{where} {end}".strip()


def count(condition: Condition) -> str:
    return select("count(*)", condition)


def literal(text: str) -> str:
    return exp.Literal.string(text).sql(dialect="sqlite")


def naming(mention: Mention) -> str:
    if len(mention.texts) == 1:
        return f"text{mention.col} = {literal(mention.texts[0])}"
    if mention.words:
        return f"mentions(text{mention.col}, {literal(' '.join(mention.words))})"
    return f"text{mention.col} IN ({', '.join(map(literal, mention.texts))})"
