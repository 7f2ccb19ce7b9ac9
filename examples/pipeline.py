"""A LangChain pipeline that asks several questions at once, and keeps only confirmed answers.

python examples/pipeline.py examples/table.png "How many branches are there?" "Who is the boss?"
"""

import asyncio
import sys

from langchain_core.runnables import RunnableLambda

from tablereason import Answer, TableReasoner

source, *questions = sys.argv[1:]


def confirmed(answer: Answer) -> str:
    return str(answer) if answer.evidence else "no cell confirms an answer"


request = RunnableLambda(lambda question: {"source": source, "question": question})
pipeline = request | TableReasoner() | confirmed

for question, reply in zip(questions, asyncio.run(pipeline.abatch(questions)), strict=True):
    print(f"{question} {reply}")
