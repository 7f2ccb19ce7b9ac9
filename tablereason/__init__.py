"""Answer questions about tables, and show the cells behind each answer."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tablereason.answer import Answer as Answer
    from tablereason.answer import Step as Step
    from tablereason.errors import TableReasonError as TableReasonError
    from tablereason.question import Question as Question
    from tablereason.reading import read_tables as read_tables
    from tablereason.reasoner import TableReasoner as TableReasoner
    from tablereason.reasoner import ask as ask
    from tablereason.reports.answer_page import report as report
    from tablereason.reports.highlighting import highlight as highlight
    from tablereason.tables import Cell as Cell
    from tablereason.tables import Table as Table

# These libraries report usage unless told not to, and read the switch when they are imported.
for _switch in ("HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY", "OPENVINO_TELEMETRY_OPTOUT"):
    os.environ.setdefault(_switch, "1")

# Imported on first use, so that `import tablereason` and `--help` stay quick.
_MODULE_OF = {
    "Answer": "answer",
    "Cell": "tables",
    "Question": "question",
    "Step": "answer",
    "Table": "tables",
    "TableReasonError": "errors",
    "TableReasoner": "reasoner",
    "ask": "reasoner",
    "highlight": "reports.highlighting",
    "read_tables": "reading",
    "report": "reports.answer_page",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'tablereason' has no attribute {name!r}")
    return getattr(import_module(f"tablereason.{_MODULE_OF[name]}"), name)
