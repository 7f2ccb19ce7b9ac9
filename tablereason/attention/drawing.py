"""Heat maps side by side, above the attention by layer."""

from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from tablereason.attention.measures import REGIONS, Measures
from tablereason.reading.fonts import load_font

_PANEL, _GAP, _LINE, _CHART = 640, 24, 22, 200
_COLOURS = ("#0072b2", "#d55e00", "#009e73")
_HEAT, _MOST_OPAQUE = "#e60000", 190
_FULL_HEAT = 8  # times the page's mean; it is fixed, so that any two maps can be compared
_CHARTS = {
    "image_by_layer": "The image's share of all attention",
    "content_by_layer": "Content's share of the image's",
}


def overlay(page: Image.Image, heat: np.ndarray) -> Image.Image:
    opacity = Image.fromarray(((heat / _FULL_HEAT).clip(0, 1) * _MOST_OPAQUE).astype(np.uint8))
    grey = page.convert("L").convert("RGB")
    mask = opacity.resize(page.size, Image.Resampling.NEAREST)
    return Image.composite(Image.new("RGB", page.size, _HEAT), grey, mask)


def figure(
    page: Image.Image, heats: Mapping[str, np.ndarray], measures: Mapping[str, Measures]
) -> Image.Image:
    page = ImageOps.contain(page, (_PANEL, 2 * _PANEL))
    top = _GAP + 2 * _LINE
    charts_top = top + page.height + 2 * _GAP + _LINE
    size = _GAP + len(heats) * (_PANEL + _GAP), charts_top + _CHART + _LINE + _GAP
    sheet = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(sheet)
    for number, (name, heat) in enumerate(heats.items()):
        left = _GAP + number * (_PANEL + _GAP)
        shares = ", ".join(f"{region} {getattr(measures[name], region):.0%}" for region in REGIONS)
        _write(draw, left, top - _LINE - 8, name, _COLOURS[number])
        _write(draw, left, top - 8, shares)
        sheet.paste(overlay(page, heat), (left, top))
        draw.rectangle((left - 1, top - 1, left + page.width, top + page.height), outline="grey")
    for number, (field, title) in enumerate(_CHARTS.items()):
        lines = [getattr(measures[name], field) for name in heats]
        _chart(draw, _GAP + number * (_PANEL + _GAP), charts_top, title, lines)
    return sheet


def _chart(
    draw: ImageDraw.ImageDraw, left: int, top: int, title: str, lines: list[list[float]]
) -> None:
    bottom, layers = top + _CHART, len(lines[0])
    _write(draw, left, top - 8, f"{title}, by layer (0 to 100%)")
    draw.rectangle((left, top, left + _PANEL, bottom), outline="grey")
    draw.line((left, top + _CHART // 2, left + _PANEL, top + _CHART // 2), "lightgrey")
    _write(draw, left, bottom + _LINE, "1")
    _write(draw, left + _PANEL - _LINE, bottom + _LINE, str(layers))
    xs = np.linspace(left, left + _PANEL, layers)
    for shares, colour in zip(lines, _COLOURS, strict=True):
        draw.line([(x, bottom - y * _CHART) for x, y in zip(xs, shares, strict=True)], colour, 2)


def _write(draw: ImageDraw.ImageDraw, x: int, y: int, text: str, colour: str = "black") -> None:
    load_font("sans", 17).paint(draw, x, y, text, colour)
