import json
import sqlite3
from contextlib import closing

import windrow
from windrow.flow.workspace import Workspace
from windrow.scheduling.queue import Ticket
from windrow.scheduling.store import transaction


def write_format_1(workspace, tickets):
    with closing(sqlite3.connect(workspace.prepare() / "jobs.db")) as db, db:
        db.execute("create table items (kind text, key text, data blob, primary key (kind, key))")
        db.execute("pragma user_version = 1")
        for number, ticket in enumerate(tickets):
            stored = {"id": f"{number:08}", "flow": "flow.yaml", "stamp": workspace.stamp} | ticket
            data = json.dumps(stored, ensure_ascii=False).encode()
            db.execute("insert into items values ('Ticket', ?, ?)", [stored["id"], data])


def test_every_state_of_a_format_1_ticket_is_carried_over(tmp_path):
    space, states = Workspace(tmp_path), ["queued", "launched", "taken", "paused", "cancelled", "failed"]
    write_format_1(space, [{"state": state, "process": 7, "params": {"城市": "聊城"}} for state in states])
    with transaction(space) as store:
        tickets = store.all(Ticket)
    assert [(each.state, each.taken) for each in tickets] == [
        ("queued", False),
        ("running", False),
        ("running", True),
        ("paused", False),
        ("cancelled", False),
        ("failed", False),
    ]
    assert all(each.params == {"城市": "聊城"} for each in tickets)


def test_a_format_1_ticket_whose_process_never_came_up_is_run(flows):
    flows.write('- rows: [{n: "${n}"}]', top="params: {n: }")
    write_format_1(Workspace(flows.folder), [{"state": "launched", "launched": 1.0, "params": {"n": "五"}}])
    assert windrow.wait("00000000", seconds=60, workspace=flows.folder).state == "complete"
    assert windrow.result_of("00000000", workspace=flows.folder).dicts() == [{"n": "五"}]
