"""Trains DiSCo and plain recognition for equal steps, then asks both about unseen tables.

python benchmarks/align_training.py WORK_FOLDER [--only NAME ...]

`sizes` is DiSCo on more tables, with nothing to learn but the line that states a table's size.
Finished parts in the folder are kept, so a run that was stopped goes on.
"""

import argparse
import json
import re
import time
from collections import Counter
from pathlib import Path
from random import Random

from align_tables import write_tables
from langchain_core.messages import HumanMessage

from tablereason.align.data import disco
from tablereason.align.data.build import build_data
from tablereason.align.data.wording import instruction
from tablereason.align.features import feature_cache, reusing_features
from tablereason.align.sharegpt import TRAIN, list_samples
from tablereason.align.training import train
from tablereason.models.images import ImageLimits, encode
from tablereason.models.local.engine import load_engine
from tablereason.models.local.trained import RECIPE_FILE
from tablereason.models.names import connect
from tablereason.reading import open_document
from tablereason.tables import Table

MAX_ROWS, MAX_COLS, IMAGE_SIZE = 6, 4, 512
REPLY_TOKENS = 16
# A table gives a recipe three samples, so the first two see the same pictures for about one epoch.
SETS = {"data": (73, 0.08, 0), "sizes-data": (170, 0.07, 2), "unseen": (40, 0, 1)}
SETTINGS = {"max_steps": 200, "batch_size": 1, "image_size": IMAGE_SIZE, "learning_rate": 1e-3}
RUNS = {
    "disco": ("disco", "data", {}, {}),
    "recognition": ("recognition", "data", {}, {}),
    "sizes": ("disco", "sizes-data", {"connector": True}, {"max_steps": 300, "batch_size": 2}),
}
COUNT = {"type": "integer", "minimum": 1, "maximum": 99}


def schema(**fields):
    return {"type": "object", "properties": fields, "required": [*fields]} | {
        "additionalProperties": False
    }


def unseen_tables(data):
    """Each table's picture, its grid and the position that is asked for."""
    random = Random(0)
    for sample in list_samples(data, TRAIN, ["size"]):
        record = sample.read()
        table = Table.from_dict(json.loads((data / record["table"]).read_text()))
        picture = open_document(data / record["images"][0]).image()
        yield (
            encode(picture, ImageLimits(IMAGE_SIZE))[0],
            table,
            disco.random_position(table, random),
        )


def examine(model, data, features, only_sizes):
    """Asks in DiSCo's wording, and in another under a schema, so that form alone wins nothing."""
    endpoint, rows = connect(f"local:{model}"), []

    def ask(image, text, json_schema=None):
        message = HumanMessage([endpoint.image_part(image, True), endpoint.text_part(text)])
        limit = 2 * REPLY_TOKENS if json_schema else REPLY_TOKENS
        return endpoint.chat.invoke([message], json_schema=json_schema, max_tokens=limit).text

    with reusing_features(load_engine(str(model)).model, features):
        for number, (image, table, (row, col)) in enumerate(unseen_tables(data)):
            random = Random(number)
            requests = {
                "size": [disco.global_content(table, random).request],
                "cell": [instruction("local_content", random, row=row, col=col)],
                "size in JSON": [
                    "Including the header, what are this table's numbers of rows and columns?",
                    schema(rows=COUNT, columns=COUNT),
                ],
                "cell in JSON": [
                    f"The header is row 1. Find the value in row {row} and column {col}.",
                    schema(value={"type": "string", "maxLength": 16}),
                ],
            }
            asked = [name for name in requests if name.startswith("size") or not only_sizes]
            replies = {name: ask(image, *requests[name]) for name in asked}
            text = table.grid[row - 1][col - 1].text
            rows.append({"size": [table.n_rows, table.n_cols], "text": text, "replies": replies})
    return rows


def scores(rows):
    """Lenient: the first two numbers are the size, and the first line need only hold the text."""
    right = Counter()
    for row in rows:
        for name, reply in row["replies"].items():
            if name.startswith("size"):
                numbers = [*map(int, re.findall(r"\d+", reply)), 0, 0]
                right[f"{name}: rows"] += numbers[0] == row["size"][0]
                right[f"{name}: columns"] += numbers[1] == row["size"][1]
                right[f"{name}: both"] += numbers[:2] == row["size"]
            else:
                right[name] += bool(re.search(rf"(?i)\b{row['text']}\b", reply.split("\n")[0]))
    return dict(right)


def guessing(data):
    """The scores of naming the commonest size, and of reading any position."""
    tables = [table for _, table, _ in unseen_tables(data)]
    return {
        "rows": max(Counter(table.n_rows for table in tables).values()),
        "columns": max(Counter(table.n_cols for table in tables).values()),
        "both": max(Counter((table.n_rows, table.n_cols) for table in tables).values()),
        "cell": round(sum(1 / (table.n_rows * table.n_cols) for table in tables), 1),
    }


def make_data(folder, count, validation_share, seed):
    tables = folder.with_name(f"{folder.name}-tables")
    write_tables(tables, count, MAX_ROWS, MAX_COLS, seed)
    build_data(tables, folder, seed=seed, validation_share=validation_share, workers=1)


def keep_only_sizes(data):
    for file in data.glob("*/*.jsonl"):
        records = [*map(json.loads, file.read_text().splitlines())]
        file.unlink()
        if file.stem == "global_content":
            for _, reply in (record["conversations"] for record in records):
                reply["value"] = reply["value"].split("\n")[0]
            file.write_text("".join(json.dumps(record) + "\n" for record in records))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--only", nargs="+", default=["base", *RUNS])
    arguments = parser.parse_args()
    work = arguments.work
    for name, settings in SETS.items():
        if not (work / name).exists():
            make_data(work / name, *settings)
    keep_only_sizes(work / "sizes-data")

    print("guessing", guessing(work / "unseen"))
    features = feature_cache()  # the models share one frozen tower
    for name in arguments.only:
        model = work / name if name in RUNS else arguments.model
        if name in RUNS and not (model / RECIPE_FILE).exists():
            start, (recipe, data, options, settings) = time.process_time(), RUNS[name]
            train(recipe, work / data, arguments.model, model, options, **SETTINGS | settings)
            print(f"{name}: {time.process_time() - start:.0f} s of CPU time", flush=True)
        if not (replies := work / f"{name}-replies.json").exists():
            rows = examine(model, work / "unseen", features, only_sizes=name == "sizes")
            replies.write_text(json.dumps(rows, indent=1))
        print(name, scores(json.loads(replies.read_text())), flush=True)


if __name__ == "__main__":
    main()
