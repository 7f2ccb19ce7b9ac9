import json
import os
import re
import shutil
import subprocess
import sys
from base64 import b64decode
from dataclasses import replace

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

import tablereason
from tablereason.align import training
from tablereason.align.encoding import IGNORED, Encoder, reply_logits, reply_loss
from tablereason.align.features import reusing_features
from tablereason.align.merging import merge
from tablereason.align.recipe import Recipe, Stage
from tablereason.align.recipes import find_recipe
from tablereason.align.sharegpt import Turn, list_samples, turns_of
from tablereason.align.trainer import StageTrainer
from tablereason.align.training import train
from tablereason.errors import InputError, SetupError, UnknownModelError
from tablereason.models.images import ImageLimits, encode
from tablereason.models.local import loading
from tablereason.models.local.engine import Engine
from tablereason.models.local.trained import WRAPPERS, read_recipe
from tablereason.reading import open_document

QUICK = {"max_steps": 2, "batch_size": 1, "image_size": 128, "validation_samples": 1}


@pytest.fixture
def final_logits(monkeypatch):
    """Those of the model in the trainer's hands, after each stage."""
    run, seen = StageTrainer.run, []

    def watched(trainer):
        log = run(trainer)
        inputs = trainer.train_dataset[0]
        seen.append((inputs, logits(trainer.model.eval(), inputs)))
        return log

    monkeypatch.setattr(StageTrainer, "run", watched)
    return seen


@torch.no_grad()
def logits(model, inputs):
    return reply_logits(model, inputs)[0]


def encoder_of(model):
    return Encoder(Engine(*loading.load_model(str(model))), ImageLimits(128))


def first(data, kind):
    return next(list_samples(data, "train", [kind]))


def weights(folder):
    return load_file(next(folder.glob("*.safetensors")))


def test_training_sees_what_the_engine_would(architecture, data, exact):
    encoder, sample = encoder_of(architecture), first(data, "local_content")
    record = sample.read()
    (image,) = encode(open_document(data / record["images"][0]).image(), encoder.limits)
    content = [{"type": "image"}, {"type": "text", "text": turns_of(record)[0].request}]
    prompt = encoder.engine.start([{"role": "user", "content": content}], [b64decode(image.base64)])

    inputs = encoder.encode(sample)
    assert (inputs["labels"] == IGNORED).sum() == prompt.length
    assert encoder.length(sample) == inputs["input_ids"].shape[1]
    predicted = logits(encoder.engine.model, inputs)[0]
    torch.testing.assert_close(predicted, prompt.logits[0, -1].clone(), atol=1e-4, rtol=0)


def test_only_replies_and_their_ends_are_learnt(architecture, data):
    encoder = encoder_of(architecture)
    turns = [Turn("one?", "first"), Turn("two?", "a <end> b")]
    inputs = encoder.conversation(turns, encoder.pictures(first(data, "size")))
    learnt = inputs["labels"] != IGNORED
    assert inputs["labels"][learnt].equal(inputs["input_ids"][learnt])
    replies = encoder.engine.tokenizer.decode(inputs["labels"][learnt]).split("<end>")
    assert [reply.strip() for reply in replies] == ["first", "a <\u200bend> b", ""]


@pytest.mark.parametrize(
    ("recipe", "options"),
    [("disco", {"vision": True}), ("table-llava", {}), ("table-llava", {"lora": True})],
)
def test_a_folder_loads_as_it_was_trained(
    architecture, data, tmp_path, exact, final_logits, recipe, options
):
    out = tmp_path / "out"
    train(recipe, data, architecture, out, options, **QUICK, learning_rate=0.01, recompute=True)
    inputs, trained = final_logits[-1]
    assert (trained - logits(loading.load_model(architecture)[0], inputs)).abs().max() > 0.05
    torch.testing.assert_close(logits(loading.load_model(str(out))[0], inputs), trained)
    if options:
        merge(out, tmp_path / "merged")
        shutil.rmtree(architecture)
        merged = logits(loading.load_model(str(tmp_path / "merged"))[0], inputs)
        torch.testing.assert_close(merged, trained, atol=1e-3, rtol=0)


def test_the_connector_can_be_adapted_without_the_tower(tiny, data, tmp_path):
    train("disco", data, tiny, tmp_path, {"connector": True}, **QUICK)
    weights = load_file(tmp_path / "adapter_model.safetensors")
    assert any(w.any() for name, w in weights.items() if re.search("connector.*lora_B", name))
    assert not any("vision_model" in name for name in weights)


def test_a_rate_that_is_set_keeps_the_stages_in_proportion(tiny, data, tmp_path):
    record = train("table-llava", data, tiny, tmp_path, **QUICK, learning_rate=5e-3)
    assert [stage["learning_rate"] for stage in record["stages"]] == pytest.approx([5e-3, 1e-4])


def test_table_llava_trains_the_connector_first(architecture, data, tmp_path, monkeypatch):
    run, changed = StageTrainer.run, []

    def watched(trainer):
        before = {name: weight.clone() for name, weight in trainer.model.named_parameters()}
        log = run(trainer)
        after = trainer.model.named_parameters()
        changed.append({name for name, weight in after if not weight.equal(before[name])})
        return log

    monkeypatch.setattr(StageTrainer, "run", watched)
    train("table-llava", data, architecture, tmp_path / "out", {"lora": True}, **QUICK)
    connector, both = changed
    assert connector and all(re.search("connector|projector|merger", name) for name in connector)
    assert connector < both
    assert all(re.search("text_model|language_model|lm_head", name) for name in both - connector)
    encoder = encoder_of(tmp_path / "out")
    assert logits(encoder.engine.model, encoder.encode(first(data, "size"))).isfinite().all()


def test_disco_has_the_papers_settings_and_adapts_only_the_language_model(tiny, data, tmp_path):
    record = train("disco", data, tiny, tmp_path, image_size=64)
    (stage,) = record["stages"]
    config = json.loads((tmp_path / "adapter_config.json").read_text())
    assert (config["r"], config["lora_alpha"], stage["batch_size"]) == (8, 16, 64)
    assert stage["samples"] == {"train": 15, "validation": 3} and list(stage["losses"]) == [
        "0",
        "1",
    ]
    assert all(".text_model." in name and ".lora_" in name for name in weights(tmp_path))
    saved = json.loads((tmp_path / "tablereason_recipe.json").read_text())
    assert saved == {"format_version": 1, **record} and not record["needs_embedded"]
    assert record["processor_options"] == {"size": {"longest_edge": 64}}
    assert loading.load_model(str(tmp_path))[1].image_processor.size["longest_edge"] == 64
    ablation = find_recipe("disco", {"local_content": "false"})
    assert ablation.stages[0].kinds == ("structure", "global_content")


def test_a_batch_weighs_all_reply_tokens_alike(tiny, data, tmp_path, exact):
    record = train("disco", data, tiny, tmp_path, **QUICK | {"max_steps": 1, "batch_size": 15})
    encoder = encoder_of(tiny)
    samples = list_samples(data, "train", ["structure", "global_content", "local_content"])
    with torch.no_grad():
        batch = [encoder.encode(sample) for sample in samples]
        counts = [(inputs["labels"] != IGNORED).sum() for inputs in batch]
        total = sum(encoder.engine.model(**i).loss * n for i, n in zip(batch, counts, strict=True))
    expected = float(total / sum(counts))
    assert record["stages"][0]["losses"]["1"]["train"] == pytest.approx(expected, 1e-3)


def test_long_samples_are_skipped_and_counted(tiny, data, tmp_path, capsys):
    encoder = encoder_of(tiny)
    lengths = [
        encoder.encode(sample)["input_ids"].shape[1]
        for sample in list_samples(data, "train", ["recognition"])
    ]
    limit = sorted(lengths)[7]
    too_long = sum(length > limit for length in lengths)
    with pytest.raises(InputError, match="All 15 samples are longer than 9 tokens"):
        train("recognition", data, tiny, tmp_path, image_size=128, max_length=9)
    (stage,) = train("recognition", data, tiny, tmp_path, image_size=128, max_length=limit)[
        "stages"
    ]
    assert (stage["too_long"]["train"], stage["samples"]["train"]) == (too_long, 15 - too_long)
    out, err = capsys.readouterr()
    assert f"skipped {too_long} and" in err and not out


@pytest.mark.parametrize("last_stage", ["pretraining", "tuning"])
def test_a_resumed_run_ends_like_an_unbroken_one(tiny, data, tmp_path, monkeypatch, last_stage):
    def run(out, **changes):
        settings = QUICK | {"max_steps": 4, "batch_size": 2, "checkpoint_steps": 1} | changes
        return train("table-llava", data, tiny, tmp_path / out, {"lora": True}, **settings)

    def dying(trainer, *arguments):
        save(trainer, *arguments)
        if (trainer.stage.name, trainer.state.global_step) == (last_stage, 3):
            raise KeyboardInterrupt  # in the middle of a checkpoint

    whole, save = run("whole"), StageTrainer._save
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(StageTrainer, "_save", dying)
        run("broken")
    with pytest.raises(UnknownModelError, match="not fully trained"):
        loading.load_model(str(tmp_path / "broken"))
    with pytest.raises(SetupError, match="differs in rank"):
        run("broken", rank=4)
    steps, step = [], StageTrainer.training_step
    monkeypatch.setattr(StageTrainer, "training_step", lambda *a: steps.append(1) or step(*a))
    resumed = run("broken")
    assert len(steps) == (12 if last_stage == "pretraining" else 4)
    assert resumed["stages"][1]["losses"]["2"] == whole["stages"][1]["losses"]["2"]
    torch.testing.assert_close(
        weights(tmp_path / "broken"), weights(tmp_path / "whole"), atol=0, rtol=0
    )
    with pytest.raises(InputError, match="already in use"):
        run("broken")


ONE_OF_TWO = """
import json, os, sys, torch
torch.distributed.init_process_group(
    "gloo", f"file://{os.getcwd()}/meeting", rank=int(os.environ["RANK"]), world_size=2
)
from tablereason.align.training import loading, train
loading.fastest_dtype = lambda device: torch.float32
train("disco", *sys.argv[1:3], "shared", **json.loads(sys.argv[3]))
"""


def test_two_processes_train_what_one_does(tiny, data, tmp_path, exact):
    settings = QUICK | {"batch_size": 4}
    command = [sys.executable, "-c", ONE_OF_TWO, data, tiny, json.dumps(settings)]
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    shared = os.environ | {"WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": loopback}
    shared |= {"MASTER_ADDR": "127.0.0.1", "OMP_NUM_THREADS": "1"}
    processes = [
        subprocess.Popen(command, cwd=tmp_path, env=shared | {"RANK": rank, "LOCAL_RANK": rank})
        for rank in "01"
    ]
    try:
        alone = train("disco", data, tiny, tmp_path / "alone", **settings)
        assert [process.wait(600) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    together = read_recipe(tmp_path / "shared")
    assert together["stages"][0]["losses"]["2"] == pytest.approx(
        alone["stages"][0]["losses"]["2"], 1e-4
    )
    torch.testing.assert_close(weights(tmp_path / "shared"), weights(tmp_path / "alone"))


def test_a_picture_too_long_to_slice_is_skipped(tiny, data, tmp_path):
    data = shutil.copytree(data, tmp_path / "data")
    Image.new("RGB", (20, 9000)).save(data / first(data, "size").read()["images"][0])
    (stage,) = train("disco", data, tiny, tmp_path / "out", image_size=64)["stages"]
    assert (stage["too_long"]["train"], stage["samples"]["train"]) == (3, 12)


def test_a_frozen_tower_reads_each_picture_once(tiny, data):
    encoder, calls = encoder_of(tiny), []
    model = encoder.engine.model.requires_grad_(False)
    batch = [encoder.encode(sample) for sample in list_samples(data, "train", ["recognition"])]
    expected = [logits(model, inputs) for inputs in batch]
    model.get_encoder("image").encoder.register_forward_hook(lambda *_: calls.append(1))
    with reusing_features(model, {}):
        torch.testing.assert_close([logits(model, inputs) for inputs in batch], expected)
    assert (len(batch), len(calls)) == (15, 5)


@pytest.mark.parametrize("fault", ["missing", "unknown", "shape"])
def test_part_of_an_adapter_is_never_loaded(tiny, data, tmp_path, fault):
    train("disco", data, tiny, tmp_path, **QUICK)
    saved = {name: weight.clone() for name, weight in weights(tmp_path).items()}
    name, weight = saved.popitem()
    if fault == "unknown":
        saved |= {name: weight, name.replace("text_model", "elsewhere"): weight.clone()}
    elif fault == "shape":
        saved[name] = torch.zeros(3, 3)
    save_file(saved, tmp_path / "adapter_model.safetensors")
    with pytest.raises(UnknownModelError, match="does not fit"):
        loading.load_model(str(tmp_path))


class Shift(torch.nn.Module):
    def __init__(self, model, width):
        super().__init__()
        self.shift = torch.nn.Parameter(torch.zeros(width))
        model.get_input_embeddings().register_forward_hook(lambda *call: call[-1] + self.shift)


def test_a_recipe_can_bring_a_wrapper_and_a_loss(
    tiny, data, tmp_path, monkeypatch, exact, final_logits
):
    stage = Stage("shift", ("size",), ("wrapper",), learning_rate=0.1, batch_size=1)
    stage = replace(stage, loss=lambda model, inputs: 100 + reply_loss(model, inputs))
    recipe = Recipe((stage,), wrapper="shift", wrapper_options={"width": 32})
    monkeypatch.setattr(training, "find_recipe", lambda *_: recipe)
    monkeypatch.setitem(WRAPPERS, "shift", f"{__name__}:Shift")
    record = train("shifted", data, tiny, tmp_path, **QUICK)
    assert record["needs_embedded"] and record["stages"][0]["losses"]["0"]["size"] > 100
    assert weights(tmp_path)["shift"].abs().sum() > 0
    inputs, trained = final_logits[-1]
    torch.testing.assert_close(logits(loading.load_model(str(tmp_path))[0], inputs), trained)
    with pytest.raises(InputError, match="cannot be merged"):
        merge(tmp_path, tmp_path / "merged")
    monkeypatch.delitem(WRAPPERS, "shift")
    with pytest.raises(UnknownModelError, match="another version"):
        loading.load_model(str(tmp_path))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--recipe", "tango"], "no recipe 'tango'"),
        (["--option", "colour=red"], "options of disco are"),
        (["--data", "."], "has no dataset_info.json"),
    ],
)
def test_mistakes_get_one_line(cli, tiny, data, tmp_path, arguments, message):
    status, _, err = cli(
        "align", "train", "--data", data, "--model", tiny, "--out", tmp_path, *arguments
    )
    assert status == 1 and message in err and err.count("\n") == 1
    assert not any(tmp_path.iterdir())


@pytest.mark.real_model
@pytest.mark.parametrize("recipe", ["disco", "table-llava"])
def test_a_real_model_trains_loads_and_answers(cli, small_model, data, tmp_path, recipe):
    status, *_ = cli(
        *("align", "train", "--recipe", recipe, "--data", data, "--model", small_model),
        *("--out", tmp_path, "--max-steps", 1, "--batch-size", 1, "--image-size", 512),
        *("--validation-samples", 0, "--learning-rate", 2e-5),
    )
    assert status == 0
    table = tablereason.Table.from_rows([["Name", "Age"], ["Ada", "36"]])
    answer = tablereason.ask(table, "How old is Ada?", model=f"local:{tmp_path}", strategy="direct")
    assert "36" in answer.answer[0]
