"""Seeded tables for the alignment benchmarks."""

from pathlib import Path
from random import Random

from tablereason.tables import Cell, Table
from tablereason.tables.layout import fill_grid

WORDS = {
    "Name": "Anna Ben Carla David Elena Farid Grace Hugo Iris Jonas Kate Leo Maya Noah Olga Paul",
    "City": "Oslo Lima Cairo Paris Tokyo Delhi Rome Perth Quito Dakar Seoul Miami Bern Riga",
    "Item": "Desk Lamp Chair Paper Cable Phone Table Glass Brush Clock Plate Knife Shelf Bag",
    "Colour": "Red Blue Green Black White Brown Pink Grey Gold Orange Purple Silver",
    "Month": "January March April May June July August October November December",
}
NUMBERS = ["Score", "Units", "Price", "Age", "Total", "Rank", "Sales", "Hours", "Cost", "Stock"]
MERGED_SHARE = 0.2


def random_table(random: Random, max_rows: int, max_cols: int, merges: bool) -> Table:
    n_rows, n_cols = random.randint(2, max_rows), random.randint(2, max_cols)
    cells = []
    for col, header in enumerate(random.sample([*WORDS, *NUMBERS], n_cols), 1):
        values = WORDS[header].split() if header in WORDS else list(map(str, range(10, 100)))
        texts = [header, *random.choices(values, k=n_rows - 1)]
        cells += [Cell(row, col, text) for row, text in enumerate(texts, 1)]
    if merges and n_rows > 2 and random.random() < MERGED_SHARE:
        cells[1].row_span = 2
    return fill_grid(cells, n_rows, n_cols)


def write_tables(folder: Path, count: int, max_rows: int, max_cols: int, seed: int) -> None:
    """As CSV, HTML, Markdown and XLSX in turn."""
    folder.mkdir(parents=True)
    random = Random(seed)
    writers = {"csv": Table.to_csv, "html": Table.to_html, "md": Table.to_markdown}
    for number in range(count):
        suffix = ("csv", "html", "md", "xlsx")[number % 4]
        table = random_table(random, max_rows, max_cols, merges=suffix in ("html", "xlsx"))
        path = folder / f"{number:06}.{suffix}"
        if suffix == "xlsx":
            table.to_xlsx(path)
        else:
            path.write_text(writers[suffix](table))
