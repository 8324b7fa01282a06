"""The runs of a flow on disk: how they begin and end, and what they leave."""
