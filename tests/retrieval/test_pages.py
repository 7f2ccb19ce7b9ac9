import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openpyxl
import pymupdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_tests.integration_tests import RetrieversIntegrationTests
from text_pdfs import text_pdf

from tablereason.errors import InputError, SetupError
from tablereason.reading import open_document
from tablereason.retrieval import choose_pages, embedding
from tablereason.retrieval.embedding import embed
from tablereason.retrieval.fulltext import FullText, words_of
from tablereason.retrieval.index import PageIndex, index_of
from tablereason.retrieval.query import search_terms, subject_of
from tablereason.retrieval.references import Landmarks
from tablereason.retrieval.retriever import PageRetriever

TOPICS = [
    "# Our History\nThe mill was founded beside the river in 1904.",
    "# Workforce\nWe employed 412 people, and hired 30 apprentices.",
    "# Electricity Consumption\nThe looms drew 9,100 megawatt hours.",
    "# Warehouses\nStock is held in Leeds and in Ghent.",
    "# Dividends\nShareholders received 14 pence in 2031.",
]
REPORT = text_pdf(TOPICS)


@pytest.fixture(autouse=True)
def no_index_in_memory():
    index_of.cache_clear()


def best(source, question, top=1, pages=None):
    return choose_pages(open_document(source), question, top, pages).pages


@pytest.mark.parametrize(
    ("question", "page"),
    [
        ("How many apprentices were hired?", 2),
        ("Who is employing?", 2),
        ("How much power is used?", 3),  # no word in common
        ("And what about the aprentices?", 2),
        ("What happened in FY2031?", 5),
        ("What is in Ghent? Answer as for shareholders who received pence, in dividends.", 4),
    ],
)
def test_finds_the_page(question, page):
    assert best(REPORT, question) == [page]


def test_segments_do_not_crowd_out_the_consolidated_statement():
    rows = "Year 2031 2030\nRevenues 910 820\nWages 400 380\nRent 60 55"
    prose = "As a percentage of revenues, wages fell in 2031."
    segments = [f"# {name} Segment\n{rows}\n{prose}" for name in ("North", "South", "Export")]
    report = text_pdf([*TOPICS, *segments, f"# Consolidated Income Statement\n{rows}"])
    assert 9 in best(report, "By what percentage did revenues grow in 2031?", top=2)
    assert best(report, "What were the revenues of Export?") == [8]


def test_a_period_finds_its_adjective():
    pages = [f"# {kind} Results\nProfit 5 6" for kind in ("Annual", "Quarterly")]
    assert best(text_pdf([*TOPICS, *pages]), "In which quarter was profit highest?") == [7]


def test_gives_as_many_pages_as_asked_for_unless_they_are_named():
    assert len(best(REPORT, "?", top=3)) == 3
    assert sorted(best(REPORT, "mill", top=9)) == [1, 2, 3, 4, 5]
    assert best(REPORT, "mill", top=1, pages="2-3,5") == [2, 3, 5]


@pytest.mark.parametrize("pages", ["4-9", [6], "0", "two"])
def test_refuses_pages_outside_the_document(pages):
    with pytest.raises(InputError, match=r"Choose from 1-5|like 2-5"):
        best(REPORT, "mill", pages=pages)


def test_damaged_and_blank_pages_are_noted_and_the_others_serve():
    document = open_document(text_pdf([*TOPICS[:2], "", TOPICS[3]], damaged=[1]))
    pages, notes = choose_pages(document, "When was the mill founded?", 2)
    assert sorted(pages) == [2, 4]
    assert "no text to search on page 3" in notes[0] and "damaged: page 1" in notes[1]
    pages, notes = choose_pages(document, "What is there?", 1, "1-3")
    assert pages == [2, 3]
    assert "no text on page 3" in notes[0] and "damaged: page 1" in notes[1]
    assert choose_pages(document, "What is on page 3?", 1).pages == [3]
    with pytest.raises(InputError, match="damaged on page 1"):
        choose_pages(document, "What is there?", 1, [1])


def test_a_long_range_is_ranked_so_that_a_model_loses_the_least_useful_pages(monkeypatch):
    read = count_readings(monkeypatch)
    pages = best(text_pdf([TOPICS[1], *[TOPICS[0]] * 20, *TOPICS]), "apprentices", pages="2-25")
    assert pages[0] == 23 and sorted(pages) == read == [*range(2, 26)]


def test_a_single_page_costs_no_import(cases):
    script = (
        "import sys; from tablereason.reading import open_document as o;"
        "from tablereason.retrieval import choose_pages as c;"
        "print(c(o(sys.argv[1]), 'q', 4).pages, {'onnxruntime', 'bm25s', 'cv2'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, cases / "plain.png"], text=True)
    assert output.strip() == "[1] set()"


def test_page_images_are_found_by_ocr():
    document = open_document(text_pdf(TOPICS[:3], size=(360, 120)))
    assert best([*map(document.image, (1, 2, 3))], "How many apprentices?") == [2]


def test_finds_a_sheet_by_a_value_far_down_or_by_its_name(tmp_path):
    book = openpyxl.Workbook(write_only=True)
    for name, rare in ("North", "Okafor"), ("South", "Lindqvist"), ("西部", "山田太郎"):
        sheet = book.create_sheet(name)
        for row in ["Customer", "Total"], *(["Smith", n] for n in range(1500)), [rare, 7]:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    document = open_document(tmp_path / "book.xlsx")
    assert best(document, "What is Lindqvist's total?") == [2]
    assert best(document, "What is the largest total in the south?") == [2]
    assert best(document, "山田太郎的总额是多少?") == [3]


BOOK = [
    "Contents\n1 Origins 1\n2 Methods 2\nTable 1: Wool 2\nFigure 3: Looms 4\nAppendix B: Dyes 5",
    "Preface\nWe thank the weavers.\nii",
    "1 Origins\nTable 1 shows wool, and\nFigure 3, which follows, shows looms.\n1",
    "2 Methods\nTable 1: Wool\nMerino  4  5\n2",
    "It goes on about carding\nand about spinning.\n3",
    "2.1 Weaving\nFigure 3: Looms\nTable 12: Cotton",
    "3 Results\nAll went well.\nPage 5 of 6",
    "Appendix B: Dyes\nMadder and woad.\n6",
]


@pytest.fixture(scope="module")
def book():
    return PageIndex(open_document(text_pdf(BOOK)), cache=False)


@pytest.mark.parametrize(
    ("question", "pages"),
    [
        ("What does Table 1 show?", {4}),
        ("How many looms are in fig. 3b?", {6}),
        ("Compare tables 1 and 12.", {4, 6}),
        ("What is section 2.1 about?", {6}),
        ("Summarise chapter 2.", {4, 5, 6}),
        ("Which dyes are in appendix B?", {8}),
        ("What is on page 3?", {5, 3}),
        ("What is on p. ii?", {2}),
        ("What is on slides 2-3?", {4, 5}),
        ("What is on page 4?", {6}),  # it has no number, but its neighbours do
        ("What is on page 8?", {8}),
        ("What is on slide two?", {4}),
        ("What does Table XII show?", {6}),
        ("What is in Chapter Three?", {7}),
        ("Who is thanked on the last page?", {8}),
        ("Which wool is on the second page?", {2}),
    ],
)
def test_understands_what_a_question_names(book, question, pages):
    assert set(book.rank(question)[0][: len(pages)]) == pages


def test_says_how_a_page_number_was_taken(book):
    pages, notes = book.rank("What is on page 3?")
    assert pages[0] == 5 and notes == ["The page with the printed number 3 is page 5."]
    assert book.rank("And page 70?")[1] == ["There is no page 70; the pages are 1-8."]
    assert book.rank("Is the page I saw a part of it?")[1] == []


def test_takes_printed_numbers_from_the_pdfs_labels():
    pdf = pymupdf.open(stream=REPORT)
    pdf.set_page_labels([{"startpage": 0, "style": "D", "firstpagenum": 484}])
    assert best(pdf.tobytes(), "What is on page 487?") == [4]


def test_a_phrase_that_many_pages_repeat_counts_once():
    pages = FullText()
    for page in range(1, 9):
        pages.add(page, [words_of("Source: Spring Harbour Survey")])
    terms = search_terms("net price in the Spring Harbour Survey", pages, [])
    assert terms == ["net", "price", "net price", "spring harbour survey"]


def test_context_after_the_question_is_kept():
    assert subject_of("Who won? I mean in 2020. Round up.") == "Who won? I mean in 2020."


PIECES = [
    "page",
    "Table",
    "section",
    "0",
    "3",
    "1.2",
    "²",
    "٣",
    "iv",
    "-",
    "and",
    '"',
    "NEAR(",
    "\n",
]
texts = st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join)


@given(question=texts)
def test_any_question_ranks_every_page_once(book, question):
    assert sorted(book.rank(question)[0]) == [*range(1, 9)]


@given(st.lists(texts, min_size=1, max_size=4), texts)
def test_whatever_is_named_lies_in_the_document(pages, question):
    landmarks = Landmarks(len(pages))
    for number, text in enumerate(pages, 1):
        landmarks.add(number, text, None)
    meant, others, _ = landmarks.pages_named(question)
    parts = [page for found in landmarks.parts_named(question) for part in found for page in part]
    assert set(meant + others + parts) <= set(range(1, len(pages) + 1))


def count_readings(monkeypatch):
    kind, read = type(open_document(REPORT)), []
    lines = kind.lines
    monkeypatch.setattr(kind, "lines", lambda self, page: read.append(page) or lines(self, page))
    return read


def test_a_document_is_read_once_across_threads_and_runs(monkeypatch):
    read = count_readings(monkeypatch)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(best, [REPORT] * 4, ["looms"] * 4)) == [[3]] * 4
    index_of.cache_clear()
    assert best(REPORT, "How much power is used?") == [3]
    assert read == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("password", [None, "secret"])
def test_nothing_is_stored_without_the_cache_or_with_a_password(monkeypatch, tmp_path, password):
    monkeypatch.setenv("TABLEREASON_CACHE_DIR", str(tmp_path))
    locked = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "user_pw": password} if password else {}
    document = open_document(text_pdf(TOPICS, **locked), password=password)
    assert choose_pages(document, "looms", 1, cache=bool(password)).pages == [3]
    assert not list(tmp_path.iterdir())


def test_vectors_are_unit_length_and_hardly_depend_on_their_batch():
    vectors = embed(["turnover", "revenue", "a red bicycle " * 500, "", "\ud800"])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2]
    assert embed(["revenue"])[0] @ vectors[1] > 0.97
    many = embed(["revenue", "a bicycle", "wool"] * 200)
    assert (many[::3] @ vectors[1] > 0.97).all() and (many[2::3] @ vectors[1] < 0.5).all()
    assert embed([]).shape == (0, 384)


def test_without_the_embedding_model_words_still_find_pages(monkeypatch):
    def download(*_):
        raise ConnectionError("offline")

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr(embedding, "_load", embedding._load.__wrapped__)
    with pytest.raises(SetupError, match="Cannot download"):
        embed(["x"])
    pages, notes = choose_pages(open_document(REPORT), "looms", 1)
    assert pages == [3] and "words alone" in notes[0]


class TestStandardRetriever(RetrieversIntegrationTests):
    retriever_constructor = PageRetriever
    retriever_query_example = "How many apprentices?"

    @property
    def retriever_constructor_params(self):
        return {"source": REPORT, "k": 2}


async def test_the_retriever_gives_pages_with_their_numbers():
    (found,) = await PageRetriever(source=REPORT).ainvoke("How many apprentices?", k=1)
    assert "412 people" in found.page_content and found.metadata["page"] == 2
