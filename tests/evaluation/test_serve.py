"""`serve`, with a stand-in for the vllm program."""

import json
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from safetensors.numpy import save_file

from tablereason.models.local.trained import write_recipe

LANGUAGE = "base_model.model.model.text_model.layers.0.self_attn.q_proj.lora_A.weight"
VISION = "base_model.model.model.vision_model.encoder.layers.0.self_attn.q_proj.lora_A.weight"
STAND_IN = """
import os, sys
from http.server import BaseHTTPRequestHandler, HTTPServer

statuses = iter([503, 200])

class Health(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(next(statuses))
        self.end_headers()

print("usage reports off:", os.environ["VLLM_NO_USAGE_STATS"], flush=True)
host, port = (sys.argv[sys.argv.index(name) + 1] for name in ("--host", "--port"))
HTTPServer((host, int(port)), Health).serve_forever()
"""


@pytest.fixture
def program(tmp_path):
    def save(name, source):
        (tmp_path / name).write_text(f"#!{sys.executable}\n{source}")
        (tmp_path / name).chmod(0o700)
        return tmp_path / name

    return save


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def adapter(tmp_path):
    def save(*names, value=0.0, **config):
        folder = tmp_path / "tuned"
        folder.mkdir(exist_ok=True)
        weights = {name: np.full((2, 2), value) for name in names}
        save_file(weights, folder / "adapter_model.safetensors")
        (folder / "adapter_config.json").write_text(json.dumps({"r": 20, **config}))
        return folder

    return save


@pytest.fixture
def plan(cli, program):
    """The command that would run, or the error."""

    def dry_run(*arguments):
        status, output, error = cli("serve", "--dry-run", "--vllm", program("vllm", ""), *arguments)
        return error if status else shlex.split(output)

    return dry_run


def after(command, flag):
    return command[command.index(flag) + 1]


def test_it_waits_until_ready_and_stops_the_server_with_itself(program, port):
    command = [Path(sys.executable).with_name("tablereason"), "serve", "org/m", "--port", str(port)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen([*command, "--vllm", program("vllm", STAND_IN)], **pipes) as process:
        line, children = process.stdout.readline(), process.children()
        process.terminate()
        log = process.stderr.read()
    assert line == f"--model vllm:org/m --base-url http://127.0.0.1:{port}/v1\n"
    assert "usage reports off: 1" in log and log.count("GET /health") == 2
    assert [child.is_running() for child in children] == [False]


def test_failures_to_start(cli, program, port, server):
    def error(source, *options):
        return cli("serve", "m", "--vllm", program("vllm", source), "--port", port, *options)[2]

    assert "ended with status 3" in error("raise SystemExit(3)")
    assert "not ready after" in error("import time; time.sleep(60)", "--timeout", 0.1)
    assert "is taken" in error("", "--port", server.server_port)


def test_the_settings(plan):
    command = plan("org/m", "--", "--max-model-len", "4096")
    assert {"--enable-prefix-caching", "--enable-prompt-tokens-details"} <= set(command)
    assert (after(command, "--host"), after(command, "--max-model-len")) == ("127.0.0.1", "4096")
    assert "--enable-lora" not in command


def test_an_adapters_name_changes_with_its_weights(plan, adapter):
    first, second = (plan("m", "--adapter", adapter(LANGUAGE, value=v)) for v in (0.0, 1.0))
    assert after(first, "--max-lora-rank") == "32"
    assert after(first, "--lora-modules") != after(second, "--lora-modules")


@pytest.mark.parametrize(
    ("weights", "config", "reason"),
    [
        ([LANGUAGE, VISION], {}, "vision or connector weights"),
        ([LANGUAGE, "base_model.model.model.connector.proj.weight"], {}, "not a LoRA weight"),
        ([LANGUAGE], {"rank_pattern": {"q_proj": 4}}, "differ in rank"),
        ([LANGUAGE], {"r": 1024}, "rank is above"),
    ],
)
def test_no_adapter_is_served_in_part(plan, adapter, program, weights, config, reason):
    program("python", "raise SystemExit(1)")  # this vLLM has no LoRA for towers
    error = plan("m", "--adapter", adapter(*weights, **config))
    assert reason in error and "align merge" in error


def test_vision_weights_are_served_where_vllm_can(plan, adapter, program):
    program("python", "")
    assert "--enable-tower-connector-lora" in plan("m", "--adapter", adapter(LANGUAGE, VISION))


def test_a_recipe_that_needs_the_embedded_model_is_refused(plan, adapter):
    folder = adapter(LANGUAGE)
    write_recipe(folder, {"needs_embedded": "it adds a module"})
    assert "it adds a module" in plan("m", "--adapter", folder)
    (folder / "adapter_config.json").unlink()
    assert "it adds a module" in plan(folder)


def test_images_are_processed_as_in_training(plan, adapter):
    write_recipe(folder := adapter(LANGUAGE), {"processor_options": {"size": 512}})
    assert after(plan("m", "--adapter", folder), "--mm-processor-kwargs") == '{"size": 512}'


def test_what_is_no_adapter(plan, adapter, tmp_path):
    assert "no readable LoRA adapter" in plan("m", "--adapter", tmp_path)
    assert "is an adapter" in plan(adapter(LANGUAGE))
