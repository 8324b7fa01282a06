"""Requests, pages and selectors. Worker processes import this package, so it does without Polars."""
