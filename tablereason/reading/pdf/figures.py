"""The pictures and charts on a page."""

from tablereason.reading.boxes import area, grown, intersection, scaled, union
from tablereason.reading.pdf.page import Page
from tablereason.tables import BBox

_MIN_AREA, _MAX_AREA = 0.01, 0.9  # of the page: below is a logo, above a backdrop or a scan
_MIN_BAR = 4  # points
_NEAR = 20  # points between the parts of one chart
_MIN_SHAPES = 3


def find_figures(page: Page) -> list[BBox]:
    """Embedded pictures, and clusters of curves or of bars."""
    sheet = (0, 0, page.width, page.height)
    boxes = list(page.graphics.pictures)
    shapes = [box for box in page.graphics.curves if area(box) < area(sheet) / 2] + _bars(page)
    boxes += [box for box, count in _clusters(shapes) if count >= _MIN_SHAPES]
    visible = dict.fromkeys(intersection(box, sheet) for box in boxes)
    figures = [box for box in visible if _MIN_AREA < area(box) / area(sheet) < _MAX_AREA]
    return sorted(map(page.as_shown, figures), key=lambda box: (box[1], box[0]))


def _bars(page: Page) -> list[BBox]:
    """Dark patches that share an edge and a thickness but differ in length, as no cells do."""
    solid = [
        scaled(box, 1)
        for box, lightness in page.graphics.patches
        if lightness < 0.85 and min(box[2] - box[0], box[3] - box[1]) > _MIN_BAR
    ]
    series: dict[tuple[int, ...], list[BBox]] = {}
    for box in solid:
        series.setdefault((0, round(box[0]), round(box[3] - box[1])), []).append(box)
        series.setdefault((1, round(box[3]), round(box[2] - box[0])), []).append(box)
    charts = [
        bars for bars in series.values() if len({round(area(b)) for b in bars}) >= _MIN_SHAPES
    ]
    return [union(bars) for bars in charts for _ in range(_MIN_SHAPES)]


def _clusters(shapes: list[BBox]) -> list[tuple[BBox, int]]:
    """The box around each group of nearby shapes, and their number."""
    clusters: list[tuple[BBox, int]] = []
    for shape in shapes:
        reach = grown(shape, _NEAR)
        near = [cluster for cluster in clusters if area(intersection(reach, grown(cluster[0], 1)))]
        clusters = [cluster for cluster in clusters if cluster not in near]
        clusters.append((union([shape, *(box for box, _ in near)]), 1 + sum(n for _, n in near)))
    return clusters
