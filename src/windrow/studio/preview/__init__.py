"""Previews, which are computed in a process of their own so that they can be killed."""
