import os

import pytest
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
