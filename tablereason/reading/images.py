"""Image files to upright RGB pixels."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

from PIL import Image, ImageOps, ImageStat

from tablereason.errors import InputError, LimitError
from tablereason.reading.boxes import scaled
from tablereason.reading.document import Document, Options
from tablereason.reading.joining import PageTables, place
from tablereason.reading.lines import Line
from tablereason.reading.pages import check_page_count

MAX_PIXELS = 80_000_000  # an A3 sheet scanned at 600 dpi has 70 million
# Pillow opens others too, some of them by running another program.
_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF", "AVIF", "JPEG2000", "PPM")
_MARGIN = 0.12  # of a page's height: room for a running head or foot
_INK_CONTRAST = 60  # grey levels


class ImageDocument(Document):
    """One page for each image, and for each frame of a TIFF."""

    def __init__(self, files: list[bytes], name: str, digest: str, options: Options) -> None:
        super().__init__(name, digest, options)
        self._frames: list[tuple[bytes, int]] = []
        for data in files:
            with self._opened(data) as image:
                count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
            self._frames += [(data, frame) for frame in range(count)]
        check_page_count(len(self._frames), name)

    @property
    def n_pages(self) -> int:
        return len(self._frames)

    def image(self, page: int = 1) -> Image.Image:
        with self._opened(*self._frames[self._checked(page) - 1]) as image:
            return upright_rgb(image)

    def lines(self, page: int = 1) -> list[Line]:
        return self._ocr_lines(page)

    def _read_tables(self, page: int) -> PageTables:
        return self._stored_tables(
            page, lambda: read_picture(self.image(page), page, self._options.ocr)
        )

    @contextmanager
    def _opened(self, data: bytes, frame: int = 0) -> Iterator[Image.Image]:
        try:
            image = Image.open(BytesIO(data), formats=_FORMATS)
            image.seek(frame)
            check_size(image, self.name)
            yield image
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise _too_large(self.name) from None
        except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
            raise InputError(
                f"{self.name} is damaged or is not an image. Save it again as PNG or JPEG."
            ) from error


def read_picture(image: Image.Image, page: int, ocr: str) -> PageTables:
    """The tables of a page that is all pixels."""
    from tablereason.reading.vision import find_tables

    tables = [place(table, page, lambda box: scaled(box, 1)) for table in find_tables(image, ocr)]
    found = PageTables(page, tables)
    if tables and tables[0].bbox and tables[-1].bbox:
        clearance = image.height / 100
        found.opens_page = _is_blank(image, _MARGIN * image.height, tables[0].bbox[1] - clearance)
        found.closes_page = _is_blank(
            image, tables[-1].bbox[3] + clearance, (1 - _MARGIN) * image.height
        )
    return found


def _is_blank(image: Image.Image, top: float, bottom: float) -> bool:
    if bottom - top < 1:
        return True
    side = image.width // 20  # a scan's edges are often dark
    strip = image.crop((side, top, image.width - side, bottom)).convert("L")
    paper = ImageStat.Stat(strip).median[0]
    ink = sum(n for level, n in enumerate(strip.histogram()) if abs(level - paper) > _INK_CONTRAST)
    return ink < image.width / 4  # a few specks


def check_size(image: Image.Image, name: str) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise _too_large(name)


def upright_rgb(image: Image.Image) -> Image.Image:
    """The picture as a viewer shows it."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # `convert` would clip these to white
        image = image.convert("I").point(lambda value: value / 256)
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")  # which would copy it
    image = image.convert("RGBA")
    backdrop = Image.new("RGBA", image.size, _contrasting_colour(image))
    return Image.alpha_composite(backdrop, image).convert("RGB")


def _contrasting_colour(image: Image.Image) -> str:
    """Light ink on a transparent ground was made for a dark page."""
    alpha = image.getchannel("A")
    opacity = ImageStat.Stat(alpha).mean[0]
    is_only_ink = 0 < opacity < 128
    is_light = is_only_ink and ImageStat.Stat(image.convert("L"), alpha).mean[0] > 170
    return "black" if is_light else "white"


def _too_large(name: str) -> LimitError:
    return LimitError(f"{name} has more than {MAX_PIXELS:,} pixels. Crop it or scale it down.")
