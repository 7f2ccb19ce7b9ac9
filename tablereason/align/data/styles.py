"""Looks for tables that have no picture: a web page, an Excel sheet or rendered Markdown."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from tablereason.reading.drawing import Style
from tablereason.tables import Table


def random_style(table: Table, fonts: Sequence[str], random: Random) -> Style:
    has_merges = any(cell.row_span * cell.col_span > 1 for cell in table.cells)
    looks = [_web_page, _excel] if has_merges else [_web_page, _excel, _markdown]
    style = random.choice(looks)(random)
    # Without lines, a picture does not tell which cells are merged or how many are empty.
    needs_grid = has_merges or not all(cell.text for cell in table.cells)
    return replace(
        style,
        font=random.choice(fonts),
        font_size=random.randint(14, 18),
        rules="grid" if needs_grid else style.rules,
        margin=random.randint(4, 20),
        max_text_width=random.randint(220, 360),
    )


def _web_page(random: Random) -> Style:
    hue, is_dark_header = random.randrange(360), random.random() < 0.5
    return Style(
        text=random.choice(["black", "#212529", f"hsl({hue}, 40%, 15%)"]),
        header_text="white" if is_dark_header else "black",
        header_background=f"hsl({hue}, 50%, {30 if is_dark_header else 85}%)",
        stripe=random.choice([None, "#f2f2f2", f"hsl({hue}, 50%, 94%)"]),
        rules=random.choice(["grid", "grid", "horizontal"]),
        rule_colour=random.choice(["#a2a9b1", f"hsl({hue}, 30%, 60%)"]),
        align=random.choice(["auto", "left", "center"]),
        padding=(random.randint(6, 14), random.randint(3, 8)),
    )


def _excel(random: Random) -> Style:
    return Style(
        header_background=random.choice(["white", "#d9e1f2", "#e2efda", "#fff2cc", "#fce4d6"]),
        rule_colour=random.choice(["#c0c0c0", "black"]),
        padding=(random.randint(3, 8), random.randint(1, 3)),
    )


def _markdown(random: Random) -> Style:
    return Style(
        text="#1f2328",
        header_background="white",
        stripe=random.choice([None, "#f6f8fa"]),
        rules=random.choice(["grid", "horizontal"]),
        rule_colour="#c4ccd4",
        align="left",
        padding=(13, 6),
    )
