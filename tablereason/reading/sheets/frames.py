"""pandas DataFrames to tables."""

from typing import Any

from tablereason.tables import Table
from tablereason.tables.layout import check_cell_count


def frame_to_table(frame: Any) -> Table:
    """The index becomes columns too, unless it only numbers the rows."""
    check_cell_count(len(frame), len(frame.columns), "The DataFrame")
    depth = frame.columns.nlevels
    labels = [label if depth > 1 else (label,) for label in frame.columns]
    columns = [
        [*map(str, label), *_texts(frame.iloc[:, position])]
        for position, label in enumerate(labels)
    ]
    index = frame.index
    if any(index.names) or index.nlevels > 1 or index.dtype.kind not in "iu":
        columns[:0] = [
            [*[""] * (depth - 1), str(name or ""), *_texts(index.get_level_values(level))]
            for level, name in enumerate(index.names)
        ]
    return Table.from_rows(zip(*columns, strict=True), header_rows=depth)


def _texts(values: Any) -> list[str]:
    if values.dtype == "float64":  # whole numbers turn into floats beside a missing value
        texts = [f"{value:.15g}" if abs(value) < 1e15 else repr(value) for value in values.tolist()]
    else:
        texts = values.astype(str).tolist()
    return ["" if missing else text for text, missing in zip(texts, values.isna(), strict=True)]
