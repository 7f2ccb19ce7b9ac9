"""Measures that belong to no single benchmark."""
