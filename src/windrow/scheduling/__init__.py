"""Unattended work: the queue of runs, schedules and alerts."""
