"""A folder's files and JSON records, indexed on disk so that memory stays flat."""

import json
import os
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path, PurePosixPath

from tablereason.errors import InputError
from tablereason.evaluation.records import UNREADABLE, Record, read_records

_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".xlsx", ".xlsm", ".html", ".htm", ".md", ".markdown", ".tex"),
    *(".xls", ".xlsb", ".ods"),  # the reader refuses these, which tells the user to convert them
}
_PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".bmp"}
_HIDDEN = (".", "~$", "__MACOSX")  # "~$" starts Excel's lock files
_SCHEMA = """
    CREATE TABLE tables (name TEXT PRIMARY KEY);
    CREATE TABLE pictures (key TEXT, name TEXT);
    CREATE TABLE mmtab (key TEXT, record TEXT);
    CREATE TABLE questions (key TEXT, record TEXT);
    CREATE INDEX by_picture ON pictures (key);
    CREATE INDEX by_image ON mmtab (key);
    CREATE INDEX by_file ON questions (key);
"""


class Catalogue:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder. Give the folder that holds the tables.")
        self._folder = folder
        # An empty name makes a temporary file. joblib asks for work from a thread of its own.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)
        for path in _files(folder):
            try:
                self._add(path)
            except UnicodeEncodeError:
                raise InputError(f"The name {path.name!a} is not UTF-8. Rename it.") from None

    def close(self) -> None:
        self._database.close()

    def count(self) -> int:
        query = "SELECT (SELECT count(DISTINCT key) FROM mmtab) + (SELECT count(*) FROM tables)"
        return self._database.execute(query).fetchone()[0]

    def mmtab_entries(self) -> Iterator[tuple[str, Path | None, list[Record]]]:
        """Each image's id, its picture and its records."""
        rows = self._database.execute("SELECT key, record FROM mmtab ORDER BY key, rowid")
        for key, group in groupby(rows, key=lambda row: row[0]):
            picture = self._picture(f"/{key}") or self._picture(PurePosixPath(key).name)
            yield key, picture, [json.loads(record) for _, record in group]

    def table_files(self) -> Iterator[tuple[str, Path | None, list[Record]]]:
        """Each file's name, the picture of the same name and the questions about it."""
        for (name,) in self._database.execute("SELECT name FROM tables ORDER BY name"):
            rows = self._database.execute("SELECT record FROM questions WHERE key = ?", [name])
            picture = self._picture(f"/{_without_suffix(name)}")
            yield name, picture, [json.loads(record) for (record,) in rows]

    def missing_files(self) -> Iterator[str]:
        """The names that questions give and that no table file has."""
        query = "SELECT DISTINCT key FROM questions WHERE key NOT IN (SELECT name FROM tables)"
        return (name for (name,) in self._database.execute(query))

    def _picture(self, key: str) -> Path | None:
        names = self._database.execute("SELECT name FROM pictures WHERE key = ?", [key]).fetchall()
        is_certain = len({_without_suffix(name) for (name,) in names}) == 1
        return self._folder / names[0][0] if is_certain else None

    def _add(self, path: Path) -> None:
        name, suffix = path.relative_to(self._folder).as_posix(), path.suffix.lower()
        if suffix in _TABLE_SUFFIXES:
            self._database.execute("INSERT INTO tables VALUES (?)", [name])
        elif suffix in _PICTURE_SUFFIXES:  # known by its path, and by its bare name
            keys = [(f"/{_without_suffix(name)}", name), (path.stem, name)]
            self._database.executemany("INSERT INTO pictures VALUES (?, ?)", keys)
        elif suffix in (".json", ".jsonl") and path.parent == self._folder:
            for record in read_records(path):
                if UNREADABLE in record and suffix == ".jsonl":  # a .json may hold anything
                    raise InputError(record[UNREADABLE])
                self._add_record(record, path)

    def _add_record(self, record: Record, path: Path) -> None:
        if "image_id" in record:
            table, key = "mmtab", str(record["image_id"])
        elif "image" in record and "conversations" in record:
            table, key = "mmtab", _without_suffix(record["image"])
        elif "question" in record:
            source = record.get("source") or record.get("file")
            if not source or record.get("answer") is None:
                raise InputError(f"A question in {path} lacks its `source` or `answer`. Add it.")
            table, key = "questions", PurePosixPath(str(source)).as_posix()
        else:
            return
        self._database.execute(f"INSERT INTO {table} VALUES (?, ?)", [key, json.dumps(record)])


def _files(folder: Path) -> Iterator[Path]:
    seen = set()
    for root, folders, files in os.walk(folder, followlinks=True):
        seen.add(Path(root).resolve())  # a link can lead back up
        folders[:] = [name for name in _shown(folders) if Path(root, name).resolve() not in seen]
        yield from (Path(root, name) for name in _shown(files))


def _shown(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith(_HIDDEN))


def _without_suffix(name: str) -> str:
    return PurePosixPath(name).with_suffix("").as_posix()
