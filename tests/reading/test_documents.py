import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
from hypothesis import given, settings
from PIL import Image
from random_tables import tables

from tablereason import Cell, Table, read_tables
from tablereason.errors import InputError, LimitError, SetupError
from tablereason.reading import open_document, parse_pages
from tablereason.reading.drawing import MAX_SIDE, draw_table
from tablereason.reading.loader import TableLoader

ROWS = [["Branch", "Orders"], ["Harbour", "148"], ["Northgate", "878"], ["Riverside", "272"]]


def test_a_sheet_is_drawn_legibly_and_its_cells_are_where_it_says():
    document = open_document(Table.from_rows(ROWS))
    (seen,) = read_tables(document.image())
    assert seen.to_rows() == ROWS
    for cell in seen.cells:
        copy = Cell(cell.row, cell.col, cell.text)
        assert document.pixel_box(copy) == pytest.approx(cell.bbox, abs=5)


@settings(max_examples=25)
@given(tables())
def test_drawn_cells_tile_the_table(table):
    image, boxes = draw_table(table)
    assert [cell for cell, _ in boxes] == table.cells
    lefts, tops, rights, bottoms = zip(*(box for _, box in boxes), strict=True)
    area = sum((right - left) * (bottom - top) for _, (left, top, right, bottom) in boxes)
    assert area == (max(rights) - min(lefts)) * (max(bottoms) - min(tops))
    assert max(rights) < image.width and max(bottoms) < image.height


def test_a_long_sheet_is_drawn_in_part():
    document = open_document(Table.from_rows([ROWS[0], *([f"B{n}", str(n)] for n in range(900))]))
    cells = document.tables()[0].cells
    assert not document.is_drawn_whole()
    assert document.image().height < MAX_SIDE + 100
    assert document.pixel_box(cells[0]) and document.pixel_box(cells[-1]) is None


def test_readings_are_cached_by_content(cases, tmp_path, monkeypatch):
    first = read_tables(cases / "rotated_page.pdf")
    copy = tmp_path / "copy.pdf"
    copy.write_bytes((cases / "rotated_page.pdf").read_bytes())
    monkeypatch.setattr("tablereason.reading.pdf.finding.read_page", lambda *_: 1 / 0)
    (again,) = read_tables(copy)
    assert (again.cells, again.file) == (first[0].cells, str(copy))
    with pytest.raises(ZeroDivisionError):
        read_tables(copy, cache=False)


def test_a_cache_that_cannot_be_written_is_done_without(cases, monkeypatch, caplog):
    monkeypatch.setenv("TABLEREASON_CACHE_DIR", str(cases / "plain.png"))
    assert read_tables(cases / "header_repeated.pdf")[0].n_cols == 3
    assert caplog.text.count("Cannot keep readings") == 1


def test_threads_share_one_reading(cases):
    document = open_document(cases / "header_repeated.pdf")
    with ThreadPoolExecutor(4) as pool:
        assert len({id(found[0]) for found in pool.map(document.tables, [None] * 8)}) == 1


def test_pages_of_a_tiff_and_of_a_list():
    frames = [Image.new("L", (40, 30), shade) for shade in (10, 200)]
    frames[0].save(tiff := BytesIO(), "TIFF", save_all=True, append_images=frames[1:])
    for document in map(open_document, (tiff.getvalue(), frames)):
        assert (document.n_pages, document.image(2).getpixel((0, 0))) == (2, (200, 200, 200))


def test_the_loader(cases):
    (document,) = TableLoader(cases / "header_repeated.pdf", format="csv").load()
    (table,) = read_tables(cases / "header_repeated.pdf")
    assert document.page_content == table.to_csv()
    assert (document.metadata["page"], document.metadata["n_rows"]) == (1, table.n_rows)
    with pytest.raises(SetupError, match="no format"):
        TableLoader(b"a,b", format="pdf")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.png", b"", "is empty"),
        ("a.png", b"Not found", "is not an image"),
        ("a.pdf", b"<html>Sign in</html>", "is not in PDF format"),
        ("a.xlsx", b"a,b\n1,2", "is not in XLSX format"),
        ("a.jpg", b"\0\0\0\x18ftypheic", "HEIC"),
        ("a.csv", b"\x1f\x8b\x08", "compressed"),
        ("a.txt", b"Dear reader\nNo table here", "not in a format"),
    ],
)
def test_bad_files(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_tables(tmp_path / name)


def test_a_cut_off_image(cases):
    with pytest.raises(InputError, match="damaged"):
        read_tables((cases / "plain.png").read_bytes()[:2000])


def test_content_counts_more_than_the_name(cases, tmp_path):
    (tmp_path / "report.png").write_bytes((cases / "rotated_page.pdf").read_bytes())
    assert read_tables(tmp_path / "report.png")[0].n_cols == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [9_000, 10_000, 100_000])
def test_too_many_pixels_are_refused_before_they_are_unpacked(cases, side):
    data = (cases / "plain.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(LimitError, match="80,000,000 pixels"):
        open_document(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def test_page_selections():
    assert parse_pages("7, 2-4,3") == [2, 3, 4, 7]
    for selection in ("", "0", "5-2", "two"):
        with pytest.raises(InputError, match="like 2-5,7"):
            parse_pages(selection)
