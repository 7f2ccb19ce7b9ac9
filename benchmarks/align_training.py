"""Trains DiSCo and plain recognition for equal steps, then asks both about unseen tables.

python benchmarks/align_training.py WORK_FOLDER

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
from tablereason.models.names import connect
from tablereason.reading import open_document
from tablereason.tables import Table

MAX_ROWS, MAX_COLS, IMAGE_SIZE = 6, 4, 512
REPLY_TOKENS = 16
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


def examine(model, data, features):
    """Asks in DiSCo's wording, and in another under a schema, so that form alone wins nothing."""
    endpoint, rows = connect(f"local:{model}"), []

    def ask(image, text, json_schema=None):
        message = HumanMessage([endpoint.image_part(image, True), endpoint.text_part(text)])
        limit = 2 * REPLY_TOKENS if json_schema else REPLY_TOKENS
        return endpoint.chat.invoke([message], json_schema=json_schema, max_tokens=limit).text

    with reusing_features(load_engine(str(model)).model, features):
        for number, (image, table, (row, col)) in enumerate(unseen_tables(data)):
            random = Random(number)
            replies = {
                "size": ask(image, disco.global_content(table, random).request),
                "cell": ask(image, instruction("local_content", random, row=row, col=col)),
                "size in JSON": ask(
                    image,
                    "Including the header, what are this table's numbers of rows and columns?",
                    schema(rows=COUNT, columns=COUNT),
                ),
                "cell in JSON": ask(
                    image,
                    f"The header is row 1. Find the value in row {row} and column {col}.",
                    schema(value={"type": "string", "maxLength": 16}),
                ),
            }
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--unseen", type=int, default=40)
    arguments = parser.parse_args()
    work, steps = arguments.work, arguments.steps

    # A table gives each recipe three samples, so both see the same pictures for about one epoch.
    sets = {"data": (round(steps / 3 * 1.1), 0.08, 0), "unseen": (arguments.unseen, 0, 1)}
    for name, (count, share, seed) in sets.items():
        if not (work / name).exists():
            write_tables(work / f"{name}-tables", count, MAX_ROWS, MAX_COLS, seed)
            tables = work / f"{name}-tables"
            build_data(tables, work / name, seed=seed, validation_share=share, workers=1)

    print("guessing", guessing(work / "unseen"))
    features = feature_cache()  # the three models share one frozen tower
    for name in ("disco", "base", "recognition"):
        model = arguments.model if name == "base" else work / name
        if name != "base" and not (model / "tablereason_recipe.json").exists():
            start = time.process_time()
            settings = {"batch_size": 1, "image_size": IMAGE_SIZE, "learning_rate": 1e-3}
            train(name, work / "data", arguments.model, model, max_steps=steps, **settings)
            print(f"{name}: {time.process_time() - start:.0f} s of CPU time", flush=True)
        if not (replies := work / f"{name}-replies.json").exists():
            replies.write_text(json.dumps(examine(model, work / "unseen", features), indent=1))
        print(name, scores(json.loads(replies.read_text())), flush=True)


if __name__ == "__main__":
    main()
