"""Stages and answers in a terminal. Text goes through `_plain`, so that none acts as markup."""

import re
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from tablereason.answer import SUPPORT_MEANINGS, Answer, Step

_SHOWN_EVIDENCE = 20


def show_step(console: Console, step: Step) -> None:
    shown = {k: v for k, v in step.output.items() if v and k not in ("evidence", "support")}
    origin = "from the cache" if step.saved.calls else f"{step.seconds:.1f} s"
    line = _plain(f"{step.name} ({origin})", "cyan") + _plain(f"  {_summary(shown)}", "dim")
    console.print(line, no_wrap=True, overflow="ellipsis")


def show_answer(console: Console, answer: Answer) -> None:
    for value in answer.answer or ["Not found."]:
        console.print(_plain(value, "bold"), soft_wrap=True)
    console.print()
    if answer.computation:
        console.print(_plain(f"Calculation: {answer.computation}"), soft_wrap=True)
    console.print(SUPPORT_MEANINGS[answer.support])
    if not answer.evidence:
        return
    place = "Sheet" if answer.evidence[0].sheet else "Page"
    table = Table(place, "Cell", "Row", "Column", "Text", box=None, header_style="dim")
    for cell in answer.evidence[:_SHOWN_EVIDENCE]:
        texts = [cell.address, cell.row_header, cell.column_header, cell.text]
        table.add_row(*map(_plain, [cell.sheet or str(cell.page), *texts]))
    console.print(table)
    if len(answer.evidence) > _SHOWN_EVIDENCE:
        console.print(" and more")


def show_notes(console: Console, answer: Answer) -> None:
    for note in answer.notes:
        console.print(_plain(f"note: {note}", "yellow"), soft_wrap=True)


def _summary(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_summary(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_summary, value))
    return " ".join(str(value).split())


def _plain(text: str, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text), style)
