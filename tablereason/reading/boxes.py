"""Arithmetic on boxes."""

from collections.abc import Iterable

from tablereason.tables import BBox


def middle(box: BBox) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def area(box: BBox) -> float:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def intersection(a: BBox, b: BBox) -> BBox:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def share_inside(box: BBox, outer: BBox) -> float:
    return area(intersection(box, outer)) / (area(box) or 1)


def holds_middle(outer: BBox, box: BBox) -> bool:
    x, y = middle(box)
    return outer[0] <= x <= outer[2] and outer[1] <= y <= outer[3]


def union(boxes: Iterable[BBox]) -> BBox:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def grown(box: BBox, margin: float) -> BBox:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin


def scaled(box: BBox, factor: float, origin: tuple[float, float] = (0, 0)) -> BBox:
    """The box multiplied by `factor`, then moved by `origin`."""
    x, y = origin
    left, top, right, bottom = map(float, box)  # NumPy's numbers do not fit JSON
    return (
        round(left * factor + x, 2),
        round(top * factor + y, 2),
        round(right * factor + x, 2),
        round(bottom * factor + y, 2),
    )


def turned(box: BBox, size: tuple[float, float], degrees: int) -> BBox:
    """Where the box is once its page, of this size, is turned clockwise by right angles."""
    width, height = size
    for _ in range(degrees // 90 % 4):
        box = (height - box[3], box[0], height - box[1], box[2])
        width, height = height, width
    return box
