import asyncio
import re
from threading import Barrier

import pymupdf
import pytest
from fake_server import completion, failure, follow_schema, text_of
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from text_pdfs import text_pdf

from tablereason import TableReasoner, read_tables
from tablereason.errors import AuthenticationError, CutOffError, InputError, UnparseableError
from tablereason.reading import open_document
from tablereason.strategies import latex_writing
from tablereason.strategies.latex_checks import parse_page, with_placeholders
from tablereason.strategies.latex_layout import page_latex
from tablereason.tables.latex import parse_latex
from tablereason.tables.latex_text import escape_latex

PAGES = ["# Looms\nThe mill has 40 looms.", "# Staff\nIt employs 412 people.", "Stock is in Ghent."]
REPORT = text_pdf(PAGES, size=(240, 120))
ASKED = {"source": REPORT, "question": "How many looms?", "pages": [1, 2, 3]}


@pytest.fixture(autouse=True)
def no_pages_in_memory():
    latex_writing._pages.clear()


def document(body):
    return f"\\begin{{document}}\n{body}\n\\end{{document}}"


def typeset(request):
    if "response_format" in request:
        return follow_schema(request)
    text = re.search(r"(?s)<extracted>\n(.*)\n</extracted>", text_of(request))[1]
    return completion(document(f"\\emph{{{text}}}"), delay=0.05)


def reasoner(server, respond=typeset, cache=True, **options):
    server.respond = respond
    return TableReasoner("vllm:big", "latex", base_url=server.url, options=options, cache=cache)


def page_calls(server):
    return [request for request in server.requests if "response_format" not in request]


def n_images(request):
    return len(request["messages"][0]["content"]) - 1


def test_pages_are_structured_side_by_side_and_then_answered_from(server):
    together = Barrier(3, timeout=10)

    def respond(request):
        if "response_format" not in request:
            together.wait()
        return typeset(request)

    answer = reasoner(server, respond).invoke(ASKED)
    assert [*map(n_images, server.requests)] == [1, 1, 1, 3]
    assert not any("How many" in text_of(request) for request in page_calls(server))
    assert '<page number="3">\n\\emph{Stock is in Ghent.}\n' in text_of(server.requests[-1])
    assert [step.name for step in answer.steps] == ["read", *["structure"] * 3, "answer"]
    assert (answer.pages, answer.usage.calls, answer.notes) == ([1, 2, 3], 4, [])


@pytest.mark.parametrize("in_tasks", [False, True])
def test_questions_that_arrive_together_share_each_page(server, in_tasks):
    latex = reasoner(server, cache=False)
    questions = [ASKED | {"question": f"Question {n}?"} for n in range(12)]
    answers = asyncio.run(latex.abatch(questions)) if in_tasks else latex.batch(questions)
    assert len(page_calls(server)) == 3
    assert sum(answer.usage.calls for answer in answers) == 3 + 12


def fail_on_staff(response):
    def respond(request):
        is_staff = "response_format" not in request and "412" in text_of(request)
        return response if is_staff else typeset(request)

    return respond


def test_code_stands_in_for_a_failed_page_and_a_later_run_pays_for_no_page(server):
    respond = fail_on_staff(completion("\\section{Staff", "length"))
    answer = reasoner(server, respond).invoke(ASKED)
    (note,) = answer.notes
    assert "Code wrote the LaTeX of page 2" in note and "cut off" in note
    assert "\\section*{Staff}" in text_of(server.requests[-1])
    assert (answer.pages, answer.usage.calls) == ([1, 2, 3], 5)
    latex_writing._pages.clear()
    later = reasoner(server, respond).invoke(ASKED | {"question": "Where is the stock?"})
    assert (later.usage.calls, later.notes) == (1, [note])


@pytest.mark.parametrize(
    ("response", "error"),
    [(completion("\\section{", "length"), CutOffError), (completion("Staff."), UnparseableError)],
)
def test_without_the_fallback_a_failed_page_is_an_error(server, response, error):
    with pytest.raises(error):
        reasoner(server, fail_on_staff(response), fallback=False).invoke(ASKED)


@pytest.mark.parametrize(
    ("options", "note", "tries"),
    [({}, "for a small model", 0), ({"writer": "model"}, "not LaTeX", 1)],
)
def test_a_small_model_writes_a_page_only_if_told_to_and_only_once(server, options, note, tries):
    server.respond = fail_on_staff(completion("Staff."))
    latex = TableReasoner("vllm:m", "latex", base_url=server.url, options=options, small_model=True)
    assert note in latex.invoke(ASKED | {"pages": [2]}).notes[0]
    assert sum("<extracted>" in text_of(request) for request in server.requests) == tries


def test_a_servers_fault_is_neither_hidden_nor_remembered(server):
    latex = reasoner(server, fail_on_staff(failure(401)))
    with pytest.raises(AuthenticationError):
        latex.invoke(ASKED)
    server.respond = typeset
    assert latex.invoke(ASKED).notes == []


def test_a_page_that_cannot_be_drawn_is_left_out_and_the_others_serve(server, monkeypatch):
    kind = type(open_document(REPORT))
    draw = kind.image

    def image(self, page):
        if page == 2:
            raise InputError("Page 2 is damaged.")
        return draw(self, page)

    monkeypatch.setattr(kind, "image", image)
    answer = reasoner(server).invoke(ASKED | {"source": text_pdf(PAGES, size=(250, 120))})
    assert answer.pages == [1, 3] and "Page 2 is damaged" in answer.notes[0]


@pytest.mark.parametrize("image", [True, False])
def test_code_written_latex_takes_one_call(server, image):
    reasoner(server, writer="code", image=image).invoke(ASKED)
    (request,) = server.requests
    assert n_images(request) == 3 * image
    assert "\\section*{Looms}\n\nThe mill has 40 looms." in text_of(request)


def test_placeholders_keep_the_pages_words_from_the_model(server):
    reasoner(server, placeholders=True).invoke(ASKED)
    prompt = text_of(server.requests[-1])
    assert "\\emph{text}" in prompt and "Ghent" not in prompt and "412" not in prompt


def test_placeholders_keep_the_structure():
    table = "\\begin{tabular}{l|r}\n\\multicolumn{2}{c}{%s} \\\\\n%s & %s \\\\\n\\end{tabular}"
    assert with_placeholders(table % ("R\\&D", "Q1", "\\$5 or 4\\%")) == table % (("text",) * 3)


SENTENCE = "The mill beside the river has forty looms and two boilers in its east wing. "


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (f"\\begin{{document}}\n{SENTENCE}", "stops before"),
        (document(f"\\begin{{itemize}}\\item {SENTENCE}"), "never closed"),
        (document(SENTENCE * 6), "repeats itself"),
        (document("\\section{The mill}"), "leaves out most"),
        (SENTENCE, "not LaTeX"),
    ],
)
def test_poor_latex_is_rejected(reply, problem):
    with pytest.raises(UnparseableError, match=problem):
        parse_page(reply, SENTENCE)


@pytest.mark.parametrize(
    "wrapping",
    ["Here:\n```latex\n\\documentclass{article}\n" + document("%s") + "\n```", "```tex\n%s\n```"],
)
def test_fences_and_preambles_are_removed_and_a_pages_own_repeats_pass(wrapping):
    body = f"\\section{{A}}\n% of all\n{SENTENCE * 20}".strip()
    assert parse_page(wrapping % body, SENTENCE * 20) == body


@given(st.text(st.sampled_from("ab 1\\{}&%$#_~[]*-"), max_size=60))
def test_faithful_latex_passes_and_its_placeholders_hold_none_of_it(text):
    latex = escape_latex(text)
    assert parse_page(document(latex), text) == latex.strip()
    assert not re.search("[ab1]", re.sub(r"\\[a-z]+", "", with_placeholders(latex)))


@pytest.mark.parametrize("file", ["rotated_page.pdf", "scanned.pdf", "title_and_blank_header.xlsx"])
def test_code_writes_a_table_once_and_as_a_grid(cases, file):
    (table,) = read_tables(cases / file)
    latex = page_latex(open_document(cases / file), 1)
    assert [found.to_rows() for found in parse_latex(latex)] == [table.to_rows()]
    assert latex.count(table.to_rows()[1][0]) == 1


def test_code_writes_headings_paragraphs_lists_and_figures(tmp_path):
    lines = [
        "# Results",
        "Sales of wool rose by 5% in the course of the year, while those of",
        "cotton & silk fell.",
        "",
        "Next Steps",
        "",
        "- buy looms",
        "- \\input{x}",
        *[""] * 20,
        "That is the mill.",
    ]
    pdf = pymupdf.open(stream=text_pdf(["\n".join(lines)]))
    Image.effect_noise((200, 150), 90).save(tmp_path / "photo.png")
    pdf[0].insert_image((40, 200, 280, 380), filename=tmp_path / "photo.png")
    assert page_latex(open_document(pdf.tobytes()), 1).split("\n\n") == [
        "\\section*{Results}",
        "Sales of wool rose by 5\\% in the course of the year, while those of "
        "cotton \\& silk fell.",
        "\\subsubsection*{Next Steps}",
        "\\begin{itemize}\n\\item buy looms\n\\item \\textbackslash{}input\\{x\\}\n\\end{itemize}",
        "\\begin{figure}\n\\includegraphics{figures/page1-1}\n\\end{figure}",
        "That is the mill.",
    ]


@pytest.mark.real_model
@pytest.mark.parametrize("writer", ["model", "code"])
def test_a_real_model_answers_and_any_stand_in_is_noted(small_model, writer):
    latex = TableReasoner(small_model, "latex", options={"writer": writer}, max_tokens=40)
    answer = latex.invoke(ASKED | {"pages": [1]})
    (page,) = answer.steps[1].output["latex"]
    assert "40" in page["text"] and "40" in str(answer)
    assert bool(answer.notes) == (page["writer"] != writer)
