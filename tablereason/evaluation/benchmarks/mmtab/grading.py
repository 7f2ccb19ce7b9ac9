"""MMTab's metrics. Replies are parsed more leniently than by its scorer, and never evaluated."""

import json
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import json_repair

from tablereason.evaluation.benchmarks.mmtab.predictions import PARSERS
from tablereason.evaluation.metrics.matching import answers_match
from tablereason.evaluation.metrics.similarity import bleu_counts, rouge_l, teds
from tablereason.evaluation.metrics.statistics import Grade, f1_tally, point
from tablereason.evaluation.records import Record, as_list, literal
from tablereason.verdicts import meaning_of

_OBJECT = re.compile(r"""\{(?:"(?:[^"\\\n]|\\.)*+"|[^{}])*+\}""")
_OFFICIAL_ANSWER = re.compile(r""".*(\{['"]answer['"]:.*\})""")
_OPTION_LETTER = re.compile(r"^\([A-H]\) ")
_POSITION = r"[(\[]\s*(\d+)\s*,\s*(\d+)\s*[)\]]"
_LOCATION = re.compile(
    r"""['"]value['"]\s*:\s*['"](.*?)['"]\s*,\s*['"]location['"]\s*:\s*['"]?"""
    rf"(?:{_POSITION}|does not exist)",
    re.IGNORECASE,
)
_REGION = re.compile(rf"top.left\W{{1,4}}?{_POSITION}\W{{1,5}}bottom.right\W{{1,4}}?{_POSITION}")
_NO_REGION = re.compile(r"(?i)no merged cell|not (?:contain|have) any merged cell")


def _answers(predicted: str, row: Record) -> Grade:
    found = _objects(predicted, "answer")
    values = [str(value) for value in as_list(found[-1]["answer"])] if found else [predicted]
    gold = [str(value) for value in row["answer_list"]]
    golds = [gold]
    if row["dataset_name"] == "TabMCQ":
        golds.append([_OPTION_LETTER.sub("", value) for value in gold])
    is_right = any(answers_match(values, gold) for gold in golds)
    if row["task_type"] == "TFV" and len(values) == len(gold) == 1 and not is_right:
        is_right = _is_same_verdict(values[0], gold[0])
    is_exact = any(_official_answers(predicted) == set(gold) for gold in golds)
    return {"accuracy": point(is_right), "exact": point(is_exact)}


def _is_same_verdict(predicted: str, gold: str) -> bool:
    """A prompt may offer "entail" where the gold says "entailed"."""
    is_one_word = bool(re.fullmatch(r"\w+", predicted))
    return (
        is_one_word and meaning_of(gold) is not None and meaning_of(predicted) == meaning_of(gold)
    )


def _official_answers(predicted: str) -> set[str]:
    found = _OFFICIAL_ANSWER.match(predicted.replace("\n", " "))
    reply = literal(re.sub("['\"]+", '"', found[1])) if found else None
    answer = reply.get("answer") if isinstance(reply, dict) else None
    if isinstance(answer, list):  # there, a number in a list never equals the gold's text
        return {value if isinstance(value, str) else f"<{value}>" for value in answer}
    return set() if answer is None else {str(answer)}


def _text(predicted: str, row: Record) -> Grade:
    gold = row["output"]
    return {"rouge_l": point(rouge_l(predicted, gold)), "bleu": bleu_counts(predicted, gold)}


def _size(predicted: str, row: Record) -> Grade:
    found = _objects(predicted, "row_number", "column_number")
    sizes = [(size["row_number"], size["column_number"]) for size in found]
    sizes = sizes or re.findall(r"(\d{1,9}) rows? and (\d{1,9}) columns?", predicted) or [("", "")]
    rows, columns = (
        str(a) == str(b) for a, b in zip(sizes[-1], row["answer_list"][0], strict=True)
    )
    return {"accuracy": point(rows and columns), "rows": point(rows), "columns": point(columns)}


def _cell_texts(predicted: str, row: Record) -> Grade:
    def texts(reply: str) -> dict[Any, Any]:
        cells = reversed(_objects(reply, "row_id", "column_id", "cell_value"))  # the first counts
        return {
            (str(cell["row_id"]), str(cell["column_id"])): _spaced(cell["cell_value"]).lower()
            for cell in cells
        }

    return _share_of_cells(texts(predicted), texts(row["output"]))


def _cell_positions(predicted: str, row: Record) -> Grade:
    def positions(reply: str) -> dict[Any, Any]:
        cells = reversed(_LOCATION.findall(reply.replace("\\", "").replace("\n", " ")))
        return {_spaced(text): position for text, *position in cells}

    return _share_of_cells(positions(predicted), positions(row["output"]))


def _share_of_cells(predicted: dict[Any, Any], gold: dict[Any, Any]) -> Grade:
    return {"accuracy": (sum(predicted.get(key) == gold[key] for key in gold), len(gold))}


def _rows_or_columns(predicted: str, row: Record) -> Grade:
    def cells(reply: str, axis: str) -> Counter[tuple[str, str]]:
        lines = {str(x[f"{axis}_id"]): x for x in _objects(reply, f"{axis}_id", "cell_list")}
        return Counter((n, _spaced(c)) for n, x in lines.items() for c in as_list(x["cell_list"]))

    grade: Grade = {}
    for axis in ("row", "column"):
        given, wanted = cells(predicted, axis), cells(row["output"], axis)
        if wanted:
            grade[f"{axis}_f1"] = f1_tally((given & wanted).total(), given.total(), wanted.total())
    return {"f1": tuple(map(sum, zip((0, 0), *grade.values(), strict=True))), **grade}


def _merged(predicted: str, row: Record) -> Grade:
    given, wanted = (set(_REGION.findall(text)) for text in (predicted, str(row["answer_list"])))
    if not wanted:  # MMTab counts "there are none" as one region
        return {"f1": f1_tally(not given and bool(_NO_REGION.search(predicted)), 1, 1)}
    return {"f1": f1_tally(len(given & wanted), len(given), len(wanted))}


def _table(predicted: str, row: Record) -> Grade:
    form = next(
        (form for form in PARSERS if form in row["original_query_type"].lower()), "markdown"
    )
    given, wanted = PARSERS[form](predicted), PARSERS[form](row["output"])
    tally = point(teds(given[0], wanted[0]) if given and wanted else 0)
    return {"teds": tally, f"teds_{form}": tally}


def _objects(reply: str, *keys: str) -> list[dict[str, Any]]:
    """The flat objects in a reply that have these keys, in JSON or as Python writes them."""
    found = (_parse_object(text) for text in _OBJECT.findall(reply) if keys[0] in text)
    return [value for value in found if isinstance(value, dict) and value.keys() >= set(keys)]


def _parse_object(text: str) -> Any:
    try:
        return json.loads(text, parse_float=str, strict=False)
    except (ValueError, RecursionError):
        return literal(text) or json_repair.loads(text)


def _spaced(text: object) -> str:
    return " ".join(str(text).split())


GRADERS: dict[str, Callable[[str, Record], Grade]] = {
    "TQA": _answers,
    "TFV": _answers,
    "text": _text,
    "TSD": _size,
    "TCE": _cell_texts,
    "TCL": _cell_positions,
    "RCE": _rows_or_columns,
    "MCD": _merged,
    "TR": _table,
}
