"""The parts of a page that may be tables: stretches of lines with texts side by side."""

from itertools import chain, pairwise
from statistics import median

from tablereason.reading.vision.boxes import Box, Text, around, into_bands, into_lines, runs
from tablereason.reading.vision.columns import is_aligned
from tablereason.reading.vision.cuts import coverage
from tablereason.reading.vision.page import Page
from tablereason.reading.vision.paragraphs import find_paragraphs

# In text heights.
WIDEST_BLANK = 4.0
PAUSE = 0.4  # more room than usual, as before a caption
LEVEL = 0.25  # between baselines of one row

BLANK_ROWS = 2.5  # times the usual gap between lines
MOST_HEADER_LINES = 5
MISFIT = 0.3  # share of texts that cross the other part's gutters


def find_regions(page: Page) -> list[list[Text]]:
    """The phrases of each region, with any single lines that adjoin it."""
    paragraphs = find_paragraphs(page)
    prose = {line for paragraph in paragraphs for line in paragraph}
    obstacles = [*map(around, paragraphs), *page.graphics]
    loose = [phrase for phrase in page.phrases if phrase not in prose]
    regions = []
    for grid in sorted(page.grids, key=lambda grid: grid.width * grid.height):
        framed = _framed(grid, loose, page.text_height)
        if any(map(is_tabular, into_bands(framed))):
            regions.append(framed)
            obstacles.append(grid)
            taken = set(framed)
            loose = [phrase for phrase in loose if phrase not in taken]
    pending = [loose]
    while pending:
        phrases = pending.pop()
        if sum(map(is_tabular, into_bands(phrases))) == 0:
            continue
        parts = _side_by_side(phrases, page) or _stacked(phrases, obstacles, page)
        if len(parts) > 1:
            pending += parts
        else:
            regions.append(phrases)
    return sorted(regions, key=lambda phrases: (around(phrases).top, around(phrases).left))


def is_tabular(band: list[Text]) -> bool:
    return max(text.left for text in band) >= min(text.right for text in band)


def _framed(grid: Box, phrases: list[Text], height: float) -> list[Text]:
    """The phrases in a grid of lines; none if its headings or labels stand outside it."""
    inside = [phrase for phrase in phrases if grid.holds(phrase)]
    near = [phrase for phrase in phrases if grid.grown(2 * height, 2 * height).holds(phrase)]
    outside = into_bands(phrase for phrase in near if not grid.holds(phrase))
    beside = [p for p in phrases if grid.top < p.centre_y < grid.bottom and not grid.holds(p)]
    is_open = any(map(is_tabular, outside)) or (
        inside and beside and _share_baselines(inside, beside, height)
    )
    return [] if is_open else inside


def _gutters(phrases: list[Text], allowed: float = 0) -> list[tuple[int, int]]:
    box = around(phrases)
    covered = coverage([(phrase.left, phrase.right) for phrase in phrases], box.right)
    return [run for run in runs(covered <= allowed) if box.left < run[0] and run[1] < box.right]


def _side_by_side(phrases: list[Text], page: Page) -> list[list[Text]]:
    """Two things that only happen to stand next to each other, or nothing."""
    box = around(phrases)
    for start, end in _gutters(phrases):
        if page.edges.across(box.top, box.bottom, start, end) > 0.95:
            continue
        left, right = (
            [p for p in phrases if p.right <= start],
            [p for p in phrases if p.left >= end],
        )
        are_ruled = _is_ruled(left, page) and _is_ruled(right, page)
        if are_ruled or not _share_baselines(left, right, page.text_height):
            return [left, right]
    return []


def _share_baselines(left: list[Text], right: list[Text], height: float) -> bool:
    fewer, more = sorted(
        (
            [median(t.baseline for t in line) for line in into_lines(side, height)]
            for side in (left, right)
        ),
        key=len,
    )
    level = sum(any(abs(a - b) < LEVEL * height for b in more) for a in fewer)
    return level >= 0.4 * len(fewer)


def _is_ruled(phrases: list[Text], page: Page) -> bool:
    box = around(phrases)
    return (
        bool(_gutters(phrases))
        and page.edges.across(box.top, box.bottom, box.left, box.right) > 0.98
    )


def _stacked(phrases: list[Text], obstacles: list[Box], page: Page) -> list[list[Text]]:
    """Part the lines at wide blanks, at prose and pictures, and where the columns change."""
    height = page.text_height
    bands = into_bands(phrases)
    whole = around(phrases)
    blanks = {
        index: Box(whole.left, around(a).bottom, whole.right, around(b).top)
        for index, (a, b) in enumerate(pairwise(bands), 1)
    }
    usual = median([blank.height for blank in blanks.values()] or [0])
    widest = max(WIDEST_BLANK * height, BLANK_ROWS * usual + height)
    blanks = {index: blank for index, blank in blanks.items() if not _is_bridged(blank, page)}

    def goes_on(index: int) -> bool:
        """After a spacer row: below a header, or with no rule and the same columns."""
        blank = blanks[index]
        is_ruled = page.edges.across(
            blank.centre_y, blank.bottom, blank.left, blank.right, drawn=True
        )
        return _is_header(bands[:index], whole) or (
            is_ruled < 0.5 and _keeps_columns(bands[index - 1 : index], bands[index], height)
        )

    breaks = [
        index
        for index, blank in blanks.items()
        if any(map(blank.holds, obstacles))
        or (blank.height > widest and not (blank.height < 2 * widest and goes_on(index)))
    ]
    if not breaks:
        pauses = (
            index
            for index, blank in blanks.items()
            if is_tabular(bands[index - 1])
            and blank.height > usual + (height if is_tabular(bands[index]) else PAUSE * height)
            and not _is_header(bands[:index], whole)
        )
        breaks = [
            i
            for i in pauses
            if _starts_table(bands[i:], whole) or _columns_change(bands[:i], bands[i:], height)
        ][:1]
    return [[*chain(*bands[start:end])] for start, end in pairwise([0, *breaks, len(bands)])]


def _is_header(bands: list[list[Text]], whole: Box) -> bool:
    """A few lines of headings with none over the labels are no table by themselves."""
    return (
        len(bands) <= MOST_HEADER_LINES
        and is_tabular(bands[-1])
        and around(chain(*bands)).left > whole.left + whole.width / 6
    )


def _starts_table(bands: list[list[Text]], whole: Box) -> bool:
    """Whether a line of text introduces a header."""
    first = next((index for index, band in enumerate(bands) if is_tabular(band)), 0)
    return (
        first > 0 and around(bands[0]).left < whole.centre_x and _is_header([bands[first]], whole)
    )


def _is_bridged(blank: Box, page: Page) -> bool:
    """Whether a vertical line runs through the blank."""
    reach = 2 * page.text_height
    return page.edges.down(blank.left - reach, blank.right + reach, blank.top, blank.bottom) > 0.8


def _columns_change(
    above: list[list[Text]], below: list[list[Text]], height: float, sample: int = 8
) -> bool:
    upper = [band for band in above[-2 * sample :] if is_tabular(band)][-sample:]
    lower = [band for band in below[: 2 * sample] if is_tabular(band)][:sample]
    if min(len(upper), len(lower)) < 3 or _keeps_columns(upper, lower[0], height):
        return False
    return _misfit(upper, lower) > MISFIT or _misfit(lower, upper) > MISFIT


def _keeps_columns(above: list[list[Text]], band: list[Text], height: float) -> bool:
    """Whether most of the band's values line up with some above. Lone signs say nothing."""
    values, earlier = (
        [text for text in sorted(line, key=lambda text: text.left)[1:] if text.width > height]
        for line in (band, above[-1])
    )
    n_aligned = sum(is_aligned(text, [*chain(*above)], height, share=0.01) for text in values)
    return 2 * n_aligned > max(len(values), len(earlier))


def _misfit(bands: list[list[Text]], others: list[list[Text]]) -> float:
    """The share of the other bands' texts that lie across or in these bands' gutters."""
    gutters = _gutters([text for band in bands for text in band], allowed=len(bands) // 4)
    texts = [text for band in others for text in band]
    return sum(
        any(
            (t.left < start and end < t.right) or (start < t.left and t.right < end)
            for start, end in gutters
        )
        for t in texts
    ) / len(texts)
