import os
import sys
from pathlib import Path

import pytest
import tenacity
from fake_server import FakeServer
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path_factory):
    """No test sees the developer's keys, tracing settings or cache."""
    for name in list(os.environ):
        if name.startswith(("TABLEREASON_", "OPENAI_", "ANTHROPIC_", "LANGSMITH_", "LANGCHAIN_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TABLEREASON_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def cases():
    return Path(__file__).parent / "cases"


@pytest.fixture
def small_model():
    """The smallest real vision-language model."""
    return "local:HuggingFaceTB/SmolVLM-256M-Instruct"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("tablereason.models.caller.BACKOFF", tenacity.wait_none())
    with FakeServer() as server:
        yield server


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command line in this process; gives the exit status, output and errors."""
    from tablereason.cli.main import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tablereason", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def table(cases):
    """Branch, Orders and Revenue of four branches."""
    return cases / "plain.png"


@pytest.fixture
def served(server):
    """Makes reasoners that talk to the loopback server."""
    from tablereason import TableReasoner

    def reasoner(strategy="direct", model="vllm:big", **settings):
        return TableReasoner(model, strategy, base_url=server.url, **settings)

    return reasoner
