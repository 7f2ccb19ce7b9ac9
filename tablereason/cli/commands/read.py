"""tablereason read"""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import StrEnum
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tablereason.cli import options
from tablereason.errors import InputError, SetupError

if TYPE_CHECKING:
    from tablereason.tables import Table

_MAX_BOXED_CELLS = 5000  # rich needs seconds for more
_CELLS_PER_PIECE = 1000
_OTHER_TABLE_FILES = ("xls", "xlsm", "xlsb", "ods", "tsv", "parquet")
_CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")  # a file must not drive the terminal


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    html = "html"
    latex = "latex"
    xlsx = "xlsx"


def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", show_default=False)],
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="Default: as the name of --out says, else table."),
    ] = None,
    pages: Annotated[str | None, typer.Option(help="Pages or sheets, such as 2-5,7.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write here, not to standard output.")] = None,
    ocr: options.Ocr = "rapidocr",
    password: options.Password = None,
    encoding: options.Encoding = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Default: one for each core.")] = None,
    no_cache: options.NoCache = False,
) -> None:
    """Print the tables of images, PDFs, spreadsheets and markup. Needs no language model."""
    from tablereason.reading import parse_pages
    from tablereason.reading.batch import read_files
    from tablereason.reading.document import Options

    format = format or _format_of(out)
    if format is Format.xlsx and out is None and sys.stdout.isatty():
        raise SetupError("A workbook cannot be shown in a terminal. Add --out tables.xlsx.")
    if out and any(out.resolve() == Path(file).resolve() for file in files):
        raise InputError(f"{out} is one of the files to read. Choose another --out.")
    chosen = None if pages is None else parse_pages(pages)
    results = read_files(files, chosen, Options(ocr, not no_cache, password, encoding), jobs)
    errors: list[InputError] = []

    def tables() -> Iterator["Table"]:
        for result in results:
            errors.extend(result.errors)
            for error in result.errors:
                typer.echo(f"error: {error}", err=True)
            if not result.tables and not result.errors:
                typer.echo(f"No table found in {result.file}.", err=True)
            yield from result.tables

    is_terminal = out is None and sys.stdout.isatty()
    _write(_encoded(tables(), format, is_terminal), out)
    if errors:
        raise typer.Exit(1)


def _format_of(out: Path | None) -> Format:
    suffix = out.suffix[1:].lower() if out else ""
    name = {"md": "markdown", "tex": "latex", "jsonl": "json", "htm": "html"}.get(suffix, suffix)
    if name in _OTHER_TABLE_FILES:
        raise SetupError(f"Cannot write .{name} files. Name --out with .xlsx or .csv.")
    return Format.__members__.get(name, Format.table)


def _write(chunks: Iterator[bytes], out: Path | None) -> None:
    if out is None:
        for chunk in chunks:
            typer.echo(chunk, nl=False)
    elif content := b"".join(chunks):  # a failed run leaves an existing file alone
        try:
            out.write_bytes(content)
        except OSError as error:
            raise InputError(f"Cannot write {out}: {error.strerror}. Check the path.") from error


def _encoded(tables: Iterable["Table"], format: Format, is_terminal: bool) -> Iterator[bytes]:
    if format is Format.xlsx:
        from tablereason.tables import write_xlsx

        if tables := list(tables):
            write_xlsx(tables, buffer := BytesIO())
            yield buffer.getvalue()
        return
    for index, table in enumerate(tables):
        if index and format is not Format.json:
            yield b"\n"
        for text in _json(table) if format is Format.json else _text(table, format, is_terminal):
            yield (_CONTROL.sub("�", text) if is_terminal else text).encode(errors="replace")


def _json(table: "Table") -> Iterator[str]:
    """One line, in pieces: a large sheet's records take three times its own memory."""
    dump = partial(json.dumps, ensure_ascii=False)
    yield dump(replace(table, cells=[]).to_dict()).removesuffix("]}")
    for start in range(0, len(table.cells), _CELLS_PER_PIECE):
        piece = replace(table, cells=table.cells[start : start + _CELLS_PER_PIECE])
        yield (", " if start else "") + dump(piece.to_dict()["cells"])[1:-1]
    yield "]}\n"


def _text(table: "Table", format: Format, is_terminal: bool) -> list[str]:
    text = (
        _boxed(table, is_terminal) if format is Format.table else getattr(table, f"to_{format}")()
    )
    return [text.removesuffix("\n"), "\n"]


def _boxed(table: "Table", is_terminal: bool) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable
    from rich.text import Text

    heading = f"{table.file}, page {table.page}: {table.n_rows} rows, {table.n_cols} columns"
    if len(table.cells) > _MAX_BOXED_CELLS:
        return f"{heading}\n{table.to_markdown()}"
    boxed = RichTable(show_header=False, box=box.SQUARE)
    for _ in range(table.n_cols):
        boxed.add_column(overflow="fold")
    for row, cells in enumerate(table.grid, 1):
        texts = (c.text if (c.row, c.col) == (row, col) else "" for col, c in enumerate(cells, 1))
        boxed.add_row(*map(Text, texts), end_section=row == table.header_rows)
    # Too narrow a console would squeeze columns to nothing.
    console = Console(color_system=None)
    console.width = max(console.width if is_terminal else 200, 10 * table.n_cols)
    with console.capture() as captured:
        console.print(boxed)
    return "\n".join(filter(None, (heading, table.title, captured.get())))
