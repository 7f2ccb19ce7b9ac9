import json
import shutil

import pytest
from PIL import Image

from tablereason.align.data.build import build_data
from tablereason.errors import InputError
from tablereason.tables import Cell, Table
from tablereason.tables.layout import fill_grid

MERGED = Table([Cell(1, 1, "Sales", col_span=2), Cell(2, 1, "4"), Cell(2, 2, "5")], 2, 2)
SPAN = "{'top-left': (1, 1), 'bottom-right': (1, 2)}"


@pytest.fixture
def tables(tmp_path):
    (tmp_path / "tables").mkdir()
    return tmp_path / "tables"


def build(tables, name="data", **settings):
    build_data(tables, tables.parent / name, **{"workers": 1, "validation_share": 0, **settings})
    return tables.parent / name


def records(data, kind, split="train"):
    path = data / split / f"{kind}.jsonl"
    return [json.loads(line) for line in path.open()] if path.exists() else []


def replies(data, kind, split="train"):
    return [record["conversations"][1]["value"] for record in records(data, kind, split)]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_each_format_gives_sharegpt_samples(tables, cli):
    (tables / "deep").mkdir()
    (tables / "deep" / "a.CSV").write_text("Town;Size\nKöln;1,5\n", encoding="utf-16")
    (tables / "b.html").write_text(MERGED.to_html())
    (tables / "c.md").write_text("| x | y |\n|---|---|\n| 1 | 2 |")
    fill_grid([*MERGED.cells, Cell(1, 3, "Sum"), Cell(2, 3, "9")], 2, 3).to_xlsx(tables / "d.xlsx")
    (tables / "broken.xlsx").write_text("junk")
    data = tables.parent / "data"
    status, out, err = cli("align", "data", tables, "--out", data, "--workers", 1)
    assert status == 0 and "skipped 1" in out and "broken.xlsx" in err

    info = json.loads((data / "dataset_info.json").read_text())
    assert {"structure_train", "multi_turn_validation"} <= set(info)
    for entry in info.values():
        assert entry["formatting"] == "sharegpt"
        for record in map(json.loads, (data / entry["file_name"]).open()):
            turns = record[entry["columns"]["messages"]]
            assert [turn["from"] for turn in turns] == ["human", "gpt"] * (len(turns) // 2)
            assert turns[0]["value"].startswith("<image>")
            Image.open(data / record[entry["columns"]["images"]][0]).verify()

    def everywhere(kind):
        return replies(data, kind) + replies(data, kind, "validation")

    assert everywhere("merged_cells").count(SPAN) == 2
    assert any("Row 2 Column 1: Köln" in reply for reply in everywhere("global_content"))


def test_the_seed_alone_decides_and_copies_stay_on_one_side(tables):
    for number in range(16):
        (tables / f"{number}.csv").write_text(f"Name,Age\nAda,{number % 8}")
    data = build(tables, validation_share=0.4)
    assert contents(data) == contents(build(tables, "again", validation_share=0.4, workers=2))
    assert contents(data) != contents(build(tables, "other", validation_share=0.4, seed=1))
    train, held_out = (set(replies(data, "global_content", s)) for s in ("train", "validation"))
    assert train and held_out and not train & held_out
    assert len(records(build(tables, "few", limit=3), "size")) == 3


def test_a_folder_brings_pictures_and_questions(tables, cases):
    (tables / "a.csv").write_text("Name,Age\nAda,36")
    shutil.copy(cases / "plain.png", tables / "a.png")
    (tables / "questions.jsonl").write_text(
        '\ufeff{"source": "./a.csv", "question": "How old is Ada?", "answer": 36}\n\n'
    )
    data = build(tables)
    (record,) = records(data, "question")
    assert "How old is Ada?" in record["conversations"][0]["value"]
    assert replies(data, "question") == ['{"answer": ["36"]}']
    assert (data / record["images"][0]).read_bytes() == (cases / "plain.png").read_bytes()
    assert json.loads((data / record["table"]).read_text())["n_rows"] == 2


def item(task, request, reply):
    return {"image_id": "t.1", "task_type": task, "input": request, "output": reply}


@pytest.mark.parametrize(
    ("items", "merged"),
    [
        ([], []),  # equal neighbours may or may not be one cell
        ([item("MCD", "Merged?", SPAN)], [SPAN]),
        (
            [item("MCD", "Merged?", "There are no merged cells.")],
            ["The table has no merged cells."],
        ),
        ([item("MCD", "Merged?", SPAN.replace("(1, 2)", "(2, 1)"))], []),
        ([item("TR", "As HTML", MERGED.to_html())], [SPAN]),
        ([item("TR", "As LaTeX", MERGED.to_latex())], [SPAN]),
        ([item("TR", "As Markdown", MERGED.to_markdown())], []),
    ],
)
def test_mmtab_merges_come_from_its_items(tables, cases, items, merged):
    (tables / "all_test_image").mkdir()
    shutil.copy(cases / "cmyk.jpg", tables / "all_test_image" / "t.1.jpg")
    (tables / "items.json").write_text(json.dumps([*items, item("TQA", "Sum?", "It is 9.")]))
    (tables / "tables.json").write_text(
        json.dumps([{"image_id": "t.1", "table_rows": MERGED.to_rows()}])
    )
    data = build(tables)
    assert replies(data, "merged_cells") == merged
    assert replies(data, "question") == ["It is 9."]
    assert "Row 1 Column 2: Sales" in replies(data, "global_content")[0]


def test_mmtabs_training_format(tables, cases):
    def record(image, request, reply):
        turns = [{"from": "human", "value": f"<image>\n{request}"}, {"from": "gpt", "value": reply}]
        return {"image": f"part_1/{image}.png", "conversations": turns}

    (tables / "part_1").mkdir()
    for name in "ab":
        shutil.copy(cases / "plain.png", tables / "part_1" / f"{name}.png")
    listed = [
        record("a", "Convert to HTML.", MERGED.to_html()),
        record("b", "Sum?", "9"),
        record("lost", "Sum?", "10"),
    ]
    (tables / "pretrain.json").write_text(json.dumps(listed))
    summary = build_data(tables, data := tables.parent / "data", validation_share=0, workers=1)
    assert (replies(data, "merged_cells"), replies(data, "question")) == ([SPAN], ["9"])
    assert summary.skipped == 1


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("notes.txt", "", "no usable table"),
        ("wide.csv", f"{'column,' * 300}\n{'1,' * 300}", "no usable table"),
        ("K\udcf6ln.csv", "a,b", "is not UTF-8"),
        ("items.json", '[{"image_id": ', "is damaged"),
        ("q.jsonl", '{"question": ', "Record 1 of q.jsonl"),
        ("q.jsonl", '{"question": "?", "answer": 1}', "lacks its `source`"),
        (
            "q.jsonl",
            '{"source": "x.csv", "question": "?", "answer": 1}',
            "x.csv, which is no table",
        ),
    ],
)
def test_bad_input_leaves_nothing_behind(tables, name, text, message):
    (tables / name).write_text(text)
    with pytest.raises(InputError, match=message):
        build(tables)
    assert list(tables.parent.iterdir()) == [tables]


def test_a_code_page_can_be_named(tables):
    (tables / "a.csv").write_text("Town,Size\nŁódź,7", encoding="cp1250")
    assert "Łódź" in replies(build(tables, encoding="cp1250"), "global_content")[0]


def test_links_are_followed_once_and_old_workbooks_are_reported(tables, capsys):
    (tables.parent / "elsewhere").mkdir()
    (tables.parent / "elsewhere" / "a.csv").write_text("a,b\n1,2")
    (tables / "linked").symlink_to(tables.parent / "elsewhere")
    (tables / "loop").symlink_to(tables)
    (tables / "old.xls").write_bytes(b"\xd0\xcf\x11\xe0")
    assert len(records(build(tables), "size")) == 1
    assert "old.xls" in capsys.readouterr().err


def test_no_folder_is_overwritten(tables):
    (tables / "a.csv").write_text("a,b\n1,2")
    with pytest.raises(InputError, match="already in use"):
        build(tables, "tables")
