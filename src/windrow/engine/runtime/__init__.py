"""A run under way: its plan, stages and queues, and the ledger that they commit to."""
