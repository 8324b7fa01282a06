from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import trustme
from support.brokers import PlainRedis, RabbitMQ, Sentinel
from support.servers import free_port
from support.workers import Workers, wait_until, workers  # noqa: F401

from windrow.engine.history.stopping import STOP_FILE


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """A folder with ca.pem, and server.pem for 127.0.0.1."""
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    return folder


@pytest.fixture(scope="session")
def rabbitmq(tmp_path_factory, certificates):
    """One for all tests, since it is slow to start. It takes messages as large as RabbitMQ 4 does."""
    port = free_port()
    settings = [f"ssl_options.{name} = {certificates / 'server.pem'}" for name in ("certfile", "keyfile")]
    settings += [f"listeners.ssl.1 = 127.0.0.1:{port}", f"max_message_size = {16 << 20}"]
    with closing(RabbitMQ(tmp_path_factory.mktemp("rabbitmq"), *settings)) as server:
        server.tls_port = port
        yield server


@pytest.fixture(params=["redis", "rabbitmq"])
def broker(request, tmp_path_factory):
    if request.param == "rabbitmq":
        yield request.getfixturevalue("rabbitmq")
    else:
        kind = {"redis": PlainRedis, "sentinel": Sentinel}[request.param]
        with closing(kind(tmp_path_factory.mktemp(request.param))) as server:
            yield server


@pytest.fixture
def cluster(broker, tmp_path_factory):
    """As `workers`, on each kind of broker."""
    with closing(Workers(tmp_path_factory.mktemp("workers"), broker.url)) as started:
        yield started


@pytest.fixture
def background():
    """Runs a flow in a thread. `waits` collects what it said that it was waiting for."""
    pool, folders = ThreadPoolExecutor(), []

    def start(flows, steps, broker, top=""):
        waits = []
        folders.append(flows.folder)
        run = pool.submit(
            flows.rows, steps, top, broker=broker, progress=lambda now: waits.append(now.waiting_for or "")
        )
        run.waits_for = lambda text: wait_until(
            lambda: text in "".join(waits[-1:]) or (run.done() and run.result())
        )
        return run

    yield start
    for ledger in (path for folder in folders for path in folder.rglob("ledger.db")):
        (ledger.parent / STOP_FILE).touch()
    pool.shutdown()
