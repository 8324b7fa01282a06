"""Redis as a source and a sink of rows."""
