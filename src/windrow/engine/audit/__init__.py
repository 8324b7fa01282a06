"""Checks of a run's rows before they are trusted, and repairs for what the checks find."""
