"""The benchmarks other than MMTab, from their files to their scores."""

from pathlib import Path

import pyarrow
import pytest
from fake_server import failure
from pyarrow import parquet
from text_pdfs import text_pdf

from tablereason.errors import InputError
from tablereason.evaluation import benchmarks, run, score
from tablereason.evaluation.benchmarks.longdocurl import LongDocURL
from tablereason.evaluation.benchmarks.mmlongbench import MMLongBenchDoc


def values(out):
    return {
        name: {metric: round(found.value, 3) for metric, found in dataset.metrics.items()}
        for name, dataset in score(out).datasets.items()
    }


@pytest.fixture
def document(tmp_path):
    def save(name):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pages = ["Welcome to our report.", "Apples grew well.", "Boats were sold.", "Thank you."]
        (tmp_path / name).write_bytes(text_pdf(pages, size=(200, 100)))

    return save


def test_chartqa(picture, write, answering, model, out, tmp_path):
    picture("png/c.png")
    labels = {"Year?": "2019", "Sum?": "1200", "Which?": "[A, B]", "Far?": "100"}
    write(
        "test_human.json", [{"imgname": "c.png", "query": q, "label": a} for q, a in labels.items()]
    )
    answering({"Year?": ["2016"], "Sum?": ["$1,200"], "Which?": ["A", "B"], "Far?": ["106"]})
    run(tmp_path, out, **model)
    assert values(out) == {"test_human": {"relaxed_accuracy": 0.75, "accuracy": 0.5}}


def test_tablevqa_bench(picture, answering, model, out, tmp_path):
    image = {"bytes": picture().read_bytes(), "path": None}
    for split, question, gold in [("vwtq", "Who?", "a|b"), ("vtabfact", "It is so.", "0")]:
        table = pyarrow.Table.from_pylist(
            [{"qa_id": "1", "question": question, "gt": gold, "image": image}]
        )
        parquet.write_table(table, tmp_path / f"{split}-00000-of-00001.parquet")
    answering({"Who?": ["B", "a"], "It is so.": "False"})
    run(tmp_path, out, **model)
    assert values(out) == {
        "vtabfact": {"accuracy": 1, "exact": 1},
        "vwtq": {"accuracy": 1, "exact": 0},
    }


@pytest.fixture
def mmlongbench(document, write, answering, tmp_path):
    document("documents/d.pdf")
    samples = [
        ("How many boats?", "12", "Int", "[3, 99]", "['Table']"),
        ("Which apples?", "['Gala', 'Fuji']", "List", "[2]", "['Chart']"),
        ("Whose rockets?", "Not answerable", "None", "[]", "[]"),
    ]
    fields = "question", "answer", "answer_format", "evidence_pages", "evidence_sources"
    write("samples.json", [dict(zip(fields, s, strict=True), doc_id="d.pdf") for s in samples])
    answering({"boats?": ["12"], "apples?": [], "rockets?": []})
    return tmp_path


def test_mmlongbench_with_found_pages(mmlongbench, model, out, rows):
    run(mmlongbench, out, top_pages=1, concurrency=1, **model)
    assert [row["pages"] for row in rows()][:2] == [[3], [2]]
    assert [row["prediction"] for row in rows()] == ["12", "Not answerable", "Not answerable"]
    assert values(out)["MMLongBench-Doc"] == {
        "accuracy": 0.667,
        "f1": 0.667,  # one of one answers right, one of two answerable questions found
        "page_recall": 0.75,
        "accuracy: Chart": 0,
        "accuracy: Table": 1,
        "accuracy: across pages": 1,
        "accuracy: single page": 0,
        "accuracy: unanswerable": 1,
    }


def test_gold_pages_leave_out_those_beyond_the_end(mmlongbench, model, out, rows):
    run(mmlongbench, out, gold_pages=True, concurrency=1, limit=2, **model)
    assert [row["pages"] for row in rows()] == [[3], [2]]


@pytest.mark.parametrize(
    ("kind", "form", "predicted", "gold", "expected"),
    [
        (MMLongBenchDoc, "Int", "41.9", "41", 1),
        (MMLongBenchDoc, "Int", "many", "41", 0),
        (MMLongBenchDoc, "Float", "0.352", "35%", 1),
        (MMLongBenchDoc, "Float", "35.5", "35", 0),
        (MMLongBenchDoc, "Str", "'Harbor' (UK)", "harbour", 6 / 7),
        (MMLongBenchDoc, "Str", "abxy", "abcd", 0),
        (MMLongBenchDoc, "Str", "2021-03-26", "2021-03-25", 0),
        (MMLongBenchDoc, "Str", "page 12", "Page 13", 0),
        (MMLongBenchDoc, "List", "['Pier', 'Harbor']", "['harbour', 'pier']", 6 / 7),
        (MMLongBenchDoc, "List", "['pier']", "['harbour', 'pier']", 0),
        (LongDocURL, "Integer", "1,200 kg", 1200, 1),
        (LongDocURL, "Integer", "41.9", 41, 0),
        (LongDocURL, "List", "['pier']", ["harbour", "pier"], 0.5),
    ],
)
def test_document_rules(kind, form, predicted, gold, expected):
    row = {"answer_format": form, "prediction": predicted, "gold": gold}
    assert kind().grade(row)["accuracy"][0] == pytest.approx(expected)


def test_longdocurl_finds_its_files_again(document, picture, write, answering, model, out, rows):
    document("pdfs/40/4001.pdf")
    images = [f"/data/theirs/4002_{n}.png" for n in (4, 5)]
    for n, image in enumerate(images):
        picture(f"pngs/{Path(image).name}", n)
    shared = {"question_id": "1", "question": "Boats?", "answer": 12, "answer_format": "Integer"}
    records = [
        {"doc_no": "4001", "pdf_path": "/data/theirs/4001.pdf", "evidence_pages": [3]},
        {"doc_no": "4002", "images": images, "start_end_idx": [5, 6], "evidence_pages": [6]},
    ]
    answering({"Boats?": ["12"]})
    file = write("LongDocURL_public.jsonl", [shared | record for record in records])
    run(file, out, gold_pages=True, concurrency=1, **model)
    assert [row["pages"] for row in rows()] == [[3], [2]]
    assert values(out)["LongDocURL"]["accuracy"] == 1


def test_papertab_asks_for_a_judge(document, write, answering, model, out, rows):
    document("PaperTab/documents/p.pdf")
    sample = {"doc_id": "p.pdf", "question": "What?", "answer": "Two boats", "page_ids": [2]}
    answering({"What?": "two boats."})
    run(write("PaperTab/samples.json", [sample]), out, gold_pages=True, **model)
    assert rows()[0]["pages"] == [3]
    assert values(out) == {"PaperTab": {"accuracy": 1, "rouge_l": 1, "page_recall": 1}}
    assert "--judge" in score(out).notes[0]


def test_a_benchmark_added_as_the_manual_says(picture, write, answering, model, out, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/benchmarks.md").read_text(encoding="utf-8")
    section = manual.partition("## Adding a benchmark")[2]
    exec(section.partition("```python")[2].partition("```")[0], names := {})
    picture("receipts/a.png")
    records = [{"scan": "a.png", "ask": f"q{n}?", "truth": "7"} for n in range(3)]
    folder = write("receipts/receipts.jsonl", records).parent
    answering({"q0?": ["7.0"], "q1?": ["8"], "q2?": failure(400)})
    with monkeypatch.context() as patch:
        patch.setattr(benchmarks, "KNOWN", [*benchmarks.KNOWN, names["Receipts"]])
        run(folder, out, **model)
        found = score(out).datasets["Receipts"]
    assert (found.right, found.wrong, found.errors) == (1, 1, 1)
    with pytest.raises(InputError, match="no benchmark Receipts"):
        score(out)
