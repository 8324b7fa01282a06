"""A flow as a checked graph of steps, before anything runs."""
