"""Tells a table's header from its records, in files, documents and web pages alike."""
