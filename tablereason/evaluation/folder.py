"""A run's folder: `run.json` with its settings, and `predictions.jsonl` with a line per item."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from tablereason.errors import InputError, SetupError
from tablereason.evaluation.records import Record

FORMAT_VERSION = 1


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.predictions = self.path / "predictions.jsonl"
        self._manifest = self.path / "run.json"

    def manifest(self) -> dict[str, Any]:
        try:
            manifest = json.loads(self._manifest.read_bytes())
        except (OSError, ValueError):
            raise InputError(
                f"{self.path} has no readable run.json. Give a folder that `tablereason run` made."
            ) from None
        if not isinstance(manifest, dict) or manifest.get("format_version") != FORMAT_VERSION:
            raise InputError(
                f"{self._manifest} is in another format. Use the version that made it."
            )
        return manifest

    def rows(self) -> Iterator[Record]:
        for row in read_lines(self.predictions):
            if not {"item", "prediction", "error"} <= row.keys():
                raise InputError(f"{self.predictions} has a line that no run wrote. Remove it.")
            yield row

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process ends, however that happens."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(self.path / ".lock")
            held = lock.acquire(blocking=False)
        except filelock.Timeout:
            raise SetupError(f"Another run is using {self.path}. Wait for it or stop it.") from None
        except OSError as error:
            raise SetupError(
                f"Cannot use {self.path}: {error.strerror}. Choose another folder."
            ) from None
        with held:
            yield

    def check(self, settings: dict[str, Any], prompts: dict[str, str], dataset: Path) -> None:
        """Refuses to add to answers that other settings, prompts or another folder's files gave."""
        has_answers = not all(row["error"] for row in self.rows())
        # A run.json without answers is read too, since it may be another program's.
        manifest = self.manifest() if has_answers or self._manifest.exists() else {}
        if not has_answers:
            return
        earlier = manifest["settings"]
        changes = [f"{n} was {earlier.get(n)}" for n in settings if settings[n] != earlier.get(n)]
        changes += self._changed_prompts(prompts)
        before = Path(manifest["dataset"])
        if before.exists() and not before.samefile(dataset):
            changes.append(f"the dataset was in {before}")  # if it is gone, it has been moved
        if changes:
            raise SetupError(
                f"{self.path} holds a run with other settings ({'; '.join(changes)}). "
                "Use the same ones to resume it, or another --out."
            )

    def _changed_prompts(self, prompts: dict[str, str]) -> list[str]:
        used: set[tuple[str, str]] = set()
        for row in self.rows():
            if not row["error"]:
                if "prompts" not in row["item"]:
                    return ["an earlier version made it, with its own prompts"]
                used.update(row["item"]["prompts"].items())
        return [f"the prompt {name} was different" for name, _ in sorted(used - prompts.items())]

    def begin(self, manifest: dict[str, Any], keep: Callable[[Record], bool]) -> None:
        """Drops a torn last line and the rows that are not to be kept."""
        replace_file(self.predictions, map(to_line, filter(keep, self.rows())))
        text = json.dumps({"format_version": FORMAT_VERSION, **manifest}, indent=2)
        replace_file(self._manifest, [f"{text}\n".encode()])


def to_line(record: Record) -> bytes:
    return f"{json.dumps(record)}\n".encode()


def read_lines(file: Path) -> Iterator[Record]:
    """The records of a file that is appended to, less one that a crash cut short."""
    if not file.exists():
        return
    with file.open("rb") as stream:
        for number, line in enumerate(stream, 1):
            try:
                yield dict(json.loads(line))
            except (ValueError, TypeError):
                if line.strip() and any(map(bytes.strip, stream)):
                    raise InputError(f"Line {number} of {file} is damaged. Remove it.") from None


@contextmanager
def appending(file: Path) -> Iterator[Callable[[Record], None]]:
    """Each record is handed to the system at once, so that killing the process loses none."""

    def append(record: Record) -> None:
        stream.write(to_line(record))
        stream.flush()

    with _writing(file), file.open("ab") as stream:
        yield append


def replace_file(file: Path, chunks: Iterable[bytes]) -> None:
    """A crash leaves the old content or the new."""
    draft = file.with_name(f".{file.name}.new")
    with _writing(file):
        with draft.open("wb") as stream:
            stream.writelines(chunks)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)


@contextmanager
def _writing(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(
            f"Cannot write {file}: {error.strerror}. Mend that and repeat the command."
        ) from None
