"""The one data format: LlamaFactory's ShareGPT, in a file for each split and kind of sample."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from tablereason.errors import InputError

TRAIN, VALIDATION = "train", "validation"
INFO_FILE = "dataset_info.json"
IMAGE_TAG = "<image>"
_MEDIA_TAG_START = re.compile("<(?=(?:image|video|audio)>)")


class Turn(NamedTuple):
    request: str
    reply: str


def to_record(turns: Sequence[Turn], image: str, **fields: Any) -> dict[str, Any]:
    messages = [
        # Trainers count the tags, so a cell that spells one gets a zero-width space.
        {"from": speaker, "value": _MEDIA_TAG_START.sub("<\u200b", text)}
        for turn in turns
        for speaker, text in zip(("human", "gpt"), turn, strict=True)
    ]
    messages[0]["value"] = IMAGE_TAG + messages[0]["value"]
    return {"conversations": messages, "images": [image], **fields}


def turns_of(record: dict[str, Any]) -> list[Turn]:
    texts = [message["value"].replace(IMAGE_TAG, "").strip() for message in record["conversations"]]
    return [Turn(*pair) for pair in zip(texts[::2], texts[1::2], strict=True)]


class Writer:
    def __init__(self, folder: Path) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()
        self._folder = folder
        self._files: dict[tuple[str, str], IO[str]] = {}

    def add(self, split: str, kind: str, record: dict[str, Any]) -> None:
        if (split, kind) not in self._files:
            path = self._folder / _file_name(split, kind)
            path.parent.mkdir(exist_ok=True)
            self._files[split, kind] = path.open("w", encoding="utf-8", errors="replace")
        self._files[split, kind].write(json.dumps(record, ensure_ascii=False) + "\n")
        self.counts[split, kind] += 1

    def close(self) -> None:
        for file in self._files.values():
            file.close()
        info = {
            f"{kind}_{split}": {
                "file_name": _file_name(split, kind),
                "formatting": "sharegpt",
                "columns": {"messages": "conversations", "images": "images"},
            }
            for split, kind in sorted(self._files)
        }
        (self._folder / INFO_FILE).write_text(json.dumps(info, indent=2))


@dataclass(frozen=True, slots=True)
class Sample:
    """Where a record is. It is read on demand, so that a data set need not fit in memory."""

    folder: Path
    split: str
    kind: str
    offset: int

    def read(self) -> dict[str, Any]:
        path = self.folder / _file_name(self.split, self.kind)
        with path.open("rb") as file:
            file.seek(self.offset)
            try:
                record = json.loads(file.readline())
                is_complete = turns_of(record) and record["images"]
            except (ValueError, KeyError, TypeError):
                is_complete = False
        if not is_complete:
            raise InputError(f"{path} has a faulty sample at byte {self.offset}. Build it again.")
        return record


def list_samples(folder: Path, split: str, kinds: Sequence[str]) -> Iterator[Sample]:
    if not (folder / INFO_FILE).is_file():
        raise InputError(f"{folder} has no {INFO_FILE}. Make it with `tablereason align data`.")
    for kind in kinds:
        if (path := folder / _file_name(split, kind)).is_file():
            with path.open("rb") as file:
                offset = 0
                for line in file:
                    if line.strip():
                        yield Sample(folder, split, kind, offset)
                    offset += len(line)


def _file_name(split: str, kind: str) -> str:
    return f"{split}/{kind}.jsonl"
