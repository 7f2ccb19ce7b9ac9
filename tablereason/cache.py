"""Size-capped stores on disk, for readings and replies."""

import os
from functools import cache
from pathlib import Path

import diskcache
import platformdirs

SIZE_LIMIT_BYTES = 2**30


def cache_root() -> Path:
    return Path(os.getenv("TABLEREASON_CACHE_DIR") or platformdirs.user_cache_dir("tablereason"))


def open_cache(name: str) -> diskcache.Cache:
    """The store of that name. Keep strings and bytes in it, so that nothing is unpickled."""
    return _open(cache_root() / name)


@cache
def _open(folder: Path) -> diskcache.Cache:
    # It holds the content of the user's documents, so other accounts must not read it.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # By default SQLite would come to hold 100 MB of each store in memory during a long run.
    return diskcache.Cache(
        folder, size_limit=SIZE_LIMIT_BYTES, sqlite_mmap_size=0, sqlite_cache_size=256
    )
