"""Streams the stages of Table-GLS from a vLLM server, and shows what its prefix cache saves.

tablereason serve Qwen/Qwen3-VL-8B-Instruct
python examples/vllm_server.py Qwen/Qwen3-VL-8B-Instruct http://127.0.0.1:8000/v1 \
    examples/table.png "Which branch grew fastest?"
"""

import sys

from tablereason import Step, TableReasoner

name, base_url, source, question = sys.argv[1:]
reasoner = TableReasoner(f"vllm:{name}", "gls", base_url=base_url)

for event in reasoner.stream({"source": source, "question": question}):
    usage = event.usage
    label = event.name if isinstance(event, Step) else f"Answer: {event}"
    print(f"{label} ({usage.cached_tokens} of {usage.input_tokens} prompt tokens were cached)")
