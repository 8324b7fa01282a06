"""Finds what is on a page without being told: lists, the next page, fields, articles."""
