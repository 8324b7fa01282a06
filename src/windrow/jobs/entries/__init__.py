"""The kinds of entry that a job can have: one file each, named as the kind is."""
