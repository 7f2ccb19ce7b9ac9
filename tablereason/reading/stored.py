"""Readings kept on disk."""

import json
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tablereason.cache import open_cache


def stored(key: str, read: Callable[[], Any]) -> Any:
    """What `read` returns, which must fit JSON, from the cache if this reader has made it."""
    store, key = open_cache("readings"), f"{_reader_version()} {key}"
    if (text := store.get(key)) is not None:
        return json.loads(text)
    value = read()
    store.set(key, json.dumps(value))
    return value


@cache
def _reader_version() -> str:
    """Derived from the code itself, so that nobody has to remember to raise it."""
    has_table_transformer = find_spec("transformers") is not None
    digest = sha256(f"{version('pymupdf')} {version('rapidocr')} {has_table_transformer}".encode())
    package = Path(__file__).parents[1]
    for path in sorted([*package.glob("reading/**/*.py"), *package.glob("tables/*.py")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
