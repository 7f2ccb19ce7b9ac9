"""Tables and their cells."""

from tablereason.tables.table import BBox, Cell, Table

__all__ = ["BBox", "Cell", "Table"]
