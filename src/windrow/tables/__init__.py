"""Tables at rest: batches, files, databases and SQL."""
