"""Offers that compare two groups of rows."""

from collections.abc import Iterator
from itertools import combinations, product

from tablereason.strategies.grounding.offers.conditions import conditions
from tablereason.strategies.grounding.offers.fit import Fit, Offer
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.measuring import measures
from tablereason.strategies.grounding.offers.sql import Condition, literal, naming, select


def claims(links: Links) -> Iterator[Offer]:
    """For "A has more than B"."""
    for fit, (first, second), _ in _group_pairs(links):
        for cue, operator in _directions(links):
            yield Offer(fit + cue + 0.2, f"{first} {operator} {second}")


def offers(links: Links) -> Iterator[Offer]:
    wording = links.wording
    for fit, (first, second), names in _group_pairs(links):
        if not links.outline.is_cross_table and (cue := wording.cue("difference")):
            yield Offer(fit + cue + 0.6, f"abs({first} - {second})")
        for cue, operator in _directions(links) if wording.has("or") else []:
            yield Offer(fit + cue + 1.7, f"iif({first} {operator} {second}, {', '.join(names)})")


def _directions(links: Links) -> Iterator[tuple[Fit, str]]:
    for cues, operator in ((("more", "most"), ">"), (("less", "least"), "<")):
        if cue := links.wording.cue(*cues):
            yield cue, operator


def _group_pairs(links: Links) -> Iterator[tuple[Fit, list[str], list[str]]]:
    """Two names that each cover several rows: the fit, an amount for each, and the names."""
    wording = links.wording
    amounts = [(f"sum({c.key})", fit) for c, fit in measures(links) if c.is_amount]
    possible: list[Condition] = []  # worked out at the first pair; most questions have none
    for pair in combinations(links.mentions[:6], 2):
        own = [pair[0].fit.beyond(pair[1].fit), pair[1].fit.beyond(pair[0].fit)]
        if pair[0].col != pair[1].col or not all(own) or len(pair[0].rows + pair[1].rows) == 2:
            continue
        ordered = pair if wording.place(own[0]) < wording.place(own[1]) else pair[::-1]
        names = [literal(" ".join(m.words) or m.texts[0]) for m in ordered]
        both = pair[0].fit + pair[1].fit
        possible = possible or conditions(links, picks_rows=False)
        others = [c for c in possible if not c.fit.earnings.keys() & both.earnings]
        for (amount, fit), shared in product([("count(*)", Fit()), *amounts], others[:2]):
            values = [f"({select(amount, shared, naming(mention))})" for mention in ordered]
            yield fit + both + shared.fit, values, names
