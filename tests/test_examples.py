"""The examples, and the Python in the README and the manual, run as they stand."""

import json
import re
import runpy
import shutil
import sys
from pathlib import Path

import pymupdf
import pytest
from fake_server import completion, follow_schema

import tablereason

ROOT = Path(__file__).parent.parent
TABLE = ROOT / "examples/table.png"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SNIPPETS = {
    page.name: snippets
    for page in PAGES
    if (snippets := re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8")))
}


@pytest.fixture
def example(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name))
        return capsys.readouterr().out

    return run


@pytest.fixture
def hosted(server, monkeypatch):
    """Whatever is meant for OpenAI goes to the loopback server."""
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setattr("tablereason.models.names.VLLM_URL", server.url)
    return server


@pytest.mark.real_model
def test_app(example, small_model, monkeypatch):
    monkeypatch.setenv("TABLEREASON_MODEL", small_model)
    output = example("app.py", TABLE, "Which branch had the most orders in 2025?")
    assert output.startswith("Riverside (computed)") and "Orders / 2025: 2,655" in output
    assert Path("evidence.png").exists()


@pytest.mark.real_model
def test_pipeline(example, small_model, monkeypatch):
    monkeypatch.setenv("TABLEREASON_MODEL", small_model)
    output = example("pipeline.py", TABLE, "How many branches are there?", "Who is Ann?")
    assert output == "How many branches are there? 5\nWho is Ann? no cell confirms an answer\n"


def test_agent(example, hosted):
    arguments = json.dumps({"source": "table.png", "question": "What is in row 3, column 1?"})
    call = {
        "id": "1",
        "type": "function",
        "function": {"name": "ask_table", "arguments": arguments},
    }
    hosted.script = [completion(None, "tool_calls", tool_calls=[call])]
    hosted.respond = lambda request: completion(request["messages"][-1]["content"])
    assert '"answer":["Harbour"]' in example("agent.py", "openai:gpt-4o", TABLE.parent, "First?")


def test_vllm_server(example, server):
    output = example("vllm_server.py", "big", server.url, TABLE, "Who?")
    assert output.splitlines()[-1] == "Answer: x (120 of 300 prompt tokens were cached)"


@pytest.mark.parametrize("page", SNIPPETS)
def test_the_manuals_python(page, hosted, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TABLEREASON_MODEL", "vllm:big")
    hosted.respond = follow_schema
    shutil.copy(TABLE, "table.png")
    (table,) = tablereason.read_tables(b"Branch,Orders\nHarbour,148\nNorthgate,878\nTotal,1026\n")
    table.to_xlsx("book.xlsx")
    with pymupdf.open() as pdf:
        for _ in range(5):
            ruled = "td, th {border: 1px solid; padding: 4px} table {border-collapse: collapse}"
            pdf.new_page().insert_htmlbox((72, 72, 500, 400), table.to_html(), css=ruled)
        pdf.save("report.pdf")
    names = {}
    for snippet in SNIPPETS[page]:
        exec(compile(snippet, page, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for target, anchor in links:
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
