"""Checks a flow, plans it and runs it, with a ledger that survives a kill."""
