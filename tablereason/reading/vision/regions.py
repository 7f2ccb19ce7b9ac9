"""The parts of a page that may be tables."""

from dataclasses import dataclass

from tablereason.reading.vision.boxes import Box, Text, around, blobs, into_lines
from tablereason.reading.vision.page import Page


@dataclass
class Region:
    box: Box
    phrases: list[Text]


def find_regions(page: Page) -> list[Region]:
    height = page.text_height
    groups: list[list[Text]] = []
    for line in into_lines(page.phrases, height):
        box = around(line)
        if groups:
            above = around(groups[-1])
            if (
                box.top - above.bottom < 4 * height
                or page.edges.down(0, 10**6, above.bottom, box.top) > 0.9
            ):
                groups[-1] += line
                continue
        groups.append(line)
    shapes = blobs(page.edges.horizontal | page.edges.vertical)
    regions = []
    for group in groups:
        box = around(group)
        near = [s for s in shapes if s.overlap_y(box) > -2 * height and s.overlap_x(box) > 0]
        regions.append(Region(around([box, *near]), group))
    return regions
