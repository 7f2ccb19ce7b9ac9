"""The parts of the grounded strategy that are code, not model calls."""
