import json
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from fake_server import completion, failure, follow_schema, text_of

from tablereason.errors import AuthenticationError, InputError, QuotaError, SetupError
from tablereason.evaluation import estimate, run, score
from tablereason.evaluation.folder import RunFolder


def asked(server):
    return [text_of(request).split("Question: ")[1].split()[0] for request in server.requests]


def test_a_row_holds_the_record_the_answer_and_the_prediction(
    questions, answering, model, out, rows
):
    answering({"q0?": ["a0"]})
    progress = run(questions(1, id=7, steps="mine"), out, **model)
    (row,) = rows()
    assert (row["id"], row["question"], row["gold"], row["input_steps"]) == (7, "q0?", "a0", "mine")
    assert (row["answer"], row["prediction"], row["error"]) == (["a0"], "a0", None)
    assert row["usage"] == progress.usage.model_dump() and progress.usage.calls == 1
    manifest = json.loads((out / "run.json").read_text())
    assert (manifest["format_version"], manifest["settings"]["strategy"]) == (1, "direct")


def test_gold_and_passwords_stay_where_they_are(questions, server, model, out):
    model["base_url"] = server.url.replace("//", "//me:hunter2hunter2@")
    run(questions(1, answer="the-gold"), out, **model)
    assert "the-gold" not in json.dumps(server.requests)
    assert not any("hunter2" in file.read_text() for file in out.iterdir())


def test_questions_about_one_image_run_together(picture, write, server, model, out):
    names = [picture(f"{n}.png", n).name for n in range(2)]
    records = [{"source": names[n % 2], "question": f"q{n}"} for n in range(5)]
    run(write("q.jsonl", records), out, concurrency=1, **model)
    assert asked(server) == ["q0", "q2", "q4", "q1", "q3"]


def test_so_many_questions_are_in_flight(questions, server, model, out):
    together, inside, counts = threading.Barrier(4, timeout=30), [], []

    def respond(request):
        inside.append(1)
        counts.append(len(inside))
        together.wait()
        inside.pop()
        return follow_schema(request)

    server.respond = respond
    assert run(questions(12), out, concurrency=4, **model).failed == 0
    assert max(counts) == 4


def test_bad_items_are_recorded_and_only_they_are_retried(
    picture, write, server, answering, model, out, rows
):
    picture()
    good = {"source": "table.png", "question": "good"}
    records = [good, good | {"source": "late.png", "question": "late"}, good | {"question": "bad"}]
    file = write("q.jsonl", [*records, {"source": "table.png"}, good | {"question": " "}, "torn"])
    answering({"bad": failure(400, "no such parameter")})
    progress = run(file, out, cache=False, **model)
    assert (progress.done, progress.failed) == (6, 5)
    errors = " ".join(row["error"] or "" for row in rows())
    for cause in ("late.png", "no such parameter", "has no question", "Record 6"):
        assert cause in errors
    picture("late.png")
    answering({})
    server.requests.clear()
    assert run(file, out, cache=False, **model).failed == 3
    assert sorted(asked(server)) == ["bad", "late"]
    assert len(rows()) == 6


def test_identical_records_are_separate_items(picture, write, model, out, rows):
    file = write("q.jsonl", [{"source": picture().name, "question": "q"}] * 2)
    for _ in range(2):
        run(file, out, **model)
    assert len(rows()) == 2


@pytest.mark.parametrize(("cut", "repeated"), [(1, []), (40, ["q2?"])])
def test_a_torn_last_line_is_mended(questions, server, model, out, rows, cut, repeated):
    run(questions(3), out, concurrency=1, cache=False, **model)
    file = out / "predictions.jsonl"
    file.write_bytes(file.read_bytes()[:-cut])
    server.requests.clear()
    run(questions(4), out, concurrency=1, cache=False, **model)
    assert asked(server) == [*repeated, "q3?"]
    assert [row["question"] for row in rows()] == ["q0?", "q1?", "q2?", "q3?"]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes(questions, server, model, model_options, out, rows, ending):
    def respond(request):
        response = follow_schema(request)
        response.delay = 0.05
        return response

    server.respond, file = respond, questions(40)
    program = Path(sys.executable).with_name("tablereason")
    options = "--out", out, "--no-cache", "--concurrency", "4"
    command = [program, "run", file, *options, *model_options]

    def heed_interrupts():  # a shell's background jobs ignore them
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    piped = {"stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, preexec_fn=heed_interrupts, **piped) as process:
        while len(server.requests) < 12 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(ending)
        assert ("the same command resumes" in process.stderr.read()) == (ending == signal.SIGINT)
    saved = list(RunFolder(out).rows())
    assert 8 <= len(saved) < 40
    run(file, out, cache=False, **model)
    assert rows()[: len(saved)] == saved
    assert sorted(row["question"] for row in rows()) == sorted(f"q{n}?" for n in range(40))
    assert len(server.requests) <= 40 + 4


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"model": "vllm:other"}, "model was m"),
        ({"strategy": "cot"}, "strategy was direct"),
        ({"top_pages": 2}, "top_pages was 4"),
        ({"prompts": {"direct": "{{ question }}"}}, "the prompt direct was"),
        ({"prompts": {"task": "{{ question }}"}}, "the prompt task was"),
        ({"prompts": {"reply_format": "JSON!"}}, "the prompt reply_format was"),
        ({"limit": 1}, "not among those chosen"),
    ],
)
def test_other_settings_are_refused(questions, model, out, rows, change, named):
    run(questions(2), out, **model)
    before = rows()
    with pytest.raises(SetupError, match=named):
        run(questions(2), out, **model | change)
    assert rows() == before


def test_a_prompt_that_no_answer_needed_may_change(questions, model, out):
    run(questions(2), out, limit=1, **model)
    unused = dict.fromkeys(["align_size", "judge_case", "cot", "repair"], "Another wording.")
    progress = run(questions(2), out, prompts=unused, **model)
    assert (progress.earlier, progress.done) == (1, 2)


def test_rows_that_name_no_prompts_are_scored_but_not_added_to(questions, model, out, rows):
    run(questions(1), out, **model)
    (row,) = rows()
    del row["item"]["prompts"]
    (out / "predictions.jsonl").write_text(json.dumps(row) + "\n")
    assert score(out).items == 1
    with pytest.raises(SetupError, match="an earlier version made it"):
        run(questions(2), out, **model)


def test_a_changed_file_is_refused_but_not_one_saved_again(questions, picture, model, out):
    file = questions(1)
    run(file, out, **model)
    picture(shade=0)
    with pytest.raises(SetupError, match=r"table\.png has changed"):
        run(file, out, **model)
    picture()
    assert run(file, out, **model).earlier == 1


def test_a_moved_dataset_resumes_and_a_second_one_does_not(picture, write, model, out, tmp_path):
    write("a/questions.jsonl", [{"source": picture("a/table.png").name, "question": "q"}])
    run(tmp_path / "a", out, **model)
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    with pytest.raises(SetupError, match="the dataset was in"):
        run(tmp_path / "b", out, **model)
    shutil.rmtree(tmp_path / "a")
    assert run(tmp_path / "b", out, **model).earlier == 1


def test_a_live_run_keeps_its_folder(questions, model, out):
    with RunFolder(out).locked(), pytest.raises(SetupError, match="Another run"):
        run(questions(1), out, **model)


@pytest.mark.parametrize("name", ["run.json", "predictions.jsonl"])
def test_the_files_of_another_program_are_left_alone(questions, model, out, name):
    out.mkdir()
    (out / name).write_text('{"mine": 1}\n')
    with pytest.raises(InputError, match=name):
        run(questions(1), out, **model)
    assert (out / name).read_text() == '{"mine": 1}\n'


@pytest.mark.parametrize(
    ("response", "error"),
    [(failure(401), AuthenticationError), (failure(429, type="insufficient_quota"), QuotaError)],
)
def test_a_bad_key_or_spent_quota_stops_at_once(
    questions, server, answering, model, out, rows, response, error
):
    answering({"q2?": response})
    with pytest.raises(error):
        run(questions(30), out, concurrency=1, **model)
    assert (len(server.requests), len(rows())) == (3, 2)


def test_a_dead_server_ends_the_run(questions, server, answering, model, out, monkeypatch):
    monkeypatch.setattr("tablereason.evaluation.worker.MAX_OUTAGES_IN_A_ROW", 3)
    answering({"q": failure(503)})
    with pytest.raises(SetupError, match="3 items in a row"):
        run(questions(30), out, concurrency=1, **model)
    assert set(asked(server)) == {"q0?", "q1?", "q2?"}


def test_a_rate_limit_is_waited_out(questions, server, model, out):
    server.script, times = [failure(429, headers={"retry-after-ms": 300})], []
    run(questions(1), out, on_progress=lambda _: times.append(time.monotonic()), **model)
    assert score(out).errors == 0
    assert times[-1] - times[0] >= 0.3


def test_a_larger_sample_extends_a_smaller(questions, server, model, out):
    run(questions(50), out, limit=3, seed=1, cache=False, **model)
    assert sorted(asked(server)) != ["q0?", "q1?", "q2?"]
    run(questions(50), out, limit=5, seed=1, cache=False, **model)
    assert len(set(asked(server))) == len(server.requests) == 5


def test_an_unknown_dataset_lists_the_known(questions, model, out):
    with pytest.raises(InputError, match="Choose from shops"):
        run(questions(1, dataset="shops"), out, datasets=["shop"], **model)


async def test_it_runs_inside_an_event_loop(questions, model, out):
    assert run(questions(1), out, **model).done == 1


def test_a_dry_run_counts_and_sends_nothing(questions, write, server, model, out):
    file, model = questions(30), model | {"strategy": "gls"}
    run(file, out, limit=5, **model)
    with file.open("a") as stream:
        stream.write('{"source": "gone.png", "question": "q"}\n')
    found = estimate(file, out, **model)
    assert (found.items, found.pending, found.unusable, found.usage.calls) == (31, 26, 1, 75)
    assert len(server.requests) == 15
    tokens = sum(len(text_of(request)) for request in server.requests) / 4 * 5
    assert found.usage.input_tokens == pytest.approx(tokens, rel=0.2)


@pytest.mark.parametrize("name", ["vllm:large-70B", "local:org/small-500M"])
def test_a_dry_run_rehearses_the_default_strategy(write, tmp_path, name):
    (tmp_path / "t.csv").write_text("Shop,Sales 2020,Sales 2021\nQuay,12,14\nPier,7,9\n")
    file = write("q.jsonl", [{"source": "t.csv", "question": "What were the sales of Quay?"}])
    assert 1 <= estimate(file, model=name).usage.calls <= 3


def test_a_dry_run_needs_no_key(questions, cli):
    options = "--model", "openai:gpt-5.4-mini", "--strategy", "direct"
    status, output, _ = cli("run", questions(2), "--dry-run", *options)
    assert (status, output.splitlines()[0]) == (0, "2 items, 2 to do: questions 2")


def test_the_command_reports_progress_and_failures(questions, answering, cli, model_options, out):
    answering({"q1?": failure(400)})
    status, output, notes = cli("run", questions(3), "--out", out, *model_options)
    assert (status, output) == (0, "")
    for part in ("items/s", "tokens in", "left", "1 failed", "2 of 3 items are answered"):
        assert part in notes


def test_the_command_fails_if_nothing_is_answered(questions, cli, model_options, out):
    status, _, notes = cli("run", questions(1, source="gone.png"), "--out", out, *model_options)
    assert status == 1
    assert "gone.png" in notes.splitlines()[-1]


class TestReplyCache:
    @pytest.fixture
    def calls(self, questions, server, model, tmp_path):
        """How many calls a run into a new folder makes."""

        def count(**changes):
            before = len(server.requests)
            run(questions(1), tmp_path / f"run{time.monotonic_ns()}", **model | changes)
            return len(server.requests) - before

        return count

    def test_each_model_and_prompt_has_its_own_entry(self, calls):
        variants = {}, {"model": "vllm:other"}, {"prompts": {"direct": "Say: {{ question }}"}}
        assert [calls(**variant) for variant in variants] == [1, 1, 1]
        assert [calls(**variant) for variant in variants] == [0, 0, 0]
        assert calls(cache=False) == calls(max_tokens=50) == 1

    @pytest.mark.parametrize("text", ['{"answer": ["75,6', '{"answer": [' + '"Harbour 148", ' * 99])
    def test_a_cut_off_reply_is_reported_and_not_kept(
        self, calls, questions, answering, model, out, rows, text
    ):
        answering({"q0?": completion(text, "length")})
        run(questions(1), out, **model)
        assert "cut off" in rows()[0]["error"]
        assert (rows()[0]["prediction"], rows()[0]["usage"]["calls"]) == ("", 2)
        answering({})
        assert calls() == 1

    def test_it_can_be_shown_and_cleared(self, calls, cli):
        calls()
        assert "replies: 1 entries" in cli("cache")[1]
        assert cli("cache", "clear", "reply")[0] == 1
        assert cli("cache", "clear")[0] == 0
        assert calls() == 1

    def test_it_keeps_to_its_size(self, monkeypatch, questions, answering, model, out, cli):
        monkeypatch.setattr("tablereason.cache.SIZE_LIMIT_BYTES", 500_000)
        answering({"q": ["x" * 100_000]})
        run(questions(12), out, concurrency=1, **model)
        assert int(cli("cache")[1].split("replies: ")[1].split()[0]) <= 5
