import random
from contextlib import closing

import pytest
from support import servers

from windrow.errors import WindrowError


def constrain(db, table):
    if db.kind != "mongodb":
        db.sql(f"create table {table} (k integer, v integer check (v <> 3))")
        return
    with closing(servers.connect(db.url)) as client:
        client.get_database().create_collection(table, validator={"v": {"$ne": 3}})


@pytest.mark.parametrize("mode", ["append", "replace", "upsert", "insert_new"])
def test_a_writer_that_is_ahead_of_its_checkpoint_recovers_rows_counts_and_failures(db, mode):
    chance = random.Random(2)
    rows = [{"k": chance.randrange(25), "v": chance.randrange(5)} for _ in range(60)]
    constrain(db, "calm")
    constrain(db, "t")
    calm = db.load(rows, table="calm", mode=mode, key="k")
    run = db.start(mode=mode, key="k")
    while run.consumed < len(rows):
        run.push(rows[run.consumed : run.consumed + chance.randint(1, 9)])
        chance.choice([run.checkpoint, run.checkpoint, run.kill, lambda: None])()
    run.finish()
    assert calm.failures and (run.failures.keys(), run.counts) == (calm.failures.keys(), calm.counts)
    assert run.deliveries[0].rows == calm.deliveries[0].rows == len(rows) - len(calm.failures)
    for each in (calm, run):
        each.then("accept")
    assert sorted(db.rows()) == sorted(db.rows("calm"))
    assert db.tables() == ["calm", "t"]


@pytest.mark.parametrize("db", ["mongodb"], indirect=True)
@pytest.mark.parametrize("mode", ["append", "upsert"])
def test_documents_that_were_stored_without_their_receipt_are_not_repeated(db, mode):
    rows = [{"k": n} for n in range(5)]
    run = db.start(mode=mode, key="k")
    with closing(servers.connect(db.url)) as client:
        marks = client.get_database().create_collection(run.writer.store.marks, validator={"never": 1})
        with pytest.raises(WindrowError):
            run.push(rows)
        assert len(db.rows()) == 5
        marks.drop()
    run.kill().push(rows)
    assert (run.finish().counts, run.failures, len(db.rows())) == ({"new": 5}, {}, 5)


@pytest.mark.parametrize("db", ["mariadb", "postgres"], indirect=True)
def test_a_dropped_connection_is_named_and_the_run_resumes(db):
    run = db.start()
    run.push([{"n": 1}])
    if db.kind == "mariadb":
        db.sql(f"kill {run.writer.store.db.connection.thread_id()}")
    else:
        db.sql(f"select pg_terminate_backend({run.writer.store.db.connection.info.backend_pid}, 5000)")
    with pytest.raises(WindrowError, match="the connection was lost"):
        run.push([{"n": 2}])
    run.kill().push([{"n": 1}, {"n": 2}])
    run.finish()
    assert db.rows() == [(1,), (2,)]


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_resume_is_refused_once_the_earlier_rows_are_gone(db):
    run = db.start()
    run.push([{"n": 1}])
    run.checkpoint()
    (db.folder / "data.db").unlink()
    with pytest.raises(WindrowError, match="no longer there"):
        run.kill().push([{"n": 2}])


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_receipts_do_not_pile_up(db):
    run = db.start()
    for n in range(20):
        run.push([{"n": n}])
        run.checkpoint()
    assert len(db.rows(run.writer.store.marks)) == 2
