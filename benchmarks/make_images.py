"""Makes pictures of tables that the image reader was not tuned on, with their ground truth.

    python benchmarks/make_images.py DATA --out DIR

Writes DIR/development/truth.jsonl and DIR/final/truth.jsonl, which share no font, no table and no
document. Study the failures of the first part only.

rendered  the tables of DATA/grids, laid out afresh by Chromium in a random look and font
degraded  every second of those, skewed, shrunk, blurred, grainy, at JPEG quality 40
real      tables cropped from DATA/docs. Their truth is machine-made: the PDF reader's grid, where
          PyMuPDF finds the same text in every row.

Needs chromium, and the fonts in Debian's packages fonts-{adf-gillius,b612,cabin,clear-sans,cmu,
comic-neue,dosis,ebgaramond,inconsolata,jetbrains-mono,karla,linuxlibertine,manrope,paratype,
quicksand,roboto-slab,sil-gentium,vollkorn}.
"""

import argparse
import io
import json
import re
import shutil
import subprocess
from html import escape
from pathlib import Path
from random import Random

import numpy as np
import pymupdf
from PIL import Image, ImageFilter
from playwright.sync_api import sync_playwright

from tablereason.reading import open_document
from tablereason.tables.table import Cell, Table

FONTS = {
    "development": "Clear Sans, Clear Sans Light, Cabin, PT Sans Narrow, PT Serif, EB Garamond, "
    "JetBrains Mono, Roboto Slab, Comic Neue, Manrope, Linux Biolinum O, CMU Concrete, PT Mono",
    "final": "PT Sans, Karla, Linux Libertine O, Vollkorn, Inconsolata, Quicksand, CMU Bright, "
    "Dosis, B612, Gentium, Gillius ADF, PT Serif Caption, Linux Libertine Mono O",
}
FRAME = "table {border-block: 2px solid} thead {border-bottom: 1px solid}"
STRIPES = "tbody tr:nth-child(%s) {background: %s}"
BOXED_LOOKS = {
    "grid": "td, th {border: 1px solid #222}",
    "excel": "td, th {border: 1px solid #d4d4d4; padding: 1px 4px; vertical-align: bottom}",
    "wiki": "td, th {border: 1px solid #a2a9b1; background: #f8f9fa} th {background: #eaecf0}",
    "github": "td, th {border: 1px solid #d0d7de}" + STRIPES % ("even", "#f6f8fa"),
    "double": "table {border-collapse: separate; border: 1px outset} td, th {border: 1px inset}",
    "dotted": "td, th {border: 1px dotted #555}",
    "office": "td, th {border: 1px solid white; background: #e9ebf5}"
    "tr:nth-child(odd) td {background: #cfd5ea} th {background: #4472c4; color: white}",
}
OPEN_LOOKS = {
    "rules": "td, th {border-bottom: 1px solid #ddd} thead {border-bottom: 2px solid #999}",
    "zebra": STRIPES % ("odd", "#f2f2f2"),
    "dark-header": "td {border-bottom: 1px solid #ccc} th {background: #234; color: white}",
    "night": "body {background: #0d1117; color: #ddd} td, th {border-bottom: 1px solid #3d444d}",
    "booktabs": FRAME + "th.group {border-bottom: 1px solid}",
    "columns": FRAME + "td + td, th + th {border-left: 1px solid}",
    "markdown": "thead {border-bottom: 1px solid}",
    "financial": STRIPES % ("odd", "#cceeff") + ".sign {float: left; margin-right: 1.5em}"
    "th:not(:empty) {border-bottom: 1px solid} td.number {text-align: right}",
}
NUMBER = re.compile(r"[^a-zA-Z]*\d[^a-zA-Z]*|[-–—]")
MOST_ROWS = 20
MOST_FROM_A_DOCUMENT = 28


def contents(data):
    """Each table's name and its first rows."""
    for truth in map(json.loads, (data / "grids/truth.jsonl").read_text().splitlines()):
        if truth["kind"] in ("rendered", "pdf") and truth["n_rows"] > 2:
            cells = [Cell(**cell) for cell in truth["cells"]]
            n_rows = unspanned_row(cells, min(truth["n_rows"], MOST_ROWS))
            cells = [cell for cell in cells if cell.row <= n_rows]
            grouped = {cell.row for cell in cells if 1 < cell.col_span < truth["n_cols"]}
            header_rows = unspanned_row(cells, min({1, 2, 3, 4} - grouped, default=1))
            yield truth["id"], Table(cells, n_rows, truth["n_cols"], header_rows)


def unspanned_row(cells, row):
    """The first row from this one on that no cell reaches beyond."""
    last = max(cell.row + cell.row_span - 1 for cell in cells if cell.row <= row)
    return row if last == row else unspanned_row(cells, last)


def with_empty_column(table, col):
    if any(cell.col < col < cell.col + cell.col_span for cell in table.cells):
        return table
    for cell in table.cells:
        cell.col += cell.col >= col
    cells = table.cells + [Cell(row + 1, col, "") for row in range(table.n_rows)]
    cells.sort(key=lambda cell: (cell.row, cell.col))
    return Table(cells, table.n_rows, table.n_cols + 1, table.header_rows)


def markup(cell, table, look):
    tag, text = "th" if cell.row <= table.header_rows else "td", escape(cell.text)
    kind = "number" if NUMBER.fullmatch(cell.text) and cell.col > 1 else ""
    if cell.col_span > 1:
        kind = "group" if cell.col > 1 else "section"
    if look == "financial" and tag == "td" and kind == "number" and text.startswith("$"):
        cell.text = f"$ {cell.text[1:].strip()}"
        text = f"<span class=sign>$</span>{text[1:]}"
    return f"<{tag} class='{kind}' rowspan={cell.row_span} colspan={cell.col_span}>{text}</{tag}>"


def web_page(table, look, font, random):
    pick = random.choice
    rows = [
        "<tr>" + "".join(markup(cell, table, look) for cell in table.cells if cell.row == row + 1)
        for row in range(table.n_rows)
    ]
    align = pick(["left"] * 6 + ["center"] * 3 + ["justify"])
    return f"""<!doctype html><style>
    body {{margin: 0; font: {pick([13, 14, 15, 16, 18])}px/{pick([1.15, 1.25, 1.4, 1.5])} "{font}"}}
    main {{display: inline-block; padding: {pick([4, 12, 30])}px}}
    table {{border-collapse: collapse; max-width: {pick([7, 10, 14, 20]) * (table.n_cols + 2)}em}}
    td, th {{padding: {pick([0.2, 0.3, 0.45, 0.7])}em {pick([0.5, 0.7, 1, 1.4])}em;
        text-align: {align}; vertical-align: {pick(["middle", "middle", "top"])}}}
    th {{font-weight: {pick([700, 700, 400])}; text-align: {pick([align, "center"])}}}
    td:empty {{min-width: 2em; height: 1lh}} .group {{text-align: center}}
    .number {{text-align: {pick([align, "right"])}; white-space: nowrap}}
    .section {{font-weight: {pick([700, 400])}}}
    {(BOXED_LOOKS | OPEN_LOOKS)[look]}</style><main><table>
    <thead>{"".join(rows[: table.header_rows])}<tbody>{"".join(rows[table.header_rows :])}"""


def rendered(tables, fonts, browser, random):
    pages = [
        browser.new_page(viewport={"width": 1500, "height": 900}, device_scale_factor=scale)
        for scale in (1, 1.25, 1.5, 2)
    ]
    for name, table in tables:
        look, font = random.choice([*BOXED_LOOKS, *OPEN_LOOKS]), random.choice(fonts)
        if look in BOXED_LOOKS and random.random() < 0.12:
            table = with_empty_column(table, random.choice([1, 2, table.n_cols + 1]))
        page = random.choice(pages)
        page.set_content(web_page(table, look, font, random))
        image = Image.open(io.BytesIO(page.locator("main").screenshot())).convert("RGB")
        yield name, table, image, f"{look}, {font}"


def degraded(image, random):
    angle, scale = random.uniform(-3, 3), random.uniform(0.7, 0.9)
    image = image.rotate(angle, Image.BICUBIC, expand=True, fillcolor=image.getpixel((0, 0)))
    image = image.resize([round(side * scale) for side in image.size], Image.LANCZOS)
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(random.uniform(0.4, 0.7))))
    grain = np.random.default_rng(random.getrandbits(32)).normal(0, 5, (*pixels.shape[:2], 1))
    return Image.fromarray((0.95 * pixels + grain).clip(0, 255).astype(np.uint8))


def cropped(path, random):
    document, pdf, count = open_document(path, cache=False), pymupdf.open(path), 0
    for page in random.sample(list(pdf), len(pdf)):
        is_scan = len(page.get_text()) < 100
        tables = [] if is_scan else document.page_tables(page.number + 1).tables
        peers = page.find_tables(union=True, refine=True).tables if tables else []
        agreed = {squeezed(row) for peer in peers for row in peer.extract()}
        for number, table in enumerate(tables, 1):
            rows = ([c.text for c in table.cells if c.row == r + 1] for r in range(table.n_rows))
            if table.n_rows > 2 and all(squeezed(row) in agreed for row in rows):
                dpi, clip = random.choice([100, 125, 150]), pymupdf.Rect(table.bbox)
                image = page.get_pixmap(dpi=dpi, clip=clip + pymupdf.Rect(-3, -3, 3, 3)).pil_image()
                yield f"{path.stem}_{page.number + 1}_{number}", table, image, f"{dpi} dpi"
                if (count := count + 1) == MOST_FROM_A_DOCUMENT:
                    return


def squeezed(texts):
    return "".join("".join(filter(None, texts)).split())


def pictures(part, data, browser):
    index, random = list(FONTS).index(part), Random(part)
    tables, fonts = list(contents(data))[index::2], FONTS[part].split(", ")
    for number, (name, table, image, style) in enumerate(rendered(tables, fonts, browser, random)):
        yield "rendered", name, table, image, style
        if number % 2:
            yield "degraded", name, table, degraded(image, random), style
    for path in sorted((data / "docs").glob("*.pdf"))[1 - index :: 2]:
        for picture in cropped(path, random):
            yield "real", *picture


def save(part, out, kind, name, table, image, style):
    file = f"{part}/{kind}_{name}.{'jpg' if kind == 'degraded' else 'png'}"
    image.save(out / file, quality=40, compress_level=1)
    return {**table.to_dict(), "id": f"{kind}_{name}", "file": file, "kind": kind, "style": style}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()

    installed = subprocess.check_output(["fc-list", "-f", "%{family},"], text=True).split(",")
    if missing := set(", ".join(FONTS.values()).split(", ")) - set(installed):
        parser.error(f"install these fonts: {', '.join(sorted(missing))}")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        for part in FONTS:
            (args.out / part).mkdir(parents=True, exist_ok=True)
            with (args.out / part / "truth.jsonl").open("w") as truth:
                for picture in pictures(part, args.data, browser):
                    print(json.dumps(save(part, args.out, *picture)), file=truth, flush=True)


if __name__ == "__main__":
    main()
