"""Image files to upright RGB pixels."""

from io import BytesIO

from PIL import Image, ImageOps, ImageStat

from tablereason.errors import InputError, LimitError
from tablereason.reading.document import Document

MAX_PIXELS = 80_000_000  # an A3 sheet scanned at 600 dpi has 70 million


class ImageDocument(Document):
    def __init__(self, data: bytes, name: str, digest: str) -> None:
        self._data, self.name, self.digest = data, name, digest

    def image(self, page: int = 1) -> Image.Image:
        try:
            image = Image.open(BytesIO(self._data))
            check_size(image, self.name)
            return upright_rgb(image)
        except Image.DecompressionBombError:
            raise _too_large(self.name) from None
        except (OSError, ValueError, SyntaxError) as error:
            raise InputError(
                f"{self.name} is damaged or is not an image. Save it again as PNG or JPEG."
            ) from error


def check_size(image: Image.Image, name: str) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise _too_large(name)


def upright_rgb(image: Image.Image) -> Image.Image:
    """The picture as a viewer shows it."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # `convert` would clip these to white
        image = image.convert("I").point(lambda value: value / 256)
    if not image.has_transparency_data:
        return image.convert("RGB")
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
