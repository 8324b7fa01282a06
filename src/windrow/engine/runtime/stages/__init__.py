"""Stages: the running form of a graph's steps, advanced in turn by the coordinator."""
