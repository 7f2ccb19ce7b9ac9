"""Readings kept on disk."""

import json
import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tablereason.cache import cache_root, open_cache

_log = logging.getLogger(__name__)


def stored(key: str, read: Callable[[], Any]) -> Any:
    """What `read` returns, which must fit JSON, from the cache if this reader has made it."""
    key = f"{_reader_version()} {key}"
    with _optional():
        if (text := open_cache("readings").get(key)) is not None:
            return json.loads(text)
    value = read()
    with _optional():
        open_cache("readings").set(key, json.dumps(value))
    return value


@contextmanager
def _optional() -> Iterator[None]:
    """A full disk or a read-only home makes reading slower, not impossible."""
    try:
        yield
    except (OSError, sqlite3.Error):
        _warn_once(cache_root())


@cache
def _warn_once(folder: Path) -> None:
    _log.warning("Cannot keep readings in %s. Set TABLEREASON_CACHE_DIR to another folder.", folder)


@cache
def _reader_version() -> str:
    """Derived from the code itself, so that nobody has to remember to raise it."""
    digest = sha256(f"{version('pymupdf')} {version('rapidocr')}".encode())
    package = Path(__file__).parents[1]
    for path in sorted([*package.glob("reading/**/*.py"), *package.glob("tables/*.py")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
