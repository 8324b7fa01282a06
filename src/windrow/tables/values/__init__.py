"""Reading and rewriting single values: patterns, numbers, dates, addresses and identifiers."""
