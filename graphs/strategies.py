"""The compiled graphs that langgraph.json names. Run this file to redraw README.md."""

from pathlib import Path

from tablereason.strategies import STRATEGIES, build_graph

grounded = build_graph("grounded")
direct = build_graph("direct")
cot = build_graph("cot")
rot = build_graph("rot")
gls = build_graph("gls")
ocr = build_graph("ocr")
latex = build_graph("latex")

_INTRODUCTION = """# Graphs

Each strategy is a compiled LangGraph graph, which `langgraph.json` exposes. Its input is like
`{"source": "table.png", "question": "..."}`, and `TABLEREASON_MODEL` names the model. A graph
opens whatever path its input names, so serve it only to callers who may read your files.
"""


def diagrams() -> str:
    parts = [_INTRODUCTION]
    for name in STRATEGIES:
        edges = build_graph(name).get_graph().edges
        lines = [f"    {e.source} {'-.->' if e.conditional else '-->'} {e.target}" for e in edges]
        parts.append("\n".join([f"## {name}", "", "```mermaid", "flowchart LR", *lines, "```\n"]))
    return "\n".join(parts)


if __name__ == "__main__":
    Path(__file__).with_name("README.md").write_text(diagrams())
