"""Reads a page about one thing as one record. Nothing here uses selectors, since selectors use it."""
