"""Pictures of tables in the usual styles, for the tests of the image reader."""

import io
import textwrap
from itertools import accumulate

import numpy as np
import pymupdf
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from tablereason.tables.table import Table

STYLES = ("grid", "pale-grid", "rules", "booktabs", "zebra", "dark-header", "bare")
MARGIN = 20


def face(name, size=18):
    """One of the fonts built into PyMuPDF, such as helv, tiro or cour."""
    return ImageFont.truetype(io.BytesIO(pymupdf.Font(name).buffer), size)


def draw_table(table, style="grid", font=None, align="left", padding=(12, 7), wrap=28, top=False):
    """Also sets each cell's `bbox` to where its text is."""
    if isinstance(table, list):
        table = Table.from_rows(table)
    font = font or ImageFont.load_default(18)
    leading = round(1.25 * font.size)
    lines = {id(cell): textwrap.wrap(cell.text, wrap * cell.col_span) for cell in table.cells}
    widths, heights = [font.size] * table.n_cols, [leading + 2 * padding[1]] * table.n_rows
    for cell in sorted(table.cells, key=lambda cell: cell.col_span * cell.row_span):
        width = max(map(font.getlength, lines[id(cell)]), default=0) + 2 * padding[0]
        _make_room(widths, cell.col - 1, cell.col_span, round(width))
        _make_room(
            heights, cell.row - 1, cell.row_span, len(lines[id(cell)]) * leading + 2 * padding[1]
        )
    xs, ys = (list(accumulate(sizes, initial=MARGIN)) for sizes in (widths, heights))
    image = Image.new("RGB", (xs[-1] + MARGIN, ys[-1] + MARGIN), "white")
    pen = ImageDraw.Draw(image)
    for cell in table.cells:
        box = (
            xs[cell.col - 1],
            ys[cell.row - 1],
            xs[cell.col - 1 + cell.col_span],
            ys[cell.row - 1 + cell.row_span],
        )
        colour = _decorate(pen, cell, box, style, table)
        side = "centre" if cell.col_span > 1 else align if cell.col > 1 else "left"
        spare = box[3] - box[1] - len(lines[id(cell)]) * leading
        y = box[1] + (padding[1] if top else spare // 2)
        for line in lines[id(cell)]:
            room = box[2] - box[0] - 2 * padding[0] - font.getlength(line)
            x = box[0] + padding[0] + room * {"left": 0, "centre": 0.5, "right": 1}[side]
            pen.text((x, y + leading // 2), line, colour, font, anchor="lm")
            cell.bbox = pen.textbbox((x, y + leading // 2), line, font, anchor="lm")
            y += leading
    return image


def _make_room(sizes, first, count, needed):
    missing = max(0, needed - sum(sizes[first : first + count]))
    for index in range(first, first + count):
        sizes[index] += -(-missing // count)


def _decorate(pen, cell, box, style, table):
    """Draws the cell's lines and fill, and returns the colour of its text."""
    left, top, right, bottom = box
    last_row = cell.row + cell.row_span - 1
    is_dark = style == "dark-header" and cell.row <= table.header_rows
    is_stripe = cell.row % 2 and (style == "zebra" or (style == "late-zebra" and cell.row > 1))
    if is_dark or is_stripe:
        pen.rectangle((left, top, right, bottom - 1), "#1f3a5f" if is_dark else "#eef1f4")
    if style in ("grid", "pale-grid"):
        pen.rectangle(box, outline="black" if style == "grid" else "#d0d0d0")
    elif style == "dotted":
        pen.point([(x, y) for x in range(left, right, 3) for y in (top, bottom)], "black")
        pen.point([(x, y) for x in (left, right) for y in range(top, bottom, 3)], "black")
    elif style in ("rules", "dark-header"):
        pen.line((left, bottom - 1, right, bottom - 1), "#b0b0b0")
    elif style == "booktabs":
        if cell.row == 1:
            pen.line((left, top, right, top), "black", 2)
        if last_row in (table.header_rows, table.n_rows):
            pen.line((left, bottom, right, bottom), "black")
        elif cell.col_span > 1 and cell.row < table.header_rows:
            pen.line((left + 5, bottom, right - 5, bottom), "black")
    return "white" if is_dark else "#111111"


def scanned(image, angle=1.5, scale=0.8):
    """Skewed, shrunk, blurred, grainy and compressed."""
    image = image.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    image = image.resize([round(side * scale) for side in image.size], Image.Resampling.LANCZOS)
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(0.6)).convert("L")) * 0.94
    pixels = pixels + np.random.default_rng(0).normal(0, 6, pixels.shape)
    saved = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(saved, "JPEG", quality=45)
    return Image.open(saved).convert("RGB")
