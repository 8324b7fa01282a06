"""Unattended work: jobs that chain flows, the queue, schedules and alerts."""
