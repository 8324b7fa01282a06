"""Job files: entries that run flows and small tasks, joined by paths for success and failure."""
