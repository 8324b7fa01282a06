"""Crashes within this process, which reach moments that a timed kill would hardly ever hit."""

from random import Random
from unittest.mock import patch

import windrow
from windrow.engine.coordinator import Coordinator
from windrow.engine.ledger import Ledger


def run_with_crashes(flow, seed, crashes, **options):
    """Checkpoints fall at random, and the run is cut off just before or after one."""
    pick, commit, due = Random(seed), Ledger.commit, Coordinator._commit_due
    left = None

    def crash_in_turn():
        nonlocal left
        if left is not None and (left := left - 1) == 0:
            raise KeyboardInterrupt

    def risky_commit(ledger):
        crash_in_turn()
        commit(ledger)
        crash_in_turn()

    def random_due(coordinator, now, progressed):
        return due(coordinator, now, progressed) or (progressed and pick.random() < 0.4)

    with patch.object(Ledger, "commit", risky_commit), patch.object(Coordinator, "_commit_due", random_due):
        for _ in range(crashes):
            left = pick.randint(3, 16)
            try:
                return windrow.run(flow, resume=True, batch_rows=pick.choice([1, 2, 5]), **options)
            except KeyboardInterrupt:
                pass
            except windrow.RunError as error:
                if error.result.status != "interrupted":
                    raise
    return windrow.run(flow, resume=True, **options)
