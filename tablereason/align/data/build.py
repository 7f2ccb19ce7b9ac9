"""`align data`: a folder of tables to a folder of pictures and samples."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any

from joblib import Parallel, delayed
from PIL import ImageFont
from tqdm import tqdm

from tablereason.align.data.catalogue import Catalogue
from tablereason.align.data.maker import Maker
from tablereason.align.folders import new_folder
from tablereason.align.sharegpt import TRAIN, VALIDATION, Writer
from tablereason.errors import InputError
from tablereason.reading.fonts import BUILT_IN


@dataclass
class Summary:
    tables: Counter[str] = field(default_factory=Counter)
    """By split."""
    samples: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By split and kind."""
    skipped: int = 0


def build_data(
    tables: str | PathLike[str],
    out: str | PathLike[str],
    *,
    seed: int = 0,
    validation_share: float = 0.05,
    fonts: Sequence[str | PathLike[str]] = (),
    limit: int | None = None,
    workers: int | None = None,
    encoding: str | None = None,
) -> Summary:
    """`limit` takes a seeded choice of the files or images; `fonts` join the built-in ones."""
    folder, summary = Path(tables).absolute(), Summary()
    faces = [*BUILT_IN, *map(_checked_font, fonts)]
    split_of = _Splitter(validation_share, seed)
    with new_folder(Path(out)) as draft, closing(Catalogue(folder)) as catalogue:
        if missing := next(catalogue.missing_files(), None):
            raise InputError(
                f"A question is about {missing}, which is no table file in {tables}. "
                "Give its path from that folder."
            )
        jobs = _jobs(catalogue, Maker(folder, draft, seed, faces, encoding), limit)
        results = Parallel(workers or -1, return_as="generator")(jobs)
        with closing(Writer(draft)) as writer:
            for made in tqdm(chain.from_iterable(results), unit=" tables", disable=None):
                if isinstance(made, InputError):
                    summary.skipped += 1
                    tqdm.write(f"Skipped: {made}", sys.stderr)
                    continue
                split = split_of(made.digest)
                summary.tables[split] += 1
                for kind, record in made.samples:
                    writer.add(split, kind, record)
        if not writer.counts:
            raise InputError(
                f"{tables} holds no usable table. Give an MMTab folder, or one of CSV, XLSX, "
                "HTML or Markdown files."
            )
    summary.samples = writer.counts
    return summary


def _jobs(catalogue: Catalogue, maker: Maker, limit: int | None) -> Iterator[Any]:
    total = catalogue.count()
    chosen = set(Random(maker.seed).sample(range(total), min(limit, total))) if limit else None
    jobs = chain(
        (delayed(maker.from_mmtab)(*entry) for entry in catalogue.mmtab_entries()),
        (delayed(maker.from_file)(*entry) for entry in catalogue.table_files()),
    )
    return (job for index, job in enumerate(jobs) if chosen is None or index in chosen)


class _Splitter:
    """Splits by content, so that copies of a table never end up on both sides."""

    def __init__(self, share: float, seed: int) -> None:
        self._share, self._seed = share, seed
        # However few the tables are, each side gets one.
        self._empty = [TRAIN, VALIDATION] if share else [TRAIN]
        self._first: dict[str, str] = {}

    def __call__(self, digest: str) -> str:
        if self._empty and digest not in self._first:
            self._first[digest] = self._empty.pop(0)
        is_held_out = Random(f"{self._seed} {digest}").random() < self._share
        return self._first.get(digest, VALIDATION if is_held_out else TRAIN)


def _checked_font(font: str | PathLike[str]) -> str:
    path = Path(font).absolute()
    try:
        with path.open("rb") as file:
            ImageFont.truetype(file)
    except OSError as error:
        raise InputError(f"Cannot use the font {font} ({error}). Give a TTF or OTF file.") from None
    return str(path)
