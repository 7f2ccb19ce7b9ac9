import shlex
import sys

import pytest

from tablereason.errors import MissingExtraError


@pytest.mark.parametrize(
    ("has_pip", "start"),
    [
        (True, [sys.executable, "-m", "pip", "install"]),
        (False, ["uv", "pip", "install", "--python", sys.executable]),
    ],
)
def test_the_install_command_needs_neither_a_clone_nor_our_name(monkeypatch, has_pip, start):
    monkeypatch.setattr("tablereason.errors.find_spec", lambda name: has_pip)
    command = shlex.split(str(MissingExtraError.of("Training", "train")).partition("Run: ")[2])
    assert command[: len(start)] == start
    packages = {requirement.partition(">=")[0] for requirement in command[len(start) :]}
    assert packages == {"accelerate", "peft", "llguidance", "torch", "transformers"}
