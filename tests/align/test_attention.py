import json
from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from tablereason.align.encoding import IGNORED, Encoder
from tablereason.align.sharegpt import Turn
from tablereason.align.training import train
from tablereason.attention import analyse, weights
from tablereason.attention.drawing import overlay
from tablereason.attention.geometry import token_boxes
from tablereason.attention.measures import Measures, heat_map, regions_of
from tablereason.errors import SetupError
from tablereason.models.images import ImageLimits, encode
from tablereason.models.local import loading
from tablereason.models.local.decoding import Decoded
from tablereason.models.local.engine import Engine, load_engine
from tablereason.tables import Table

LIMITS = ImageLimits(256)


@pytest.fixture(autouse=True)
def short_replies(monkeypatch):
    monkeypatch.setattr(weights, "REPLY_TOKENS", 3)


def marked(size, box=None):
    page = Image.new("RGB", size, "white")
    if box:
        ImageDraw.Draw(page).rectangle((np.array(box) * (size * 2)).tolist(), "black")
    return page


def drawn_to_the_mark(base, size, box):
    """The heat map of a model whose keys are large where its input differs from a blank page's."""
    engine, inputs = Engine(*loading.load_model(base)), []
    decoder = engine.model.get_decoder()
    decoder.register_forward_pre_hook(
        lambda _, args, kwargs: inputs.append(kwargs["inputs_embeds"]), with_kwargs=True
    )
    weights.watch(engine, encode(marked(size), LIMITS), "Where?")
    blank = inputs[0]

    def keys(module, args, output):
        if inputs[-1].shape != blank.shape:
            return 0 * output
        change = (inputs[-1] - blank).norm(dim=-1, keepdim=True)
        return on_slowest_rotation(output) * 8 * change / change.max()

    def on_slowest_rotation(output):
        return (torch.arange(output.shape[-1]) % 16 == 7).expand_as(output).to(output.dtype)

    for layer in decoder.layers:
        attention = layer.self_attn
        attention.k_norm = attention.q_norm = torch.nn.Identity()
        attention.scaling = 1.0
        attention.k_proj.register_forward_hook(keys)
        attention.q_proj.register_forward_hook(lambda *call: on_slowest_rotation(call[-1]))
    images = encode(marked(size, box), LIMITS)
    found = weights.watch(engine, images, "Where?").weights
    boxes = token_boxes(engine, [image.size for image in images], size, found.shape[1])
    return heat_map(found, boxes), len(images)


def share_inside(heat, box):
    left, top, right, bottom = (round(edge * len(heat)) for edge in box)
    return heat[top:bottom, left:right].sum() / heat.sum()


def test_the_heat_lies_on_a_marked_region(architecture, exact):
    box = (0.5, 0, 1, 0.5)  # Gemma's tiny model has only four tokens
    heat, _ = drawn_to_the_mark(architecture, (256, 256), box)
    assert share_inside(heat, box) > 0.9 and heat.mean() == pytest.approx(1)


@pytest.mark.parametrize(
    ("size", "box", "slices"),
    [
        ((256, 128), (5 / 8, 1 / 4, 6 / 8, 2 / 4), 1),  # one token of the third of 4 x 2 tiles
        ((300, 400), (1 / 6, 6 / 8, 2 / 6, 7 / 8), 1),
        ((200, 760), (1 / 4, 0.74, 2 / 4, 0.87), 2),
    ],
)
def test_it_does_so_through_tiles_and_slices(tiny, exact, size, box, slices):
    heat, count = drawn_to_the_mark(tiny, size, box)
    area = (box[2] - box[0]) * (box[3] - box[1])
    assert count == slices and share_inside(heat, box) > 0.75 > 10 * area
    red, green, _ = np.asarray(overlay(marked(size), heat), dtype=int).transpose(2, 0, 1)
    y, x = (np.average(np.indices(red.shape)[n], weights=(red - green) ** 2) for n in (0, 1))
    assert box[0] < x / size[0] < box[2] and box[1] < y / size[1] < box[3]


def test_the_weights_are_those_of_one_plain_forward_pass(architecture, exact):
    engine = Engine(*loading.load_model(architecture))
    picture = marked((64, 64), (0, 0, 0.5, 0.5))
    (image,) = encode(picture, LIMITS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(weights, "decode", lambda *_: Decoded("up", 2, "stop"))
        found = weights.watch(engine, [image], "Where?").weights
    assert engine.model.get_decoder().config._attn_implementation == "sdpa"

    sent = Image.open(BytesIO(b64decode(image.base64)))
    inputs = Encoder(engine, LIMITS).conversation([Turn("Where?", "up")], [sent])
    steps = (inputs.pop("labels")[0] != IGNORED).nonzero()[:-1, 0] - 1
    engine.model.set_attn_implementation("eager")
    with torch.no_grad():
        layers = torch.cat(engine.model(**inputs, output_attentions=True).attentions)
    is_visual = inputs["input_ids"][0] == engine.model.config.image_token_id
    np.testing.assert_allclose(found, layers[:, :, steps].mean((1, 2))[:, is_visual], atol=1e-5)


def test_shares_of_content_blank_space_and_border():
    boxes = np.array([[x, y, x + 1, y + 1] for y in range(4) for x in range(4)]) / 4
    page = marked((200, 200), (0.3, 0.3, 0.45, 0.45))
    ImageDraw.Draw(page).text((160, 10), "Total", "black")
    regions = regions_of(page, boxes)
    assert (regions == "blank").nonzero()[0].tolist() == [6, 9, 10]
    assert (regions == "content").nonzero()[0].tolist() == [3, 5]
    found = np.zeros((2, 16))
    found[0, [5, 6]], found[1, [5, 0]] = (0.3, 0.1), (0.1, 0.3)
    measures = Measures.of(found, regions)
    assert [measures.image, measures.content, measures.blank, measures.border] == pytest.approx(
        [0.4, 0.5, 0.125, 0.375]
    )
    assert measures.content_by_layer == pytest.approx([0.75, 0.25])
    assert measures.spread == pytest.approx((0.5 * 1 + 0.125 * 3 + 0.375 * np.log2(8 / 3)) / 4)


def test_a_dataset_gives_averages_and_skips_what_it_cannot_read(cli, tiny, tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("Name,Age\nAda,36")
    (tmp_path / "b.csv").write_text("City,Size\nOslo,7\nLima,9\nRome,8")
    (tmp_path / "questions.csv").write_text("source,question\na.csv,Age?\nc.csv,So?\nb.csv,Size?")
    watch, prompts = weights.watch, []
    monkeypatch.setattr(weights, "watch", lambda *call: prompts.append(call[-1]) or watch(*call))
    out, model = tmp_path / "out", f"local:{tiny}"
    status, printed, err = cli("attention", tmp_path, "--model", model, "--out", out)
    assert status == 0 and "Skipped" in err and "c.csv" in err
    assert [("Ada" in p, "tabular" in p) for p in prompts[:3]] == [(0, 0), (1, 0), (1, 1)]
    assert {file.name for file in out.iterdir()} == {
        "1.png",
        "2.png",
        "average.png",
        "attention.json",
    }
    saved = json.loads((out / "attention.json").read_text())
    first, second = (page["measures"]["latex"]["image"] for page in saved["pages"])
    assert first != second
    assert saved["averages"]["latex"]["image"] == pytest.approx((first + second) / 2)
    assert f"{(first + second) / 2:.1%}" in printed.splitlines()[3]
    status, _, err = cli("attention", tmp_path, "--model", model, "--out", out)
    assert status == 1 and "already in use" in err


def test_models_that_hide_their_attention_are_refused(tiny, data, cases, tmp_path):
    with pytest.raises(SetupError, match="embedded"):
        analyse(cases / "plain.png", "Why?", model="openai:gpt-5.4-mini")
    train("diva", data, tiny, tmp_path, {"method": "direct", "modality": "text"})
    with pytest.raises(SetupError, match="no grid"):
        analyse(Table.from_rows([["a"], ["1"]]), "Why?", model=f"local:{tmp_path}")


@pytest.mark.real_model
def test_a_real_model_looks_at_the_number_that_it_reads(small_model):
    engine = load_engine(small_model.removeprefix("local:"))
    page, box = marked((1024, 512)), (11 / 16, 2 / 8, 13 / 16, 3 / 8)  # in the second tile
    ImageDraw.Draw(page).text((768, 160), "4721", "black", anchor="mm", font_size=44)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(weights, "REPLY_TOKENS", 6)
        question = "Which number is written here? Give a very brief answer."
        reply, found = weights.watch(engine, encode(page, ImageLimits(1024)), question)
    heat = heat_map(found, token_boxes(engine, [page.size], page.size, found.shape[1]))
    assert "4721" in reply and share_inside(heat, box) > 4 / 64  # it is 1/64 of the page
