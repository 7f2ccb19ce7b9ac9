"""Asks a model through gls about the unseen tables of align_training.py.

python benchmarks/align_serving.py WORK_FOLDER local:WORK_FOLDER/disco
python benchmarks/align_serving.py WORK_FOLDER vllm:NAME

It also prints each table's size as the model states it, which shows whether an adapter is applied.
"""

import argparse
from base64 import b64decode
from itertools import islice
from pathlib import Path
from random import Random

from align_training import REPLY_TOKENS, unseen_tables
from langchain_core.messages import HumanMessage

from tablereason import TableReasoner
from tablereason.align.data import disco
from tablereason.errors import ModelError
from tablereason.models.names import connect


def stated_size(endpoint, image, request):
    message = HumanMessage([endpoint.image_part(image, True), endpoint.text_part(request)])
    reply = endpoint.chat.invoke([message], **endpoint.arguments(None, REPLY_TOKENS, "size"))
    return reply.text.strip().split("\n")[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("model")
    parser.add_argument("--count", type=int, default=3)
    arguments = parser.parse_args()
    endpoint = connect(arguments.model)
    reasoner = TableReasoner(endpoint, "gls", cache=False)
    tables = islice(unseen_tables(arguments.work / "unseen"), arguments.count)
    for number, (image, table, _) in enumerate(tables):
        request = disco.global_content(table, Random(number)).request
        print(f"{table.n_rows} x {table.n_cols}:", stated_size(endpoint, image, request))
        header, *_, last = table.to_rows()
        question = f"What is the {header[-1]} where {header[0]} is {last[0]}?"
        try:
            answer = reasoner.invoke({"source": b64decode(image.base64), "question": question})
            result = f"{answer.answer} in {answer.usage.calls} calls"
        except ModelError as error:
            result = repr(error)
        print(f"  {question} It is {last[-1]}; gls gives {result}", flush=True)


if __name__ == "__main__":
    main()
