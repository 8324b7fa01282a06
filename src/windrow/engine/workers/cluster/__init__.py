"""Workers on other machines, through Celery.

A run (`pool`, `dispatch`) puts bundles of units on a shared queue as tasks. A worker (`agent`, `node`) has
them done by processes that it keeps for that run (`tenancy`). `messages` is what they tell each other.
"""
