"""PyMuPDF's dictionaries of characters and paths, to words and graphics."""

import re
from typing import Any

from tablereason.reading.boxes import grown, union
from tablereason.reading.pdf.page import Graphics, Word
from tablereason.tables import BBox
from tablereason.tables.layout import with_raised

_ASCENT = 0.8  # of the font size; the fonts' own figures are often wrong
_WORD_GAP = 0.3  # of the font size
_BOLD_FLAG = 16
_LEADER = re.compile(r"[.·…_]{4,}|…{2,}")
_SYMBOL_FONT_BULLET = re.compile(r"[\uf000-\uf0ff\ufffd]")
_LEVEL = 0.6  # points that a line's ends may differ by


def to_words(lines: list[Any]) -> list[Word]:
    words: dict[tuple[str, int, int], Word] = {}  # some programs print twice to embolden
    for line in lines:
        for word in _line_words(line):
            if _SYMBOL_FONT_BULLET.fullmatch(word.text):
                word.text = "•"
            words.setdefault((word.text, round(word.left / 2), round(word.top / 2)), word)
    return list(words.values())


def _line_words(line: Any) -> list[Word]:
    if abs(line["dir"][1]) > 0.9:  # a header set on end stays in one piece
        text = "".join(char["c"] for span in line["spans"] for char in span["chars"]).strip()
        left, top, right, bottom = line["bbox"]
        y, half = (top + bottom) / 2, line["spans"][0]["size"] / 2
        return [Word(text, left, y - half, right, y + half)] if text else []
    if line["dir"][0] < 0.98:  # a slanted watermark
        return []
    words = []
    word = None
    for span in line["spans"]:
        size, is_bold = span["size"], bool(span["flags"] & _BOLD_FLAG)
        leaders = _leader_positions("".join(char["c"] for char in span["chars"]))
        for index, char in enumerate(span["chars"]):
            left, _, right, _ = char["bbox"]
            if char["c"].isspace() or index in leaders:
                word = None
            elif word and left - word.right < _WORD_GAP * size and right > word.left - size:
                is_raised = (
                    size < 0.9 * word.size and char["origin"][1] < word.bottom - word.size / 3
                )
                word.text = (
                    with_raised(word.text, char["c"]) if is_raised else word.text + char["c"]
                )
                word.left, word.right = min(word.left, left), max(word.right, right)
            else:
                top = char["origin"][1] - _ASCENT * size
                words.append(word := Word(char["c"], left, top, right, top + size, is_bold))
    return words


def _leader_positions(text: str) -> set[int]:
    return {index for match in _LEADER.finditer(text) for index in range(*match.span())}


def to_graphics(paths: list[Any], pictures: list[BBox]) -> Graphics:
    graphics = Graphics()
    for box in pictures:
        if min(box[2] - box[0], box[3] - box[1]) < 2:  # rules are sometimes tiny pictures
            graphics.patches.append((box, 0))
        else:
            graphics.pictures.append(box)
    for path in paths:
        items = path["items"]
        boxes = [_item_box(item) for item in items]
        is_straight = [
            item[0] in ("re", "qu") or (item[0] == "l" and _is_line(box))
            for item, box in zip(items, boxes, strict=True)
        ]
        if not all(is_straight) and not _is_line(path["rect"], 2):
            graphics.curves.append(path["rect"])
        elif path.get("fill") is not None:
            shapes = boxes if items and items[0][0] == "re" else _outlines(items)
            lightness = _lightness(path["fill"], path.get("fill_opacity", 1))
            is_frame = path.get("even_odd") and len(shapes) == 2 and union(shapes) in shapes
            shapes = _sides(union(shapes)) if is_frame else shapes
            graphics.patches += [(shape, lightness) for shape in shapes]
        if path.get("color") is not None:
            lightness = _lightness(path["color"], path.get("stroke_opacity", 1))
            graphics.patches += [
                (grown(side, (path.get("width") or 0) / 2), lightness)
                for box, straight in zip(boxes, is_straight, strict=True)
                if straight
                for side in ([box] if _is_line(box) else _sides(box))
            ]
    return graphics


def _item_box(item: Any) -> BBox:
    if item[0] == "re":
        points = [item[1][:2], item[1][2:]]
    else:
        points = item[1] if item[0] == "qu" else item[1:]
    return union((x, y, x, y) for x, y in points)


def _outlines(items: list[Any]) -> list[BBox]:
    """The box of each unbroken part of a path."""
    boxes: list[BBox] = []
    end = None
    for item in items:
        box = _item_box(item)
        boxes.append(union([boxes.pop(), box]) if item[1] == end else box)
        end = item[-1]
    return boxes


def _is_line(box: BBox, thickness: float = _LEVEL) -> bool:
    return min(box[2] - box[0], box[3] - box[1]) < thickness


def _sides(box: BBox) -> list[BBox]:
    left, top, right, bottom = box
    level = [(left, y, right, y) for y in (top, bottom)]
    return level + [(x, top, x, bottom) for x in (left, right)]


def _lightness(colour: tuple[float, ...], opacity: float) -> float:
    return 1 - opacity * (1 - sum(colour) / max(1, len(colour)))
