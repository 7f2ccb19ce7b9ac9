"""Measures and paints text in any script, with no font installed."""

from functools import lru_cache
from io import BytesIO
from itertools import groupby
from pathlib import Path
from threading import Lock

from PIL import ImageDraw, ImageFont

BUILT_IN = {"sans": ("helv", "hebo"), "serif": ("tiro", "tibo"), "mono": ("cour", "cobo")}
"""PyMuPDF's names for the regular and bold faces."""

_FREETYPE = Lock()  # threads share the faces


class Font:
    """A face by a name in `BUILT_IN` or by its file. Noto fonts stand in for what it lacks."""

    def __init__(self, name: str, size: int, bold: bool = False) -> None:
        self.size = size
        self._source = BUILT_IN[name][bold] if name in BUILT_IN else Path(name)
        self._faces: dict[bytes, ImageFont.FreeTypeFont] = {}
        self._face_of_character: dict[str, ImageFont.FreeTypeFont] = {}

    def width(self, text: str) -> float:
        with _FREETYPE:
            return sum(face.getlength(run) for face, run in self._runs(text))

    def paint(
        self, draw: ImageDraw.ImageDraw, x: float, baseline: float, text: str, colour: str
    ) -> None:
        with _FREETYPE:
            for face, run in self._runs(text):
                draw.text((round(x), round(baseline)), run, colour, face, anchor="ls")
                x += face.getlength(run)

    def wrap(self, text: str, width: float) -> list[str]:
        lines = []
        for paragraph in text.split("\n"):
            if self.width(paragraph) <= width:
                lines.append(paragraph)
                continue
            line, used = "", 0.0
            for word in paragraph.split():
                # A word longer than a line, as in scripts without spaces, breaks anywhere.
                pieces = [f" {word}"] if self.width(word) <= width else [" ", *word]
                for piece in pieces:
                    if line.strip() and used + self.width(piece) > width:
                        lines.append(line)
                        line, used = "", 0.0
                    piece = piece if line else piece.lstrip()
                    line, used = line + piece, used + self.width(piece)
            lines.append(line)
        return lines

    def _runs(self, text: str) -> list[tuple[ImageFont.FreeTypeFont, str]]:
        if text.isascii():
            return [(self._face("a"), text)]
        faces: list[ImageFont.FreeTypeFont] = []
        for character in text:  # a space stays in its run, so that right-to-left words keep order
            faces.append(faces[-1] if faces and character == " " else self._face(character))
        runs = groupby(zip(faces, text, strict=True), key=lambda pair: pair[0])
        return [(face, "".join(character for _, character in run)) for face, run in runs]

    def _face(self, character: str) -> ImageFont.FreeTypeFont:
        if character not in self._face_of_character:
            from tablereason.reading.pdf.backend import font_with

            data, is_stand_in = font_with(character, self._source)
            if data not in self._faces:
                # Shaping is slower, and only the scripts of the stand-ins need it.
                layout = None if is_stand_in else ImageFont.Layout.BASIC
                self._faces[data] = ImageFont.truetype(
                    BytesIO(data), self.size, layout_engine=layout
                )
            self._face_of_character[character] = self._faces[data]
        return self._face_of_character[character]


load_font = lru_cache(maxsize=64)(Font)
