"""Doing a run again from its kept pages: retry, replay, and a run exported for someone else."""
