import json
import os

import pytest
from openpyxl import load_workbook
from PIL import Image
from text_pdfs import text_pdf

from tablereason import read_tables
from tablereason.reading import batch


def records(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_bad_file_stops_no_other(cli, cases, tmp_path, jobs):
    (empty := tmp_path / "empty.pdf").touch()
    good = [cases / name for name in ("continued.pdf", "semicolons.csv", "semicolons.csv")]
    files = [good[0], empty, tmp_path / "missing.png", *good[1:]]
    status, output, errors = cli("read", *files, "--format", "json", "--jobs", jobs)
    assert status == 1
    assert records(output) == [table.to_dict() for file in good for table in read_tables(file)]
    first, second = errors.splitlines()
    assert "empty.pdf is empty" in first and "missing.png: No such file" in second


def test_a_damaged_page_stops_no_other(cli, tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(text_pdf(["One", "Two", "Three"], damaged=[1, 3]))
    status, _, errors = cli("read", path, "--jobs", 1)
    assert (status, [line.split()[2] for line in errors.splitlines()]) == (1, ["1", "3"])


def test_a_fault_of_ours_stops_no_other_file(cli, cases, monkeypatch):
    monkeypatch.setattr("tablereason.reading.pdf.finding.read_page", lambda *_: 1 / 0)
    files = cases / "rotated_page.pdf", cases / "semicolons.csv"
    status, output, errors = cli("read", *files, "--jobs", 1)
    assert status == 1 and "ZeroDivisionError" in errors and "Köln" in output


def test_pages_are_read_in_workers(cases, monkeypatch):
    expected = read_tables(cases / "continued.pdf", cache=False)
    monkeypatch.setattr("tablereason.reading.pdf.finding.read_page", lambda *_: 1 / 0)
    monkeypatch.setattr(batch, "_PAGES_PER_TASK", 1)
    results = batch.read_files([str(cases / "continued.pdf")] * 6, jobs=2)
    assert [result.tables for result in results] == [expected] * 6


def test_a_pipe_beside_other_files(cli, cases):
    reading, writing = os.pipe()
    os.write(writing, b"a,b\nx,1\n")
    os.close(writing)
    _, output, _ = cli("read", f"/dev/fd/{reading}", cases / "semicolons.csv", "--format", "csv")
    os.close(reading)
    assert output.startswith("a,b\nx,1\n\nOrt,Umsatz\n")


@pytest.mark.parametrize("suffix", ["csv", "md", "html", "tex", "xlsx"])
def test_what_is_written_can_be_read(cli, cases, tmp_path, suffix):
    source, out = cases / "numbers_as_written.csv", tmp_path / f"out.{suffix}"
    assert cli("read", source, "--out", out) == (0, "", "")
    assert read_tables(out)[0].to_rows() == read_tables(source)[0].to_rows()


@pytest.mark.parametrize("name", ["out.xls", "out.ODS", "out.tsv"])
def test_no_drawn_table_passes_for_a_spreadsheet(cli, tmp_path, name):
    (tmp_path / "t.csv").write_text("Item,N\nTea,1\n")
    status, _, err = cli("read", tmp_path / "t.csv", "--out", tmp_path / name)
    assert status == 1 and ".xlsx" in err and not (tmp_path / name).exists()


def test_a_workbooks_columns_show_their_text(cli, tmp_path):
    label = "Cash and cash equivalents"
    (tmp_path / "t.csv").write_text(f"Item,N\n{label},1\n")
    cli("read", tmp_path / "t.csv", "--out", tmp_path / "t.xlsx")
    columns = load_workbook(tmp_path / "t.xlsx").active.column_dimensions
    assert columns["A"].width > len(label) > columns["B"].width


def test_json_of_a_long_table(cli, tmp_path):
    (path := tmp_path / "a.csv").write_text("Name,Size\n" + "x,1\n" * 1200)
    assert records(cli("read", path, "--format", "json")[1]) == [read_tables(path)[0].to_dict()]


def test_chosen_pages(cli, cases):
    _, output, _ = cli("read", cases / "continued.pdf", "--pages", "2-9", "--format", "json")
    assert [record["page"] for record in records(output)] == [2]


def test_a_picture_without_a_table_says_so(cli, tmp_path):
    Image.linear_gradient("L").save(path := tmp_path / "sky.png")
    assert cli("read", path) == (0, "", f"No table found in {path}.\n")


def test_no_cache_keeps_nothing(cli, cases, tmp_path, monkeypatch):
    monkeypatch.setenv("TABLEREASON_CACHE_DIR", str(tmp_path))
    assert "Harbour" in cli("read", cases / "rotated_page.pdf", "--no-cache")[1]
    assert not list(tmp_path.iterdir())


def test_no_file_is_lost_to_out(cli, tmp_path):
    (path := tmp_path / "a.csv").write_text(text := "a;b\nx;1\n")
    assert cli("read", path, "--out", path)[0] == 1
    assert cli("read", tmp_path / "missing.csv", "--out", path)[0] == 1
    assert path.read_text() == text
