"""A user's own list, as people save it."""

import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tablereason.errors import InputError
from tablereason.evaluation import run, score
from tablereason.evaluation.benchmarks import open_benchmark
from tablereason.evaluation.records import UNREADABLE, read_records

RECORDS = [
    {"source": "Zürich.png", "question": 'Which "café" earns most, in €?', "answer": "Müller; Co"},
    {"source": "b.png", "question": "How many?\nCount all.", "answer": "007"},
]


def as_csv(separator=",", header=tuple(RECORDS[0]), records=RECORDS):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([header, *(r.values() for r in records)])
    return text.getvalue()


def as_jsonl(name=str):
    renamed = ({name(key): value for key, value in record.items()} for record in RECORDS)
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in renamed)


SAVED = {
    "plain.csv": as_csv().encode(),
    "bom.CSV": as_csv().encode("utf-8-sig"),
    "semicolons.csv": as_csv(";").encode(),
    "unicode.txt": as_csv("\t").encode("utf-16"),
    "pipes.csv": as_csv("|").encode(),
    "declared.csv": ("sep=;\r\n" + as_csv(";")).encode(),
    "capitals.csv": as_csv(header=[" Source", "QUESTION ", "Answer"]).encode(),
    "titled.csv": ("Question\nOur list, March,,\n,,\n\n" + as_csv() + ",,\n\n").encode(),
    "noted.csv": (as_csv().replace("007", '="007"') + "\nChecked by Ann,,\n").encode(),
    "joined.csv": (as_csv(records=RECORDS[:1]) + as_csv(records=RECORDS[1:])).encode(),
    "bom.jsonl": as_jsonl().replace("}\n", "}\r\n\r\n").encode("utf-8-sig"),
    "powershell.jsonl": as_jsonl().encode("utf-16"),
    "capitals.jsonl": as_jsonl(str.title).encode(),
    "lines.json": as_jsonl().encode(),
    "list.jsonl": json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-16"),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_records(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert list(open_benchmark(tmp_path / name, tmp_path).records()) == RECORDS


def test_a_list_in_a_named_code_page(tmp_path, picture, model, out, rows):
    picture("Zürich.png")
    (tmp_path / "q.csv").write_bytes(as_csv(";", records=RECORDS[:1]).encode("cp1252"))
    assert run(tmp_path / "q.csv", out, encoding="cp1252", **model).failed == 0
    assert rows()[0]["gold"] == "Müller; Co"


def test_a_list_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["How to fill this in", "Ask Ann"])
    sheet = book.create_sheet()
    for row in (["Our list"], [], ["Source", "Question", "Answer"], *map(dict.values, RECORDS)):
        sheet.append([*row])
    book.save(tmp_path / "questions.xlsx")
    assert list(open_benchmark(tmp_path, tmp_path).records()) == RECORDS


@settings(max_examples=30)
@given(
    st.lists(st.text('ab ,;|"\t\n', min_size=1).map("x{}y".format), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
)
def test_any_question_survives_any_separator(tmp_path_factory, texts, separator):
    file = tmp_path_factory.mktemp("list") / "q.csv"
    records = [{"source": "a.png", "question": text} for text in texts]
    file.write_bytes(as_csv(separator, ["source", "question"], records).encode())
    assert list(read_records(file)) == records


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("q.csv", b"", "no header"),
        ("q.csv", b"source,query\na.png,q\n", "no header"),
        ("q.csv", b"source,question,Question\na.png,q,r\n", "two columns called question"),
        ("q.csv", b'source,question\na.png,q\nb.png,"open\nc.png,r\n', "after record 1"),
        ("q.jsonl", '{"source": "é.png", "question": "q"}'.encode("cp1252"), "not in UTF-8"),
        ("q.json", b'[{"source": "a.png", "question": "q"}, {"sou', "damaged"),
        ("q.jsonl", b'{"name": "a"}', "fields source and question"),
        ("q.csv", as_csv().encode("cp1252"), "--encoding cp1252"),
        ("q.docx", b"PK", "not a dataset"),
    ],
)
def test_a_faulty_file_names_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        list(open_benchmark(tmp_path / name, tmp_path).records())


def test_an_unquoted_separator_does_not_shift_the_gold(tmp_path):
    (tmp_path / "q.csv").write_text("source,question,answer\na.png,Which, of all?,7\n")
    (record,) = read_records(tmp_path / "q.csv")
    assert "longer than the header" in record[UNREADABLE]


def test_optional_columns(tmp_path):
    (tmp_path / "q.csv").write_text(
        "Image,Question,Labels,Pages,Evidence pages,Task,Dataset\n"
        'scans\\a.png|scans\\b.png,Is it?,yes | no,2.0,"1, 2",lookup,shops\n'
    )
    benchmark = open_benchmark(tmp_path / "q.csv", tmp_path)
    (item,) = map(benchmark.item, benchmark.records())
    assert item.source == [str(tmp_path / "scans" / name) for name in ("a.png", "b.png")]
    assert (item.question["labels"], item.question["pages"]) == (["yes", "no"], "2")
    assert (item.evidence_pages, item.task, item.dataset) == ([1, 2], "lookup", "shops")
    assert "task" not in item.question


@pytest.mark.parametrize(
    ("gold", "answer", "right"),
    [
        ("12,5", ["12.5"], 1),
        ("1.234,50", ["1234.5"], 1),
        ("12.5", ["12,5"], 1),
        ("1885,5", ["1.885,50"], 1),
        ("1885,5", ["1.885,50 €"], 1),
        ("$1885.5", ["1.885,50 €"], 0),
        ("125", ["12,5"], 0),
        ("1.234", ["1,234"], 0),
        ("1,234", ["1234"], 1),
        ("1,234", ["1.234"], 0),
        ("12,345 ft", ["12.345 ft"], 0),
        (0, ["0"], 1),
        ("a|b", ["b", "a"], 1),
        ("25/03/2021", ["2021-03-25"], 1),
        ("Not found", [], 1),
        ("7", [], 0),
    ],
)
def test_gold_as_spreadsheets_write_it(questions, answering, model, out, gold, answer, right):
    answering({"q0?": answer})
    run(questions(1, answer=gold), out, **model)
    found = score(out).datasets["questions"]
    assert (found.right, found.wrong) == (right, 1 - right)


def test_other_names_for_source_and_gold(tmp_path, picture, model, out):
    picture("a.png")
    (tmp_path / "q.csv").write_text('File name,Question,Expected answer\n"""a.png""",Who?,x\n')
    run(tmp_path / "q.csv", out, **model)
    assert score(out).datasets["q"].right == 1


def test_an_ambiguous_gold_date_is_named(questions, model, out):
    run(questions(1, answer="03/04/2021"), out, **model)
    assert "03/04/2021 can be 2021-03-04 or 2021-04-03" in score(out).notes[0]


def test_a_folders_list_is_found_in_any_letter_case(tmp_path):
    (tmp_path / "sales.parquet").write_text("not a list, and not to be opened")
    (tmp_path / "Questions.CSV").write_text(as_csv(), encoding="utf-8", newline="")
    assert list(open_benchmark(tmp_path, tmp_path).records()) == RECORDS


def test_a_row_without_a_question_is_named(tmp_path, model, out):
    (tmp_path / "q.csv").write_text("source,question,answer\nmarch.png,,7\n")
    assert "march.png has no question" in run(tmp_path / "q.csv", out, **model).first_error
