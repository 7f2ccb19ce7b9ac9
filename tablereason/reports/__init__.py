"""Highlighted images and HTML reports."""
