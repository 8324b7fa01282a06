"""Selectors learned from examples, and tried on every page at hand."""
