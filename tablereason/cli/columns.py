"""Plain aligned columns, which survive a pipe and a narrow terminal."""

import typer


def print_columns(rows: list[list[str]], text_columns: set[int]) -> None:
    """Text is set to the left, and the other columns to the right."""
    rows = [["".join(filter(str.isprintable, cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.ljust(widths[n]) if n in text_columns else cell.rjust(widths[n])
            for n, cell in enumerate(row)
        )
        typer.echo("  ".join(cells).rstrip())
