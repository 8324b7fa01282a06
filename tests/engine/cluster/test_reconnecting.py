from queue import SimpleQueue

from windrow.engine.workers.cluster.messages import Member, Standing, version
from windrow.engine.workers.cluster.pool import RemotePool
from windrow.engine.workers.pool import Order


def test_no_order_is_stranded_between_an_outage_and_the_next_connection():
    pool, returned = RemotePool("redis://127.0.0.1/0", SimpleQueue(), lambda warning: None), []
    member = Member("id", "w0", version(), serving={"old": Standing(ready=True)})
    pool.on_connect("old", SimpleQueue(), 0)
    pool.on_heartbeat(member, True, 0)
    assert pool.connections(8) == 1
    pool.on_outage("reset", 1)
    pool.on_heartbeat(member, True, 2)
    assert pool.connections(8) == 0
    pool.submit(order := Order(b"", b"", lambda body, worker: None, returned.append))
    pool.on_connect("new", SimpleQueue(), 3)
    assert returned == [order]
