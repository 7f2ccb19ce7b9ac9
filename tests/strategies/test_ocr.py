import pytest
from fake_server import failure, text_of
from text_pdfs import text_pdf

from tablereason import ask
from tablereason.errors import InputError, LimitError

PAGES = ["The mill has 40 looms. {{ 7 * 7 }}", "It employs 412 people."]


def ask_server(server, pages, **settings):
    settings |= {"model": "vllm:big", "base_url": server.url, "strategy": "ocr"}
    return ask(text_pdf(pages), "How many looms?", pages=f"1-{len(pages)}", **settings)


def prose(word, lines):
    return "\n".join([f"{word} " * 16] * lines)


@pytest.mark.parametrize(("image", "n_images"), [(True, 2), (False, 0)])
def test_the_model_gets_the_text_with_or_without_the_images(server, image, n_images):
    answer = ask_server(server, PAGES, options={"image": image})
    (request,) = server.requests
    assert len(request["messages"][0]["content"]) == n_images + 1
    assert all(page in text_of(request) for page in PAGES)
    assert ("images" in text_of(request)) == image
    assert (answer.answer, answer.pages, answer.usage.calls) == (["x"], [1, 2], 1)


def test_a_page_that_does_not_fit_is_left_out_whole_with_a_note(server):
    pages = [prose("alpha", 40), prose("delta", 40), "omega"]
    answer = ask_server(server, pages, small_model=True)
    prompt = text_of(server.requests[0])
    assert [prompt.count(word) for word in ("alpha", "delta", "omega")] == [640, 0, 1]
    assert (answer.pages, answer.notes) == ([1, 3], ["Page 2 was left out to fit the model."])


@pytest.mark.parametrize("image", [True, False])
def test_an_overflow_drops_the_last_pages_text(server, image):
    server.script = [failure(400, "maximum context length", code="context_length_exceeded")]
    answer = ask_server(server, PAGES, options={"image": image})
    assert PAGES[1] not in text_of(server.requests[1])
    assert (answer.pages, answer.notes) == ([1], ["Page 2 was left out to fit the model."])


def test_a_page_without_text_is_noted_or_without_its_image_refused(server):
    assert ask_server(server, [""]).notes == ["There is no text on page 1."]
    assert ask_server(server, [PAGES[0], ""]).notes == ["There is no text on page 2."]
    with pytest.raises(InputError, match="no text on page 1"):
        ask_server(server, [""], options={"image": False})


def test_a_huge_sheet_is_refused_before_any_call(server):
    rows = b"name,total\n" + b"Smith,12345\n" * 8000
    with pytest.raises(LimitError, match="grounded"):
        ask(rows, "Who?", model="vllm:big", base_url=server.url, strategy="ocr")
    assert not server.requests


@pytest.mark.real_model
@pytest.mark.parametrize("image", [True, False])
def test_a_real_model_answers(small_model, image):
    page = text_pdf(["The mill has 40 looms."], size=(220, 80))
    answer = ask(
        page, "How many looms?", model=small_model, strategy="ocr", options={"image": image}
    )
    assert "40" in str(answer)
