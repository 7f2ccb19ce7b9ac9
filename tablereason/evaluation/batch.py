"""Runs in rounds through OpenAI's Batch API or `vllm run-batch`.

Each round runs every unfinished item from its start. Calls whose results have been taken in are
replayed; the first that has none is written to a file, and the item waits for the next round.
"""

import json
import os
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

import diskcache
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from tablereason.errors import InputError, LimitError, SetupError, TableReasonError
from tablereason.evaluation.folder import read_lines, to_line
from tablereason.evaluation.plan import Job
from tablereason.evaluation.records import Record
from tablereason.evaluation.worker import Worker
from tablereason.models.openai import CompatibleEndpoint

MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
# These say what is wrong with the request. After any other failure it is simply sent again.
_FINAL_STATUSES = (200, 400, 413, 422)


class _DeferredError(TableReasonError):
    """The call has been written out. It is no ModelError, since strategies recover from those."""


@dataclass
class _Calls:
    replayed: list[str] = field(default_factory=list)
    is_waiting: bool = False


_calls: ContextVar[_Calls] = ContextVar("calls")


class _BatchChat(ChatOpenAI):
    exchange: Any = None

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        body = self._get_request_payload(messages, stop=stop, **kwargs)
        body |= body.pop("extra_body", {})
        reply = self.exchange({k: v for k, v in body.items() if k not in ("timeout", "stream")})
        return self._create_chat_result(reply)


class BatchWorker(Worker):
    def __init__(self, worker: Worker, folder: Path, files: list[Path]) -> None:
        """The request files are added to `files` as they are begun."""
        caller = worker.reasoner.caller
        if not isinstance(caller.endpoint, CompatibleEndpoint):
            raise SetupError("Batch files are in OpenAI's format. Use an openai: or vllm: model.")
        super().__init__(worker.benchmark, worker.reasoner, worker.gold_pages)
        chat = _BatchChat(
            model=caller.endpoint.name,
            api_key=SecretStr("not-needed"),
            use_responses_api=False,
            disable_streaming=True,
            exchange=self._exchange,
        )
        # Without an identity the reply cache is not used, so that each row has its whole cost.
        caller.endpoint = replace(caller.endpoint, chat=chat, identity=None)
        self._folder, self._files = folder, files
        self._results = diskcache.Index(str(folder / "results"))
        self._stream: IO[bytes] | None = None
        self._written: set[str] = set()
        self._spoiled: set[str] = set()
        self._in_file = 0

    def take_in(self, files: Iterable[str | os.PathLike[str]]) -> list[str]:
        """Keeps the results, removes the last round's requests, and gives notes for the user."""
        for file in map(Path, files):
            if not file.is_file():
                raise InputError(f"There is no file {file}. Check the path.")
            for line in read_lines(file):
                if "custom_id" not in line or not line.keys() & {"response", "error"}:
                    raise InputError(f"{file} holds no batch results. Give the output file.")
                if body := _final_body(line):
                    self._results[line["custom_id"]] = json.dumps(body)
        lacking = 0
        for file in self._folder.glob("requests-[0-9][0-9][0-9][0-9].jsonl"):
            lacking += sum(line["custom_id"] not in self._results for line in read_lines(file))
            file.unlink()
        note = (
            f"{lacking} requests of the last round have no result and are written again. "
            "If their results are still to come, wait for those, or they are paid for twice."
        )
        return [note] if lacking else []

    async def row(self, job: Job) -> Record | None:
        _calls.set(calls := _Calls())
        row = None
        try:
            row = await super().row(job)
        finally:
            if calls.replayed and not calls.is_waiting and (not row or row["error"]):
                self._spoiled.add(calls.replayed[-1])
        return None if calls.is_waiting else row

    def close(self) -> None:
        if self._stream:
            self._stream.close()
        for custom_id in self._spoiled:  # so that a retry asks afresh
            del self._results[custom_id]
        self._results.cache.close()

    def _exchange(self, body: dict[str, Any]) -> dict[str, Any]:
        custom_id = sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()[:32]
        if result := self._results.get(custom_id):
            _calls.get().replayed.append(custom_id)
            return json.loads(result)
        if custom_id not in self._written:
            request = {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions"}
            self._write(to_line(request | {"body": body}))
            self._written.add(custom_id)
        _calls.get().is_waiting = True
        raise _DeferredError("The call waits for the next batch.")

    def _write(self, line: bytes) -> None:
        if len(line) > MAX_BYTES:
            raise LimitError("The request is too large for a batch file. Give fewer pages.")
        try:
            stream = self._stream
            if not stream or self._in_file == MAX_REQUESTS or stream.tell() + len(line) > MAX_BYTES:
                if stream:
                    stream.close()
                self._files.append(self._folder / f"requests-{len(self._files) + 1:04}.jsonl")
                self._stream = stream = self._files[-1].open("wb")
                self._in_file = 0
            stream.write(line)
        except OSError as error:
            raise SetupError(f"Cannot write to {self._folder}: {error.strerror}.") from None
        self._in_file += 1


def _final_body(line: Record) -> dict[str, Any] | None:
    response = line.get("response") or {}
    status, body = response.get("status_code"), response.get("body")
    if status not in _FINAL_STATUSES:
        return None
    if status == 200:
        return body
    # vLLM puts the error beside the response, OpenAI inside it.
    error = body or line.get("error")
    error = error.get("error", error) if isinstance(error, dict) else {"message": str(error)}
    return {"error": {"message": f"{error.get('message')} [{error.get('code')}]", "code": status}}
