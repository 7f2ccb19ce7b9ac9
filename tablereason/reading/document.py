"""What strategies know of a source, whatever its format."""

from abc import ABC, abstractmethod

from PIL import Image


class Document(ABC):
    """A source's pages. Opening one is cheap: pixels and tables are read when asked for."""

    name: str
    digest: str
    """Identifies the content, so that equal files share cached work."""
    n_pages: int = 1

    @abstractmethod
    def image(self, page: int = 1) -> Image.Image:
        """The page, upright and in RGB."""
