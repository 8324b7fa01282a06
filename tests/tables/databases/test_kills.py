"""Each mode on each database, killed while it writes and again while it recovers."""

from random import Random

import pytest
from support.publishing import killed

import windrow

OLD, NEW = [(n, "old") for n in (1, 2, 99)], [(n, "new") for n in range(1, 31)]
EXPECTED = {
    "append": OLD + NEW,
    "replace": NEW,
    "upsert": [*NEW, (99, "old")],
    "sync": NEW,
    "insert_new": OLD + NEW[2:],
}


@pytest.mark.parametrize("mode", EXPECTED)
def test_a_killed_run_leaves_each_row_once(flows, db, mode, request):
    chance = Random(request.node.name)
    db.load([{"n": n, "v": v} for n, v in OLD])
    flow = flows.write(f"""
        - range: {{start: 1, end: 30, into: n}}
        - template: {{text: new, into: v}}
        - write_table: {{db: "{db.url}", table: t, mode: {mode}, key: n}}
    """)
    assert killed(flow, "write", chance.randint(2, 5))
    assert (db.rows() == OLD) == (mode == "replace"), "the kill must strike in mid-load"
    # A resume and a plain run must come to the same.
    resume = chance.random() < 0.5
    moment = chance.choice([("write", 1), ("delivery", 1), ("checkpoint", chance.randint(1, 3))])
    assert killed(flow, *moment, "resume" if resume else "run")
    assert windrow.run(flow, resume=resume).status == "complete"
    assert (sorted(db.rows()), db.tables()) == (sorted(EXPECTED[mode]), ["t"])
