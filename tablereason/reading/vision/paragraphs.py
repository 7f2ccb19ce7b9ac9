"""Running text, which is set aside before tables are looked for."""

from tablereason.reading.vision.boxes import Box, Text, around
from tablereason.reading.vision.page import Page

# In text heights.
NARROWEST_PROSE = 17
LOOSEST_LEADING = 2.7
INDENT = 3.5
RULE_REACH = 3

FEWEST_LINES = 3
MOST_LINES_IN_A_CELL = 5
FULL_LINE = 0.75  # of the line before


def find_paragraphs(page: Page) -> list[list[Text]]:
    stacks = [stack for stack in _stacks(page) if len(stack) >= FEWEST_LINES]
    stacked = {line for stack in stacks for line in stack}
    others = [phrase for phrase in page.phrases if phrase not in stacked]
    return [stack for stack in stacks if not _is_in_table(stack, others, page)]


def _stacks(page: Page) -> list[list[Text]]:
    """Long lines of about one length below each other, and the short one that ends them."""
    height = page.text_height
    stacks: list[list[Text]] = []
    growing: list[list[Text]] = []
    for phrase in sorted(page.phrases, key=lambda phrase: phrase.baseline):
        growing = [
            s for s in growing if phrase.baseline - s[-1].baseline < LOOSEST_LEADING * height
        ]
        stack = next((s for s in growing if _follows(s[-1], phrase, page)), None)
        if stack:
            stack.append(phrase)
            if phrase.width < FULL_LINE * stack[-2].width:
                growing.remove(stack)
        elif phrase.width > NARROWEST_PROSE * height:
            stacks.append([phrase])
            growing.append(stacks[-1])
    return stacks


def _follows(upper: Text, lower: Text, page: Page) -> bool:
    return (
        abs(upper.left - lower.left) < INDENT * page.text_height
        and upper.width > FULL_LINE * lower.width
        and page.edges.across(upper.bottom, lower.top, upper.left, upper.right) < 0.7
    )


def _is_in_table(stack: list[Text], others: list[Text], page: Page) -> bool:
    """Whether this is a wordy cell, or a column of long labels."""
    height, box = page.text_height, around(stack)
    if any(grid.holds(box) for grid in page.grids):
        return True
    beside = [p for p in page.phrases if p.overlap_y(box) > 0 and p.overlap_x(box) <= 0]
    if not beside:
        return False
    nearest = min(beside, key=lambda phrase: -phrase.overlap_x(box))
    short = [
        phrase for phrase in others if phrase.overlap_y(box) > 0 and phrase.overlap_x(box) <= 0
    ]
    if _shares_rules(box, nearest, page):
        return True
    if nearest not in short:
        return False
    level = sum(any(abs(p.baseline - line.baseline) < height / 4 for p in short) for line in stack)
    return len(stack) <= MOST_LINES_IN_A_CELL or level > 0.8 * len(stack)


def _shares_rules(box: Box, neighbour: Box, page: Page) -> bool:
    reach, both = RULE_REACH * page.text_height, around([box, neighbour])
    return any(
        page.edges.across(top, top + reach, both.left, both.right) > 0.95
        for top in (box.top - reach, box.bottom)
    )
