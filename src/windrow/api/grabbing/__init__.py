"""The parts of `grab`."""
