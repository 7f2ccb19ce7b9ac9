"""A chat model together with what it accepts. Subclasses hold each provider's quirks."""

from dataclasses import dataclass
from typing import Any, ClassVar

from langchain_core.language_models import BaseChatModel

from tablereason.models.images import EncodedImage, ImageLimits

Schema = dict[str, Any]

# Hidden reasoning is paid from the output budget, so the paper's caps alone could leave no text.
REASONING_TOKENS = 12_000


@dataclass
class Endpoint:
    """Any LangChain chat model. It learns the reply's form from the prompt alone."""

    chat: BaseChatModel
    name: str
    timeout: float
    is_small: bool = False
    """Too small to write queries, or to end a free-form field by itself."""
    identity: str | None = None
    """All that tells this model's replies from another's; None if unknown, so never cached."""

    scores_choices: ClassVar[bool] = False
    takes_schemas: ClassVar[bool] = False

    @property
    def needs_format_in_prompt(self) -> bool:
        """Not every server enforces its schema, but a small model copies an example's blanks."""
        return not (self.is_small and self.takes_schemas)

    @property
    def most_pages(self) -> int:
        return 8 if self.is_small else 20

    @property
    def image_limits(self) -> ImageLimits:
        return ImageLimits(long_edge=2048)

    @property
    def table_characters(self) -> int:
        """How much table or page text one prompt may hold."""
        return 6_000 if self.is_small else 40_000

    @property
    def reads_table_text(self) -> bool:
        """Whether it was trained to get each picture's tables as text too."""
        return False

    @property
    def retries_itself(self) -> bool:
        return getattr(self.chat, "max_retries", 0) != 0

    def text_part(self, text: str) -> dict[str, Any]:
        return {"type": "text", "text": text}

    def image_part(self, image: EncodedImage, ends_prefix: bool) -> dict[str, Any]:
        return {"type": "image", "base64": image.base64, "mime_type": image.mime_type}

    def arguments(self, schema: Schema | None, max_tokens: int, prefix_id: str) -> dict[str, Any]:
        """The keywords of one call. `prefix_id` identifies the images that it starts with."""
        return {}


def response_format(schema: Schema) -> dict[str, Any]:
    return {
        "type": "json_schema",
        "json_schema": {"name": schema["title"], "strict": True, "schema": schema},
    }
