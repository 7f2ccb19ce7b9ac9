"""What a question's words say of a figure: its bounds, its sign, or how it compares."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tablereason.strategies.grounding.offers.cues import LESS, MORE, NUMBER_OF
from tablereason.strategies.grounding.offers.fit import Fit
from tablereason.strategies.grounding.offers.linking import Links
from tablereason.strategies.grounding.offers.measuring import wants_highest
from tablereason.strategies.grounding.offers.series import Member, in_time_order
from tablereason.strategies.grounding.offers.wording import Wording
from tablereason.tables.numbers import parse_number
from tablereason.tables.units import factors_to

_AMOUNT = rf"(?:negative )?\d+(?:\.\d+)?(?: (?:thousand|million|billion))?|{'|'.join(NUMBER_OF)}"
ABOVE = rf"{MORE}(?: \w+){{0,2}} than|over|above|after|exceed\w*"
BELOW = rf"{LESS}(?: \w+){{0,2}} than|under|(?:fell |dropped )?below|before|prior to"
_EXCEEDING = rf"{MORE}(?=.* than (?!\d{{1,3}}\b))|(over|above|exceed\w*)(?! \d)|beat|out \w+"
_SHORT_OF = rf"{LESS}(?=.* than (?!\d{{1,3}}\b))|(under|below|within)(?! \d)"
_SIGNS = {r"positive|profitable": "> 0", r"negative|an?( \w+)? loss": "< 0"}
# The longer wordings come first, since they hold the shorter ones.
_BOUNDS = {
    rf"(?:at least|no (?:less|fewer) than|minimum of|since) (?:the year )?(?P<low>{_AMOUNT})": ">=",
    rf"(?:at most|no more than|up to|until|top) (?:the year )?(?P<low>{_AMOUNT})": "<=",
    rf"(?P<low>{_AMOUNT})(?: \w+)? (?:or|and) (?:{MORE}|above|over|after|up)(?! \d)": ">=",
    rf"(?P<low>{_AMOUNT})(?: \w+)? (?:or|and) (?:{LESS}|below|under|before)(?! \d)": "<=",
    rf"(?:{ABOVE}) (?:the year |an? )?(?P<low>{_AMOUNT})": ">",
    rf"(?:{BELOW}) (?:the year |an? )?(?P<low>{_AMOUNT})": "<",
    rf"(?:between|from) (?P<low>{_AMOUNT})(?: and| to| through)? (?P<high>{_AMOUNT})": "BETWEEN",
    r"in the (?P<decade>\d{3}0)(?: s)?": "BETWEEN",
}


class Bound(NamedTuple):
    fit: Fit
    test: str
    value: float


def bounds(wording: Wording, values: Collection[float] = (), unit: str = "") -> Iterator[Bound]:
    """In the scale and the unit of `values`, which may count in millions, or in grams."""
    taken: set[int] = set()
    for pattern, operator in _BOUNDS.items():
        for match in wording.find(pattern):
            if taken.isdisjoint(span := range(*match.span())):
                taken.update(span)
                ends = [_amount(text) for text in match.groupdict().values()]
                if values and re.search(r"thousand|illion", match[0]):
                    ends = _in_scale(ends, max(map(abs, values)))
                said = re.sub(r"(?<= )(\w+ ){1,2}(?=than)|(?<=\d )\w+ (?=or|and)", "", match[0])
                after = wording.as_written("".join(wording.text[match.end() :].split()[:1]))
                for factor in factors_to(unit, [after]).values():
                    ends, said = [end * float(factor) for end in ends], f"{said} {after}"
                ends += [ends[0] + 9] * ("decade" in match.groupdict())
                test = f"{operator} {' AND '.join(f'{end:.15g}' for end in ends)}"
                yield Bound(wording.explaining(said), test, ends[0])


def signs(wording: Wording) -> Iterator[Bound]:
    for words, test in _SIGNS.items():
        if wording.has(rf"({words})(?! \d)"):
            yield Bound(wording.saying(words), test, 0)


def comparisons(links: Links, first: Member, second: Member) -> Iterator[tuple[Fit, str]]:
    """The tests between two figures, or two columns, that the question's words may mean."""
    wording, column = links.wording, links.columns[first.col - 1]
    for name, words in (("more", _EXCEEDING), ("less", _SHORT_OF)):
        if said := wording.saying(words).explained:
            operator = ">" if wants_highest(links, column, name) else "<"
            yield Fit(said, 0.3), f"{first} {operator} {second}"
    if (cue := wording.cue("rise", "fall")) and not wording.cue("most", "least"):
        old, new = in_time_order(wording, first, second)
        yield cue + 0.3, f"{new} {'<' if wording.cue('fall') else '>'} {old}"
    if said := wording.saying("unchanged|same|equal(led)?").explained:
        yield Fit(said), f"{first} = {second}"


def _in_scale(ends: list[float], largest: float) -> list[float]:
    while abs(ends[0]) >= 1000 and abs(ends[0]) > 30 * largest:
        ends = [end / 1000 for end in ends]
    return ends


def _amount(text: str) -> float:
    number = parse_number(text.replace("negative ", "-"))
    return number.value if number else NUMBER_OF.get(text, 0)
