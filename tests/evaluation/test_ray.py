"""Ray opens ports and looks for its cloud, so it runs where there is nothing but loopback."""

import json
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tablereason.errors import MissingExtraError
from tablereason.evaluation import run

ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]

SCRIPT = """
import json, sys
from fake_server import FakeServer
from tablereason.evaluation import run

with FakeServer() as server:
    model = {"model": "vllm:m", "base_url": server.url, "strategy": "direct", "cache": False}
    run(*sys.argv[1:], limit=2, **model)
    progress = run(*sys.argv[1:], ray_workers=2, concurrency=1, **model)
counts = {name: getattr(progress, name) for name in ("earlier", "done", "failed")}
print(json.dumps({"calls": len(server.requests), **counts}))
"""


def test_a_run_goes_on_through_ray(questions, out, rows):
    if not (find_spec("ray") and shutil.which("unshare")):
        pytest.skip("needs ray and unshare")
    if subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("needs a network namespace")
    file = questions(12)
    with file.open("a") as stream:
        stream.write('{"source": "gone.png", "question": "lost"}\n')
    ended = subprocess.run(
        [*ISOLATED, sys.executable, "-c", SCRIPT, file, out],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        timeout=300,
    )
    assert ended.returncode == 0, ended.stderr.decode()
    assert json.loads(ended.stdout) == {"calls": 12, "earlier": 2, "done": 13, "failed": 1}
    assert sorted(row["question"] for row in rows() if row["prediction"] == "x") == sorted(
        f"q{n}?" for n in range(12)
    )


def test_a_missing_ray_names_the_extra(questions, model, out, monkeypatch):
    monkeypatch.setattr("tablereason.evaluation.distributed.find_spec", lambda name: None)
    with pytest.raises(MissingExtraError, match="'ray' extra"):
        run(questions(1), out, ray_workers=1, **model)
