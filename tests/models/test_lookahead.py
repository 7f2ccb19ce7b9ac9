from io import BytesIO

import pytest
import tiny_models
import torch
import transformers
from PIL import Image

from tablereason.models.local.engine import Engine
from tablereason.models.local.lookahead import Lookahead, continuation

PROMPT = "wool 120, cotton 340, silk 56, linen 78"
REPLY = "wool 120, cotton 341, silk 56, linen 78!"


def test_the_guess_follows_the_longest_match():
    assert continuation([1, 2, 3, 4, 5, 9, 3, 4, 6, 1, 2, 3, 4])[:2] == [5, 9]
    assert continuation([1, 2, 3, 4]) == continuation([]) == []


@pytest.mark.parametrize("architecture", ["idefics3", "gemma3", "qwen3_vl"])
def test_right_and_wrong_guesses_change_no_logits_and_fit_the_context(architecture):
    processor, config = getattr(tiny_models, architecture)()
    torch.manual_seed(0)
    engine = Engine(transformers.AutoModelForImageTextToText.from_config(config).eval(), processor)
    Image.new("RGB", (64, 64), "teal").save(image := BytesIO(), "PNG")
    turns = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROMPT}]}]
    plain, guessing = (engine.start(turns, [image.getvalue()]) for _ in range(2))
    reader, tokens = Lookahead(guessing), engine.tokenize(REPLY)
    engine.context_tokens = plain.length + len(tokens)
    passes = 0
    for step in [tokens[:3], *([token] for token in tokens[3:])]:
        plain.append(step)
        before = guessing.logits
        reader.append(step)
        passes += guessing.logits is not before
        assert torch.allclose(reader.logits, plain.logits[0, -1], atol=1e-4)
    # A sliding window has forgotten what a guess pushed out of it.
    assert (passes < len(tokens) / 2) == (architecture != "gemma3")
