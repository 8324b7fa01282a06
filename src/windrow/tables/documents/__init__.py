"""Tables and text from PDF, Word and pictures. What runs in the workers imports no Polars."""
