"""Tests of flows: a run's pages and inputs, recorded beside the flow, and the rows that they must give."""
