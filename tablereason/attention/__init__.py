"""Where an embedded model looks while it answers (Liu et al. 2025, section 4.4)."""

from tablereason.attention.analysis import Analysis, analyse

__all__ = ["Analysis", "analyse"]
