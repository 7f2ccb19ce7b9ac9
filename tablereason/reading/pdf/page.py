"""What is on a PDF's page, in plain values. Lengths are in points."""

from dataclasses import dataclass, field

from tablereason.reading.boxes import scaled, turned
from tablereason.tables import BBox


@dataclass(slots=True)
class Word:
    """A word, or several that belong together. Its box is one font size high."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    is_bold: bool = False

    @property
    def bbox(self) -> BBox:
        return self.left, self.top, self.right, self.bottom

    @property
    def size(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2


@dataclass
class Graphics:
    patches: list[tuple[BBox, float]] = field(default_factory=list)
    """Rectangles and upright or level lines in painting order, each with its lightness, 0 to 1."""
    curves: list[BBox] = field(default_factory=list)
    """Every other shape."""
    pictures: list[BBox] = field(default_factory=list)


@dataclass
class Page:
    """A page, turned so that most of its text is upright."""

    width: float
    height: float
    words: list[Word]
    graphics: Graphics
    turn: int = 0
    """Degrees clockwise from how a viewer shows it."""

    def as_shown(self, box: BBox) -> BBox:
        return scaled(turned(box, (self.width, self.height), -self.turn), 1)
