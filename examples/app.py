"""Asks from Python, and saves the picture with the evidence marked.

python examples/app.py examples/table.png "Which branch had the most orders in 2025?"
"""

import sys

import tablereason

source, question = sys.argv[1:]
try:
    answer = tablereason.ask(source, question)
except tablereason.TableReasonError as error:
    sys.exit(str(error))

print(f"{answer} ({answer.support})")
for cell in answer.evidence:
    print(f"  {cell.row_header}, {cell.column_header}: {cell.text}")
tablereason.highlight(source, answer).save("evidence.png")
