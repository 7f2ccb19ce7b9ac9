"""The work on one file or MMTab image, which runs in a worker process."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from tablereason.align.data.example import Example
from tablereason.align.data.files import examples_of, in_parts
from tablereason.align.data.mmtab import read_entry
from tablereason.align.data.samples import samples
from tablereason.align.data.styles import random_style
from tablereason.errors import InputError, LimitError
from tablereason.evaluation.records import Record
from tablereason.reading import open_document, read_tables
from tablereason.reading.drawing import lay_out


class Made(NamedTuple):
    digest: str
    """Of the table's text."""
    samples: list[tuple[str, dict[str, Any]]]


@dataclass
class Maker:
    """Faults are returned, not raised: one bad file must not end the run."""

    folder: Path
    out: Path
    seed: int
    fonts: Sequence[str]
    encoding: str | None

    def from_mmtab(
        self, name: str, picture: Path | None, records: list[Record]
    ) -> list[Made | InputError]:
        try:
            return [self._make(read_entry(name, picture, records))]
        except InputError as error:
            return [error]

    def from_file(
        self, name: str, picture: Path | None, records: list[Record]
    ) -> list[Made | InputError]:
        try:
            tables = read_tables(self.folder / name, cache=False, encoding=self.encoding)
            examples = examples_of(tables, name, picture, records, self._random(name))
        except InputError as error:
            return [error]
        return [self._make(example) for example in examples]

    def _random(self, name: str) -> Random:
        """A table's own, so that neither other tables nor the number of workers affect it."""
        return Random(f"{self.seed} {name}")

    def _make(self, example: Example) -> Made | InputError:
        try:
            made = [sample for part in in_parts(example) for sample in self._samples(part)]
        except InputError as error:
            return error
        content = example.table.to_rows() if example.table else example.name
        return Made(sha256(json.dumps(content).encode()).hexdigest(), made)

    def _samples(self, example: Example) -> list[tuple[str, dict[str, Any]]]:
        random = self._random(example.name)
        stem = sha256(example.name.encode()).hexdigest()[:16]
        image, table_file = self._save_picture(example, stem, random), ""
        if example.table:
            table_file = f"tables/{stem}.json"
            table = replace(example.table, file=example.name)
            self._path(table_file).write_text(json.dumps(table.to_dict()))
        return [
            (kind, {**record, "table": table_file})
            for kind, record in samples(example, image, random)
        ]

    def _save_picture(self, example: Example, stem: str, random: Random) -> str:
        if example.picture:
            open_document(example.picture).image()  # a damaged one fails here, not in training
            name = f"images/{stem}{example.picture.suffix.lower()}"
            shutil.copyfile(example.picture, self._path(name))
            return name
        assert example.table
        drawing = lay_out([example.table], random_style(example.table, self.fonts, random))
        if not drawing.is_whole:
            raise LimitError(f"{example.name} is too large for one picture. Split it.")
        name = f"images/{stem}.png"
        drawing.image().save(self._path(name), compress_level=1)
        return name

    def _path(self, name: str) -> Path:
        path = self.out / name
        path.parent.mkdir(exist_ok=True)
        return path
