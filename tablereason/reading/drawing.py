"""Draws tables that have no picture of their own."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile
from math import ceil
from typing import Literal

from PIL import Image, ImageDraw

from tablereason.reading.fonts import Font, load_font
from tablereason.reading.header_rows import is_figure
from tablereason.tables import BBox, Cell, Table

MAX_SIDE = 4000
"""Pixels, roughly. Models shrink larger pictures until the text is lost."""
_MAX_CELL_CHARACTERS, _MAX_CELL_LINES = 2000, 50
_LINE_SPACING = 1.3
_WARNING_COLOUR = "#b00020"


@dataclass(frozen=True)
class Style:
    """Lengths are in pixels; colours are any that Pillow knows."""

    font: str = "sans"
    """A font file, or one of sans, serif and mono."""
    font_size: int = 16
    bold_header: bool = True
    text: str = "black"
    background: str = "white"
    header_text: str = "black"
    header_background: str = "#e8ecf1"
    stripe: str | None = None
    """The background of every second body row."""
    rules: Literal["grid", "horizontal", "header", "none"] = "grid"
    rule_colour: str = "#8a9099"
    align: Literal["auto", "left", "center", "right"] = "auto"
    """With auto, figures go to the right, spanning headers to the centre and the rest left."""
    padding: tuple[int, int] = (8, 4)
    margin: int = 16
    max_text_width: int = 360


PLAIN = Style()


@dataclass
class _Box:
    bbox: BBox
    lines: list[str]
    font: Font
    colour: str
    fill: str | None = None
    align: str = "left"
    cell: Cell | None = None
    edges: list[BBox] = field(default_factory=list)


@dataclass
class Drawing:
    """Where everything goes; only `image` paints it."""

    style: Style
    is_whole: bool = True
    """False if rows, columns or text are left out, which the picture then says."""
    _boxes: list[_Box] = field(default_factory=list)
    _bottom: float = 0

    @property
    def cell_boxes(self) -> list[tuple[Cell, BBox]]:
        return [(box.cell, box.bbox) for box in self._boxes if box.cell]

    def box_of(self, cell: Cell) -> BBox | None:
        """Also for a copy of a cell, which is known by its position and text."""
        place = (cell.row, cell.col, cell.text)
        alike = [(c, box) for c, box in self.cell_boxes if (c.row, c.col, c.text) == place]
        return max(alike, key=lambda pair: pair[0] is cell)[1] if alike else None

    def image(self) -> Image.Image:
        style = self.style
        right = max((box.bbox[2] for box in self._boxes), default=style.margin)
        size = ceil(right) + style.margin + 1, ceil(self._bottom) + 2 * style.margin + 1
        image = Image.new("RGB", size, style.background)
        draw = ImageDraw.Draw(image)
        for box in self._boxes:
            if box.fill:
                draw.rectangle(box.bbox, box.fill)
            self._paint_text(draw, box)
        for box in self._boxes:
            for edge in box.edges:
                draw.rectangle(edge, outline=style.rule_colour)
        return image

    def _paint_text(self, draw: ImageDraw.ImageDraw, box: _Box) -> None:
        left, top, right, bottom = box.bbox
        step, padding = _line_height(self.style), self.style.padding[0]
        first_middle = (top + bottom - step * (len(box.lines) - 1)) / 2
        share = {"left": 0, "center": 0.5, "right": 1}[box.align]
        for number, line in enumerate(box.lines):
            slack = right - left - 2 * padding - box.font.width(line) if share else 0
            baseline = first_middle + number * step + box.font.size * 0.35
            box.font.paint(draw, left + padding + share * slack, baseline, line, box.colour)

    def _add_text(self, text: str, bold: bool = False, colour: str | None = None) -> None:
        style = self.style
        font = load_font(style.font, style.font_size, bold)
        lines = font.wrap(self._shortened(text), 2 * style.max_text_width)
        top = style.margin + self._bottom
        self._bottom += _height(len(lines), style)
        right = style.margin + max(map(font.width, lines)) + 2 * style.padding[0]
        bbox = (style.margin, top, right, style.margin + self._bottom)
        self._boxes.append(_Box(bbox, lines, font, colour or style.text))

    def _add_table(self, table: Table) -> None:
        style = self.style
        if table.title:
            self._add_text(table.title, bold=True)
        max_rows = min(table.n_rows, MAX_SIDE // _height(1, style))
        max_cols = min(table.n_cols, MAX_SIDE // (2 * style.font_size))
        cells = [
            c for c in takewhile(lambda c: c.row <= max_rows, table.cells) if c.col <= max_cols
        ]
        boxes = [self._styled(cell, table) for cell in cells]

        widths = [
            min(max(map(box.font.width, box.lines)), style.max_text_width) + 2 * style.padding[0]
            for box in boxes
        ]
        columns = [(c.col, c.col_span, width) for c, width in zip(cells, widths, strict=True)]
        xs = _track_edges(columns, max_cols, style.margin)
        for cell, box in zip(cells, boxes, strict=True):
            left, right = _extent(xs, cell.col, cell.col_span)
            box.lines = box.font.wrap("\n".join(box.lines), right - left - 2 * style.padding[0])
        rows = [
            (c.row, c.row_span, _height(len(b.lines), style))
            for c, b in zip(cells, boxes, strict=True)
        ]
        ys = _track_edges(rows, max_rows, style.margin + self._bottom)

        xs, ys = (edges[: max(2, bisect_right(edges, MAX_SIDE))] for edges in (xs, ys))
        n_rows, n_cols = len(ys) - 1, len(xs) - 1
        for cell, box in zip(cells, boxes, strict=True):
            if cell.row <= n_rows and cell.col <= n_cols:
                left, right = _extent(xs, cell.col, cell.col_span)
                top, bottom = _extent(ys, cell.row, cell.row_span)
                box.bbox = (left, top, right, bottom)
                box.edges = _edges(box.bbox, cell, table, style)
                self._boxes.append(box)
        self._bottom = ys[-1] - style.margin
        if (n_rows, n_cols) != (table.n_rows, table.n_cols):
            self._warn(
                f"{table.n_rows - n_rows:,} more rows and {table.n_cols - n_cols:,} more columns"
            )

    def _styled(self, cell: Cell, table: Table) -> _Box:
        style = self.style
        is_header = cell.row <= table.header_rows
        is_striped = (cell.row - table.header_rows) % 2 == 0
        align: str = style.align
        if align == "auto":
            is_right = cell.col > 1 and is_figure(cell.text)
            align = "center" if is_header and cell.col_span > 1 else "right" if is_right else "left"
        return _Box(
            (0, 0, 0, 0),
            self._shortened(cell.text).split("\n"),
            load_font(style.font, style.font_size, is_header and style.bold_header),
            style.header_text if is_header else style.text,
            style.header_background if is_header else style.stripe if is_striped else None,
            align,
            cell,
        )

    def _shortened(self, text: str) -> str:
        text = text.replace("\r", "").replace("\t", " ")
        kept = "\n".join(text[:_MAX_CELL_CHARACTERS].split("\n")[:_MAX_CELL_LINES])
        self.is_whole &= kept == text
        return text if kept == text else f"{kept} [cut short]"

    def _warn(self, missing: str) -> None:
        self.is_whole = False
        self._add_text(f"INCOMPLETE: {missing} are not shown.", True, _WARNING_COLOUR)


def draw_table(table: Table, style: Style = PLAIN) -> tuple[Image.Image, list[tuple[Cell, BBox]]]:
    """The picture, and the box of each cell in it."""
    drawing = lay_out([table], style)
    return drawing.image(), drawing.cell_boxes


def lay_out(
    tables: Sequence[Table],
    style: Style = PLAIN,
    notes: Sequence[str] = (),
    sheet: str | None = None,
) -> Drawing:
    """The sheet's name, the tables one below the other, then the notes."""
    drawing = Drawing(style)
    if sheet:
        drawing._add_text(f"Sheet: {sheet}")
    parts: list[Table | str] = [*tables, *notes]
    for index, part in enumerate(parts):
        if drawing._bottom > MAX_SIDE - 4 * _height(1, style):
            drawing._warn(f"{len(parts) - index:,} more tables or notes")
            break
        if isinstance(part, str):
            drawing._add_text(part)
        else:
            drawing._bottom += 2 * _height(1, style) if index else 0
            drawing._add_table(part)
    return drawing


def _line_height(style: Style) -> int:
    return round(style.font_size * _LINE_SPACING)


def _height(n_lines: int, style: Style) -> int:
    return n_lines * _line_height(style) + 2 * style.padding[1]


def _track_edges(needs: Sequence[tuple[int, int, float]], count: int, start: float) -> list[float]:
    """The edges of rows or columns, from each cell's first track, span and needed size."""
    sizes = [0] * count
    for first, span, size in sorted(needs, key=lambda need: need[1]):
        tracks = range(first - 1, min(first - 1 + span, count))
        lacking = size - sum(sizes[track] for track in tracks)
        for track in tracks if lacking > 0 else ():
            sizes[track] += ceil(lacking / len(tracks))
    return list(accumulate(sizes, initial=start))


def _extent(edges: list[float], first: int, span: int) -> tuple[float, float]:
    return edges[first - 1], edges[min(first - 1 + span, len(edges) - 1)]


def _edges(box: BBox, cell: Cell, table: Table, style: Style) -> list[BBox]:
    if style.rules in ("grid", "none"):
        return [box] if style.rules == "grid" else []
    left, top, right, bottom = box
    last_row = cell.row + cell.row_span - 1
    is_ruled = (
        style.rules == "horizontal" or last_row <= table.header_rows or last_row == table.n_rows
    )
    return [
        (left, y, right, y)
        for y, is_drawn in ((top, cell.row == 1), (bottom, is_ruled))
        if is_drawn
    ]
