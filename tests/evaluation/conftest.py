import json

import pytest
from fake_server import completion, instance_of, schema_in, text_of
from PIL import Image


@pytest.fixture
def picture(tmp_path):
    """Saves a small image; equal shades give equal images."""

    def save(name="table.png", shade=255):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (64, 48), shade).save(file)
        return file

    return save


@pytest.fixture
def write(tmp_path):
    def save(name, records):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        lines = "".join(json.dumps(record) + "\n" for record in records)
        file.write_text(lines if file.suffix == ".jsonl" else json.dumps(records))
        return file

    return save


@pytest.fixture
def questions(picture, write):
    """Questions "q0?", "q1?" and so on, whose gold answers are "a0", "a1" and so on."""

    def save(count, **fields):
        picture()
        records = [
            {"source": "table.png", "question": f"q{n}?", "answer": f"a{n}", **fields}
            for n in range(count)
        ]
        return write("questions.jsonl", records)

    return save


@pytest.fixture
def answering(server):
    """Has the server answer each question that holds a key, with its value or Response."""

    def teach(answers):
        def respond(request):
            reply = instance_of(schema_in(request))
            for key, answer in answers.items():
                if key in text_of(request):
                    if not isinstance(answer, str | list):
                        return answer
                    reply |= {"answer": answer} if "answer" in reply else {}
            return completion(reply)

        server.respond = respond

    return teach


@pytest.fixture
def model(server):
    return {"model": "vllm:m", "base_url": server.url, "strategy": "direct"}


@pytest.fixture
def model_options(server):
    return "--model", "vllm:m", "--base-url", server.url, "--strategy", "direct"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def rows(out):
    def read(folder=out):
        return [*map(json.loads, (folder / "predictions.jsonl").read_text().splitlines())]

    return read
