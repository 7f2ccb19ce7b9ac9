import json
import shutil

import pytest
from fake_server import completion, failure
from playwright.sync_api import expect, sync_playwright

from tablereason.errors import InputError
from tablereason.evaluation import compare, run

MARKUP = '</script><img src=x onerror="window.ran=1"><b id="made">{{ 7*7 }}'


@pytest.fixture
def runs(write, answering, model, tmp_path):
    """Of four questions the first run gets 0 right, and the second 0, 1 and 2."""
    (tmp_path / "table.csv").write_text(f"Shop,Sales\nQuay,12\n{MARKUP},7\n")
    records = [
        {"source": "table.csv", "question": f"q{n}? {MARKUP}", "answer": f"a{n}"}
        | {"dataset": "hard" if n > 1 else "easy"}
        for n in range(4)
    ]
    file, folders = write("q.jsonl", records), [tmp_path / "one", tmp_path / "<i>two"]
    answering({"q0?": ["a0"], "q1?": [MARKUP], "q2?": failure(400, MARKUP)})
    run(file, folders[0], **model)
    answering({f"q{n}?": [f"a{n}"] for n in range(3)})
    run(file, folders[1], **model | {"strategy": "gls"})
    return folders


def test_the_figures(runs):
    datasets = compare(*runs).datasets
    assert [*datasets] == ["easy", "hard", "all"]
    first, second = datasets["all"].runs
    assert (first.score.value, second.score.value, datasets["all"].any_correct) == (
        0.25,
        0.75,
        0.75,
    )
    assert (first.recovery, second.recovery) == (0, pytest.approx(2 / 3))
    assert (first.p_value, second.p_value, first.errors) == (None, 0.5, 1)
    assert (second.calls, second.input_tokens, second.cached_tokens) == (3, 300, 120)


def test_only_shared_items_count_and_cached_replies_keep_their_cost(runs, model, out, tmp_path):
    run(tmp_path / "q.jsonl", out, limit=2, **model)
    comparison = compare(runs[0], out)
    assert [(r.score.n, r.calls) for r in comparison.datasets["easy"].runs] == [(2, 1), (2, 1)]
    assert "2 items of one are left out" in comparison.notes[0]
    assert "out took replies from the cache" in comparison.notes[1]


def test_variants_of_a_strategy_are_told_apart(runs, model, out, tmp_path):
    run(tmp_path / "q.jsonl", out, **model | {"strategy": "gls", "options": {"explore": False}})
    full, variant = compare(runs[1], out).runs.values()
    assert "explore=True" in full and "explore=False" in variant


def test_runs_without_common_items_are_refused(runs, questions, model, out):
    run(questions(1), out, **model)
    with pytest.raises(InputError, match="share no item"):
        compare(runs[0], out)


def test_the_command(runs, cli):
    assert cli("compare", *runs)[1].splitlines()[-1].split()[:2] == ["<i>two", "75.0"]
    assert json.loads(cli("compare", *runs, "--json")[1])["datasets"]["hard"]["items"] == 2


def test_a_report_outlives_its_sources(runs, cli, tmp_path):
    (tmp_path / "table.csv").unlink()
    assert cli("compare", *runs, "--report", tmp_path / "r.html", "--report-items", 1)[0] == 0
    assert (tmp_path / "r.html").read_text().count("Cannot read") == 1


@pytest.fixture
def page():
    program = (
        shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("no chromium")
    )
    with sync_playwright() as playwright:
        no_network = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield playwright.chromium.launch(executable_path=program, args=[no_network]).new_page()


def test_the_report_shows_the_grid_that_grounded_read(
    write, server, model, table, out, cli, request
):
    reply = {"reasoning": "", "source": "table", "cells": ["r3c2"], "quotes": [], "query": ""}
    server.script = [completion(reply | {"answer": ["878"]})]
    file = write("q.jsonl", [{"source": str(table), "question": "Northgate?", "answer": "879"}])
    run(file, out, **model | {"strategy": "grounded"})
    assert cli("compare", out, "--report", out / "report.html")[0] == 0
    page = request.getfixturevalue("page")
    page.goto((out / "report.html").as_uri())
    page.locator(".item > summary").click()
    expect(page.locator(".grids .header td")).to_have_text(["Branch", "Orders", "Revenue"])
    expect(page.locator(".cited")).to_have_text(["878"])


def test_the_report_in_a_browser(runs, cli, tmp_path, request):
    report, faults, loaded = tmp_path / "report.html", [], []
    assert cli("compare", *runs, "--report", report)[0] == 0
    page = request.getfixturevalue("page")  # its event loop would be in the way of the runs
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda sent: loaded.append(sent.url))
    page.goto(report.as_uri())

    one, two = (circle.bounding_box() for circle in page.locator("#chart circle").all())
    assert two["x"] > one["x"] and two["y"] < one["y"]  # dearer and better
    shown = page.locator(".item:visible")
    expect(shown).to_have_count(3)
    page.select_option("#solved", "<i>two")
    expect(shown).to_have_count(2)
    page.check("#errors")
    expect(shown).to_contain_text(["q2?"])
    page.uncheck("#errors")
    page.fill("#search", "Q1?")
    expect(shown).to_contain_text([f"q1? {MARKUP}"])

    shown.locator("summary").click()
    expect(shown.locator("pre").nth(1)).to_have_text(MARKUP)
    expect(shown.locator(".stage summary")).to_contain_text(
        ["answer", "explore", "extract", "reason"]
    )
    assert shown.locator("img").evaluate("i => i.decode().then(() => i.naturalWidth)") > 100
    assert page.locator("#made, i").count() == 0
    assert page.evaluate("window.ran") is None
    assert faults == []
    assert [url for url in loaded if not url.startswith("data:")] == [report.as_uri()]
