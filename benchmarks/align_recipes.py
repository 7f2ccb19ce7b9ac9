"""Trains DiVA-Former, its adapter baseline and Twin-T, then asks them about unseen tables.

python benchmarks/align_recipes.py WORK_FOLDER [--only NAME ...]

Finished parts in the folder are kept, so a run that was stopped goes on.
"""

import argparse
import json
import re
import time
from contextlib import closing
from itertools import islice
from pathlib import Path
from random import Random
from statistics import fmean
from unittest.mock import patch

import torch
from align_tables import NUMBERS, WORDS
from transformers import AutoProcessor

from tablereason import evaluation
from tablereason.align.data.build import build_data
from tablereason.align.encoding import Encoder, reply_loss
from tablereason.align.features import feature_cache, reusing_features
from tablereason.align.recipes import twin_t_mint as mint
from tablereason.align.sharegpt import TRAIN, VALIDATION, Turn, Writer, list_samples, to_record
from tablereason.align.trainer import StageTrainer
from tablereason.align.training import train
from tablereason.models.images import ImageLimits
from tablereason.models.local import trained
from tablereason.models.local.engine import Engine, load_engine
from tablereason.tables import Table

IMAGE_SIZE, ROWS, UNSEEN_TABLES = 512, 6, 8
MINT_STEPS, MINT_RATE, MINT_PAIRS = 15, 4e-4, 12
SETTINGS = {"max_steps": 60, "batch_size": 1, "image_size": IMAGE_SIZE, "validation_samples": 8}
SETS = {"seen": (24, 0, 0.1), "more": (56, 2, 0.3), "unseen": (UNSEEN_TABLES, 1, 0)}
LONGER = {"max_steps": 120, "checkpoint_steps": 60, "validation_samples": 48}
RUNS = {
    "diva": ("diva", {}, {"learning_rate": 2e-3}),
    "diva-more": ("diva", {}, {"learning_rate": 2e-3, **LONGER}),
    "vision": ("diva", {"method": "direct", "modality": "vision"}, {}),  # the base model
    "text": ("diva", {"method": "direct", "modality": "text"}, {}),
    "both": ("diva", {"method": "direct"}, {}),
    "adapter": ("diva", {"method": "adapter"}, {"learning_rate": 2e-4}),
    "twin-t": ("twin-t", {"lora": True}, {"learning_rate": 4e-4, "max_steps": 30}),
}


def make_data(folder, count, seed, validation_share):
    """The output of `align data`, cut down to its preference pairs and to short questions."""
    random = Random(seed)
    (folder / "tables").mkdir(parents=True)
    for number in range(count):
        names = random.sample(WORDS["Name"].split(), ROWS)
        header = ["Name", *random.sample([name for name in NUMBERS if name != "Total"], 3)]
        rows = [[name, *map(str, random.sample(range(10, 100), 3))] for name in names]
        (folder / "tables" / f"{number}.csv").write_text(Table.from_rows([header, *rows]).to_csv())
    data = folder / "data"
    build_data(folder / "tables", data, seed=seed, validation_share=validation_share, workers=1)
    records = [
        (split, sample.kind, sample.read())
        for split in (TRAIN, VALIDATION)
        for sample in list_samples(data, split, ["size", "preference"])
    ]
    for file in data.glob("*/*.jsonl"):
        file.unlink()
    with closing(Writer(data)) as writer, (data / "questions.jsonl").open("w") as listed:
        for split, kind, record in records:
            if kind == "preference":
                writer.add(split, kind, record)
                continue
            (image,), file = record["images"], record["table"]
            table = Table.from_dict(json.loads((data / file).read_text()))
            for question, answer in questions(table, random):
                turn = Turn(f"{question}\nGive a very brief answer.", f"{answer}.")
                writer.add(split, "question", to_record([turn], image, table=file))
                print(
                    json.dumps({"source": image, "question": question, "answer": answer}),
                    file=listed,
                )


def questions(table, random):
    header, *rows = table.to_rows()
    first, second = random.sample(rows, 2)
    a, b, c = random.sample([1, 2, 3], 3)
    yield f"What is the {header[a]} of {first[0]}?", first[a]
    yield f"Whose {header[b]} is {second[b]}?", second[0]
    yield f"Who has the highest {header[c]}?", max(rows, key=lambda row: int(row[c]))[0]


@torch.no_grad()
def measure_mint(model, processor, data, file):
    """Means over unseen pairs. The margin is that of the logits where the twins part."""
    if file.exists():
        return
    encoder, rows = Encoder(Engine(model.eval(), processor), ImageLimits(IMAGE_SIZE)), []
    for sample in islice(list_samples(data, TRAIN, ["preference"]), MINT_PAIRS):
        pair = mint.encode_pair(encoder, sample)
        ch, rj = mint.read_pair(model, pair)
        t = next(t for t, token in enumerate(ch.tokens) if token != rj.tokens[t])
        margin = ch.ell[t] - rj.ell[t]
        terms = {"L_NK": mint.L_NK(ch, rj), "entropy": mint.L_Ent(ch), "L_TV": mint.L_TV(ch, rj)}
        right = (ch.logits.argmax(-1) == ch.tokens)[ch.M_num].float().mean()
        rows.append({"margin": margin, "preferred": margin > 0, "digits right": right, **terms})
    means = {name: round(fmean(float(row[name]) for row in rows), 4) for name in rows[0]}
    file.write_text(json.dumps({"pairs": len(rows), **means}))


def watching_mint(model, data, work):
    """The model between Twin-T's stages is never saved, so it is measured in the trainer."""
    run = StageTrainer.run

    def watched(trainer):
        if trainer.stage.name != "mint":
            return run(trainer)
        trainer.args.max_steps, trainer.args.learning_rate = MINT_STEPS, MINT_RATE
        processor = AutoProcessor.from_pretrained(model)
        with torch.autocast(trainer.model.device.type, enabled=trainer.args.bf16):
            measure_mint(trainer.model, processor, data, work / "mint-before.json")
        log = run(trainer)
        measure_mint(trainer.model, processor, data, work / "mint-after.json")
        return log

    return patch.object(StageTrainer, "run", watched)


def examine(folder, data, out, features):
    """A reply that only holds the answer counts too, so that form alone wins nothing."""
    engine = load_engine(str(folder))
    reads_text = trained.read_recipe(folder)["reads_table_text"]
    model, encoder = engine.model, Encoder(engine, ImageLimits(IMAGE_SIZE), reads_text)
    with reusing_features(model.requires_grad_(False), features):
        evaluation.run(data, out, model=f"local:{folder}", strategy="direct")
        samples = list_samples(data, TRAIN, ["question"])
        loss = fmean(float(reply_loss(model, encoder.encode(sample))) for sample in samples)
    rows = [json.loads(line) for line in (out / "predictions.jsonl").read_text().splitlines()]
    return {
        "questions": len(rows),
        "right": sum(evaluation.answers_match(row["answer"], [row["gold"]]) for row in rows),
        "holds the answer": sum(
            row["gold"] in re.findall(r"\w+", row["prediction"]) for row in rows
        ),
        "failed": sum(bool(row["error"]) for row in rows),
        "loss": round(loss, 3),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--only", nargs="+", default=list(RUNS))
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    for name, settings in SETS.items():
        if not (work / name).exists():
            make_data(work / name, *settings)

    unseen, features = work / "unseen" / "data", feature_cache()
    for name in arguments.only:
        start, folder = time.process_time(), work / name
        recipe, options, settings = RUNS[name]
        if not (folder / trained.RECIPE_FILE).exists():
            with watching_mint(arguments.model, unseen, work):
                seen = work / ("more" if name == "diva-more" else "seen") / "data"
                train(recipe, seen, arguments.model, folder, options, **SETTINGS | settings)
        if not (scores := work / f"{name}-scores.json").exists():
            tower = features if recipe == "diva" else feature_cache()  # DiVA's is the base model's
            scores.write_text(json.dumps(examine(folder, unseen, work / "runs" / name, tower)))
        print(name, scores.read_text())
        print(f"{name}: {time.process_time() - start:.0f} s of CPU time", flush=True)
    for file in sorted(work.glob("mint-*.json"), reverse=True):
        print(file.stem, file.read_text())


if __name__ == "__main__":
    main()
