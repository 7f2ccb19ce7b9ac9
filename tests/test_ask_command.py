import json
import subprocess
import sys
import tomllib
from pathlib import Path

import lxml.html
import numpy as np
import pytest
from fake_server import completion
from openpyxl import Workbook
from PIL import Image
from text_pdfs import text_pdf

import tablereason
from tablereason.answer import Answer, Evidence

ROOT = Path(__file__).parent.parent
MARKUP = "<script>alert(1)</script>[red]"


def pointing(cell, answer):
    reply = {"reasoning": "", "source": "table", "cells": [cell], "quotes": [], "query": ""}
    return completion(reply | {"answer": [answer]})


def marked(image):
    """The box around the highlighter's edges."""
    rows, cols = np.nonzero((np.asarray(image.convert("RGB")) == (214, 69, 0)).all(axis=2))
    return cols.min(), rows.min(), cols.max(), rows.max()


@pytest.fixture
def ask(cli, server):
    return lambda *rest: cli("ask", *rest, "--model", "vllm:big", "--base-url", server.url)


def test_stages_go_to_standard_error_and_json_to_standard_output(ask, server, table, tmp_path):
    server.script = [pointing("r3c2", "878")]
    status, out, err = ask(
        table, "Northgate's orders?", "--json", "--highlight", tmp_path / "h.png"
    )
    answer = json.loads(out)
    assert (status, answer["answer"], answer["support"]) == (0, ["878"], "cells")
    assert [line.split()[0] for line in err.splitlines()] == ["read", "propose", "check"]
    box = marked(Image.open(tmp_path / "h.png"))
    assert box == pytest.approx(answer["evidence"][0]["bbox"], abs=1)


def test_markup_in_a_cell_stays_text(ask, server, tmp_path):
    (tmp_path / "t.csv").write_text(f"Name,Score\n{MARKUP},4\nAnn,5\n")
    server.script = [pointing("r2c1", MARKUP)]
    status, out, _ = ask(tmp_path / "t.csv", f"Who {MARKUP}?", "--report", tmp_path / "r.html")
    assert status == 0 and out.startswith(MARKUP) and "r2c1" in out
    page = lxml.html.parse(tmp_path / "r.html")
    assert not page.xpath("//script") and page.xpath("//p[@class='answer']/text()") == [MARKUP]
    assert all(source.startswith("data:") for source in page.xpath("//@src"))


@pytest.mark.parametrize("output", ["t.png", "missing/h.png", "h.txt"])
def test_a_bad_output_is_refused_before_any_call(ask, server, table, tmp_path, output):
    (source := tmp_path / "t.png").write_bytes(table.read_bytes())
    status, _, err = ask(source, "Who?", "--highlight", tmp_path / output)
    assert (status, err.count("\n"), server.requests) == (1, 1, [])
    assert source.read_bytes() == table.read_bytes()


def test_highlights_line_up_in_a_pdf():
    evidence = [Evidence(page=2, text="x", bbox=(59.5, 84.2, 297.5, 421))]
    image = tablereason.highlight(text_pdf(["a", "b"]), Answer(answer=["x"], evidence=evidence))
    shares = np.array(marked(image)) / (image.size * 2)
    assert shares == pytest.approx([0.1, 0.1, 0.5, 0.5], abs=0.01)


@pytest.mark.parametrize("row", [3, 4_000])
def test_a_sheets_cell_is_highlighted_wherever_it_is(row):
    sheet = "name,n\n" + "".join(f"a,{n}\n" for n in range(2, 5_000))
    answer = Answer(answer=["x"], evidence=[Evidence(page=1, row=row, col=2, text=str(row))])
    _, top, _, bottom = marked(tablereason.highlight(sheet.encode(), answer))
    assert 10 < bottom - top < 60


def test_the_mark_is_in_the_cited_one_of_two_like_tables(ask, server, tmp_path):
    table = "Role,People\nClerk,4\nDriver,9\n"
    (tmp_path / "t.csv").write_text(f"Leeds\n{table}\nYork\n{table}")
    for cell, is_below in (("t1r2c2", False), ("t2r2c2", True)):
        server.script = [pointing(cell, "4")]
        ask(tmp_path / "t.csv", f"Clerks in {cell}?", "--highlight", tmp_path / "h.png")
        image = Image.open(tmp_path / "h.png")
        assert (marked(image)[1] > image.height / 2) == is_below


def test_sheets_with_the_same_cells_are_told_apart_by_their_names(tmp_path):
    book = Workbook()
    for name in ("Jan", "Feb"):
        book.create_sheet(name).append(["Tea", 10])
    book.save(tmp_path / "b.xlsx")
    answers = (Answer(answer=["10"], pages=[page]) for page in (2, 3))
    january, february = (tablereason.highlight(tmp_path / "b.xlsx", answer) for answer in answers)
    assert january.tobytes() != february.tobytes()


def test_evidence_names_its_sheet_and_a_hidden_one_is_not_sent(ask, server, tmp_path):
    book = Workbook()
    book.active.sheet_state = "hidden"
    for sheet, row in ((book.active, ["Boss", 9999]), (book.create_sheet("Feb"), ["Tea", 10])):
        sheet.append(["Item", "Cost"])
        sheet.append(row)
    book.save(tmp_path / "b.xlsx")
    server.script = [pointing("r2c2", "10")]
    _, out, _ = ask(tmp_path / "b.xlsx", "Cost of tea?", "--report", tmp_path / "r.html")
    assert [line.split()[0] for line in out.splitlines()[-2:]] == ["Sheet", "Feb"]
    assert lxml.html.parse(tmp_path / "r.html").xpath("//figcaption/text()") == ["Feb"]
    assert "9999" not in json.dumps(server.requests)


def test_help_imports_nothing_heavy():
    code = "import sys, tablereason.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"langchain_core", "pydantic", "numpy", "PIL", "torch"} & set(loaded)


def test_every_package_is_shipped():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {file.parent.relative_to(ROOT) for file in (ROOT / "tablereason").rglob("*.py")}
    assert set(listed) == {".".join(f.parts) for f in folders} | {"tablereason.prompts"}
