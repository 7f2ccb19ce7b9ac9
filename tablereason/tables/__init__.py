"""Tables and their cells."""

from tablereason.tables.html import parse_html
from tablereason.tables.latex import parse_latex
from tablereason.tables.markdown import parse_markdown
from tablereason.tables.spreadsheets import write_xlsx
from tablereason.tables.table import BBox, Cell, Table

__all__ = ["BBox", "Cell", "Table", "parse_html", "parse_latex", "parse_markdown", "write_xlsx"]
