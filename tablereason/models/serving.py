"""Starts a vLLM server with the settings that we rely on."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from tablereason.errors import MissingExtraError, SetupError
from tablereason.models.local.trained import ADAPTER_FILE
from tablereason.models.serving_adapter import Adapter, fingerprint, needs_merging, servable_recipe

HOST = "127.0.0.1"
ENVIRONMENT = {"VLLM_NO_USAGE_STATS": "1", "DO_NOT_TRACK": "1", "VLLM_HOST_IP": HOST}

_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)  # the only limits that vLLM takes
_STOP_SECONDS = 30
_POLL_SECONDS = 0.25
# Runs in vLLM's own environment. For a model that lacks this, vLLM only logs that it skips them.
_TOWER_PROBE = """
import sys
from vllm.config import ModelConfig
config = ModelConfig(model=sys.argv[1], trust_remote_code="--trust-remote-code" in sys.argv)
model, _ = config.registry.resolve_model_cls(config.architectures, config)
sys.exit(getattr(model, "supports_tower_connector_lora", False) is not True)
"""


@dataclass
class Server:
    command: list[str]
    name: str
    """What requests call the model. It changes with the weights, since replies are cached by it."""
    port: int

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/v1"

    @contextmanager
    def running(self, timeout: float) -> Iterator[subprocess.Popen[bytes]]:
        """Enters once the server is ready, and stops it on leaving. Its log goes to stderr."""
        try:
            socket.create_server((HOST, self.port)).close()
        except OSError:
            raise SetupError(f"Port {self.port} is taken. Choose another with --port.") from None
        process = subprocess.Popen(self.command, env=os.environ | ENVIRONMENT, stdout=2)
        try:
            deadline = time.monotonic() + timeout
            while not self._is_ready():
                if process.poll() is not None:
                    raise ended(process.returncode)
                if time.monotonic() > deadline:
                    raise SetupError(f"vLLM was not ready after {timeout:g} s. Raise --timeout.")
                time.sleep(_POLL_SECONDS)
            yield process
        finally:
            process.terminate()
            try:
                process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()

    def _is_ready(self) -> bool:
        try:
            with closing(HTTPConnection(HOST, self.port, timeout=5)) as connection:
                connection.request("GET", "/health")
                return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False


def ended(status: int) -> SetupError:
    return SetupError(f"vLLM ended with status {status}. Its log above says why.")


def plan_server(
    model: str,
    adapter: Path | None = None,
    port: int = 8000,
    extra: Sequence[str] = (),
    vllm: Path | None = None,
) -> Server:
    model = model.removeprefix("vllm:")
    folder, name = Path(model), model
    recipe = servable_recipe(folder) | (servable_recipe(adapter) if adapter else {})
    if (folder / ADAPTER_FILE).is_file():
        raise SetupError(f"{model} is an adapter. Name its base model, and add --adapter {model}.")
    if folder.is_dir():
        name = f"{folder.resolve().name}@{fingerprint(folder)}"
    lora = Adapter.read(adapter) if adapter else None
    program = _find_program(vllm)
    command = [program, "serve", model, "--served-model-name", name]
    command += ["--host", HOST, "--port", str(port)]
    command += ["--enable-prefix-caching", "--enable-prompt-tokens-details"]
    if options := recipe.get("processor_options"):  # images must be cut up as in training
        command += ["--mm-processor-kwargs", json.dumps(options)]
    if lora:
        name += f"+{lora.name}"
        rank = next((rank for rank in _RANKS if rank >= lora.rank), None)
        if not rank:
            raise needs_merging(lora.folder, f"its rank is above {_RANKS[-1]}")
        command += ["--enable-lora", "--max-lora-rank", str(rank)]
        command += ["--lora-modules", json.dumps({"name": name, "path": str(lora.folder)})]
        if lora.has_vision_weights:
            if not _serves_towers(program, model, extra):
                reason = "it has vision or connector weights, which this vLLM skips for this model"
                raise needs_merging(lora.folder, reason)
            command.append("--enable-tower-connector-lora")
    return Server([*command, *extra], name, port)


def _find_program(given: Path | None) -> str:
    folders = os.pathsep.join([str(Path(sys.executable).parent), os.getenv("PATH", "")])
    if program := shutil.which(given or "vllm", path=folders):
        return str(program)
    if given:
        raise SetupError(f"{given} is not a program. Give the path of vllm.")
    raise MissingExtraError.of("Serving a model", "vllm")


def _serves_towers(program: str, model: str, extra: Sequence[str]) -> bool:
    python = Path(program).resolve().with_name("python")
    if not python.exists():
        return False
    probe = [str(python), "-c", _TOWER_PROBE, model, *extra]
    return subprocess.run(probe, env=os.environ | ENVIRONMENT, capture_output=True).returncode == 0
