"""DiVA and Twin-T inside real architectures."""

import re
from contextlib import suppress

import pytest
import torch
from PIL import Image, ImageOps

import tablereason
from tablereason.align import parts
from tablereason.align.encoding import IGNORED, Encoder, reply_logits, reply_loss
from tablereason.align.features import reusing_features
from tablereason.align.recipes import find_recipe
from tablereason.align.recipes import twin_t_mint as mint
from tablereason.align.recipes.twin_t_encoder import fuse, structure_map
from tablereason.align.sharegpt import Turn, list_samples
from tablereason.align.trainer import StageTrainer
from tablereason.align.training import train
from tablereason.errors import ReplyError, SetupError
from tablereason.models import connect
from tablereason.models.images import ImageLimits
from tablereason.models.local import loading
from tablereason.models.local.engine import Engine
from tablereason.models.local.trained import write_recipe
from tablereason.reading.joining import PageTables
from tablereason.strategies import STRATEGIES

QUICK = {"max_steps": 1, "batch_size": 1, "image_size": 128, "validation_samples": 0}
TEXT = "| Name | Age |\n| --- | --- |\n| <image> | 36 |"
TURN = Turn("Age?", "36")


def wrapped(base, recipe=None, **options):
    model, processor = loading.load_model(base)
    if recipe:
        plan = find_recipe(recipe, options)
        loading.add_wrapper(model, plan.wrapper, plan.wrapper_options)
    return Encoder(Engine(model, processor), ImageLimits(128), recipe == "diva")


@pytest.fixture
def pair(data):
    return next(list_samples(data, "train", ["preference"]))


@pytest.fixture
def picture():
    return Image.radial_gradient("L").resize((128, 64)).point(lambda v: v // 64 * 64).convert("RGB")


@torch.no_grad()
def logits(encoder, picture, text=TEXT, turn=TURN):
    return reply_logits(encoder.engine.model, encoder.conversation([turn], [picture], text))[0]


def test_with_gates_at_zero_diva_is_the_base_model(architecture, picture):
    base, encoder = logits(wrapped(architecture), picture), wrapped(architecture, "diva", gate=0)
    assert logits(encoder, picture).equal(base)
    encoder.engine.model.wrapper.network.layers[0].g_attn.data.fill_(1)
    assert not logits(encoder, picture).equal(logits(encoder, picture, TEXT.replace("36", "63")))


def test_direct_input_is_the_text_in_the_prompt(architecture, picture, exact):
    base = wrapped(architecture)
    turn = TURN._replace(request=f"{TEXT}\n{TURN.request}")
    both = logits(wrapped(architecture, "diva", method="direct"), picture)
    torch.testing.assert_close(both, logits(base, picture, turn=turn))

    alone = logits(wrapped(architecture, "diva", method="direct", modality="text"), picture)
    content = [{"type": "text", "text": turn.request}]
    prompt = base.engine.start([{"role": "user", "content": content}], [])
    torch.testing.assert_close(alone[0], prompt.logits[0, -1].clone(), atol=1e-4, rtol=0)


@pytest.mark.parametrize("modality", ["both", "vision", "text"])
@pytest.mark.parametrize("method", ["adapter", "resampler"])
def test_a_baseline_gets_only_its_modality(tiny, picture, exact, method, modality):
    encoder = wrapped(tiny, "diva", method=method, modality=modality, queries=5)
    usual = logits(encoder, picture)
    assert logits(encoder, ImageOps.invert(picture)).equal(usual) == (modality == "text")
    assert logits(encoder, picture, "other").equal(usual) == (modality == "vision")
    if method == "resampler":
        assert encoder.conversation([TURN], [picture], TEXT)["slots"].sum() == 5


def test_the_connector_gets_the_fusion_of_the_picture_and_its_edges(architecture, picture, exact):
    def connector_inputs(encoder, picture):
        model, seen = encoder.engine.model, []
        for name in parts.part_modules(model)["connector"]:
            model.get_submodule(name).register_forward_hook(lambda _, x, y: seen.append(x[0]))
        return logits(encoder, picture), seen

    base, E_img = connector_inputs(wrapped(architecture), picture)
    _, E_stru = connector_inputs(wrapped(architecture), structure_map(picture))
    dual, seen = connector_inputs(wrapped(architecture, "twin-t"), picture)
    torch.testing.assert_close(seen[len(E_img) :], list(map(fuse, E_img, E_stru)))
    assert not torch.allclose(dual, base, atol=1e-4)


def padded(inputs, left, right):
    shape = inputs["input_ids"].shape

    def pad(name, value):
        if name == "rejected":
            return padded(value, right, left)
        filler = IGNORED if name == "labels" else 0
        is_per_token = value.shape == shape
        return (
            torch.nn.functional.pad(value, (left, right), value=filler) if is_per_token else value
        )

    return {name: pad(name, value) for name, value in inputs.items()}


@pytest.mark.parametrize(("recipe", "options"), [("diva", {"gate": 1}), ("twin-t", {})])
@torch.no_grad()
def test_padding_changes_no_loss(tiny, pair, exact, recipe, options):
    encoder = wrapped(tiny, recipe, **options)
    for stage in find_recipe(recipe, options).stages:
        model, inputs = encoder.engine.model, stage.inputs(encoder, pair)
        expected = stage.loss(model, inputs)
        torch.testing.assert_close(stage.loss(model, padded(inputs, 3, 7)), expected)


def test_gradients_reach_only_what_the_papers_train(architecture, pair, exact):
    def reached(recipe, number):
        plan, encoder = find_recipe(recipe, {}), wrapped(architecture, recipe)
        model, stage = encoder.engine.model, plan.stages[number]
        parts.choose_trainable(model, plan, stage)
        stage.loss(model, stage.inputs(encoder, pair)).backward()
        return model, {
            n for n, w in model.named_parameters() if w.grad is not None and w.grad.any()
        }

    def parts_of(names):
        patterns = {
            "connector": "connector|projector|merger",
            "vision": "vision_|visual",
            "language": "text_model|language_model|lm_head",
        }
        return {next(part for part, p in patterns.items() if re.search(p, n)) for n in names}

    model, names = reached("diva", 0)
    assert names == {name for name, _ in model.wrapper.named_parameters("wrapper")}
    assert [w.item() for w in model.wrapper.parameters() if not w.dim()] == pytest.approx(
        [1e-3] * 4
    )
    assert parts_of(reached("twin-t", 0)[1]) == {"vision", "connector", "language"}
    assert parts_of(reached("twin-t", 1)[1]) == {"language"}


def test_mint_marks_numbers_comparisons_and_evidence(tiny, pair, exact):
    encoder = wrapped(tiny)
    engine = encoder.engine
    tokens = torch.tensor(engine.tokenize("é <evidence>1.5 € against 7</evidence> Smaller, by 5."))
    masks = mint.token_masks(engine.tokenizer, tokens.tolist())
    assert {
        name: engine.tokenizer.decode(tokens[mask]) for name, mask in masks.items()
    }.items() >= {
        ("M_num", "1.575"),
        ("M_key", "Smaller"),
    }
    ch, rj = mint.read_pair(engine.model, mint.encode_pair(encoder, pair))
    record = pair.read()
    assert f"<evidence>{engine.tokenizer.decode(ch.tokens[ch.M_evidence])}</" in str(record)
    assert record["rejected"]["value"] in engine.tokenizer.decode(rj.tokens)
    likelihood = torch.nn.functional.cross_entropy(ch.logits, ch.tokens)
    torch.testing.assert_close(likelihood, reply_loss(engine.model, encoder.encode(pair)))


@pytest.mark.parametrize(
    ("options", "stages", "wrapper"),
    [
        ({}, ["tuning", "mint"], "twin-t"),
        ({"stage1": False}, ["mint"], None),
        ({"stage2": False}, ["tuning"], "twin-t"),
        ({"dual_head": False}, ["tuning", "mint"], None),
    ],
)
def test_twin_ts_stages_and_encoder_can_be_switched_off(options, stages, wrapper):
    plan = find_recipe("twin-t", options)
    assert ([stage.name for stage in plan.stages], plan.wrapper) == (stages, wrapper)


def test_options_reach_their_terms_and_senseless_ones_are_refused():
    plan = find_recipe("twin-t", {"schur": "false", "low_entropy": "false"})
    assert not plan.wrapper_options["schur"] and not plan.stages[1].loss.keywords["low_entropy"]
    with pytest.raises(SetupError, match="Both stages"):
        find_recipe("twin-t", {"stage1": False, "stage2": False})
    with pytest.raises(SetupError, match="visual tokens"):
        find_recipe("diva", {"modality": "text"})


@pytest.mark.parametrize(
    ("recipe", "options"),
    [("diva", {}), ("diva", {"method": "resampler"}), ("twin-t", {}), ("twin-t", {"lora": True})],
)
def test_a_folder_loads_as_it_was_trained(
    tiny, data, tmp_path, exact, monkeypatch, recipe, options
):
    run, trainers = StageTrainer.run, []
    monkeypatch.setattr(StageTrainer, "run", lambda self: trainers.append(self) or run(self))
    train(recipe, data, tiny, tmp_path, options, **QUICK, learning_rate=0.05, recompute=True)
    encoder = wrapped(tiny, recipe, **options)
    inputs, untrained = (
        encoder.encode(next(list_samples(data, "train", ["size"]))),
        encoder.engine.model,
    )
    models = trainers[-1].model.eval(), loading.load_model(str(tmp_path))[0], untrained
    trained, loaded, before = (reply_logits(model, inputs)[0] for model in models)
    torch.testing.assert_close(loaded, trained)
    assert (trained - before).abs().max() > 0.05


@pytest.mark.parametrize("recipe", ["diva", "twin-t"])
def test_every_strategy_runs_from_an_image_alone_and_serve_refuses(
    cli, tiny, data, table, tmp_path, monkeypatch, recipe
):
    train(recipe, data, tiny, tmp_path, **QUICK)
    known = tablereason.Table.from_rows([["Branch", "Orders"], ["North", "12"]])
    monkeypatch.setattr(
        "tablereason.reading.images.read_picture", lambda *_: PageTables(1, [known])
    )
    monkeypatch.setattr("tablereason.reading.document.read_lines", lambda *_, **__: [])
    start, texts = Engine.start, []
    monkeypatch.setattr(Engine, "start", lambda *call: (start(*call), texts.append(call[-1]))[0])
    for strategy in STRATEGIES:
        texts.clear()
        with suppress(ReplyError):  # random weights never end a reply
            settings = {"strategy": strategy, "max_tokens": 2}
            tablereason.ask(table, "Why is it so?", model=f"local:{tmp_path}", **settings)
        assert set(texts) == {known.to_markdown() if recipe == "diva" else ""}, strategy
    status, _, err = cli("serve", tmp_path)
    assert status == 1 and f"{recipe} adds a module that vLLM cannot run" in err


def test_a_small_wrapper_does_not_make_its_model_small(tmp_path):
    (tmp_path / "wrapper.safetensors").touch()
    write_recipe(tmp_path, {"base_model": "Qwen/Qwen3-VL-8B-Instruct"})
    assert not connect(f"local:{tmp_path}").is_small


@pytest.mark.real_model
def test_a_real_model_trains_with_diva_and_answers(small_model, data, table, tmp_path):
    train("diva", data, small_model, tmp_path, **QUICK | {"image_size": 512})
    question = "How many orders has Northgate?"
    answer = tablereason.ask(table, question, model=f"local:{tmp_path}", strategy="direct")
    assert "878" in answer.answer[0]


@pytest.mark.real_model
@torch.no_grad()
def test_a_real_model_gives_mint_its_terms_through_the_dual_head(small_model, pair):
    encoder = wrapped(small_model.removeprefix("local:"), "twin-t")
    loading.limit_tiles(encoder.engine.processor, 512)
    model, tokenizer = encoder.engine.model.requires_grad_(False), encoder.engine.tokenizer
    with reusing_features(model, {}):
        ch, rj = mint.read_pair(model, mint.encode_pair(encoder, pair))
    reply = pair.read()["conversations"][1]["value"]
    assert tokenizer.decode(ch.tokens[ch.M_num]) == re.sub(r"\D", "", reply)
    assert len(ch.visual) == 64 and 0 < mint.mu(ch) < 1 and 0 < mint.L_Ent(ch) < 5
    assert not ch.ell.equal(rj.ell)
