"""Throwaway database servers on loopback, and fixtures that give each test a fresh database on one."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

# Where Debian puts programs that are not on PATH.
_OTHER_FOLDERS = [
    Path("/usr/sbin"),
    *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True),
]
_AS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
# Set by .ci/mysql, to the folder of the MySQL that then stands in for MariaDB in every test.
MYSQL = os.environ.get("WINDROW_TEST_MYSQL")


def pytest_collection_modifyitems(config, items):
    """With MySQL standing in, only the tests that reach it are run."""

    def reaches(item):
        return any("mariadb" in name or "mysql" in name for name in (item.name, *item.fixturenames))

    if MYSQL:
        config.hook.pytest_deselected(items=[item for item in items if not reaches(item)])
        items[:] = filter(reaches, items)


class MissingProgram(Exception):
    pass


def program(name):
    found = shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, _OTHER_FOLDERS)))
    if not found:
        raise MissingProgram(f"{name} is not installed")
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def connect(url):
    """A driver's own connection to a URL from this module: DB-API in autocommit, or a MongoDB client."""
    if url.startswith("postgresql:"):
        import psycopg

        return psycopg.connect(url, autocommit=True)
    if url.startswith("mongodb:"):
        import pymongo

        client = pymongo.MongoClient(url, serverSelectionTimeoutMS=1000)
        client.admin.command("ping")
        return client
    if url.startswith("sqlite:"):
        import sqlite3

        return sqlite3.connect(url.removeprefix("sqlite:///"), isolation_level=None)
    from urllib.parse import urlsplit

    import pymysql

    parts = urlsplit(url)
    return pymysql.connect(
        host=parts.hostname, port=parts.port, user=parts.username, database=parts.path[1:], autocommit=True
    )


def query(url, *statements):
    """Run statements, and return the rows of the last one as tuples."""
    with closing(connect(url)) as connection:
        cursor = connection.cursor()
        for statement in statements:
            cursor.execute(statement)
        return list(cursor.fetchall()) if cursor.description else []


@contextmanager
def _serving(command, folder, url, user=None):
    log = folder / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, cwd=folder, user=user)
    try:
        deadline = time.monotonic() + 90
        while True:
            try:
                connect(url).close()
                break
            except Exception as error:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(log.read_text(encoding="utf-8", errors="replace")) from error
                time.sleep(0.05)
        yield
    finally:
        import psutil

        # The data is thrown away, so there is no need to wait for a clean shutdown.
        if server.poll() is None:
            for process in [*psutil.Process(server.pid).children(), server]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        server.wait()


@contextmanager
def _folder(user=None):
    with tempfile.TemporaryDirectory(prefix="windrow-server-", ignore_cleanup_errors=True) as name:
        if user:
            shutil.chown(name, user)
        yield Path(name)


def mariadb(*options):
    """Yield the URL of a new server, without a database name. `options` go to the server."""
    return (_mysql if MYSQL else _mariadb)(*options)


@contextmanager
def _mysql(*options):
    port = free_port()
    with _folder() as folder:
        shutil.copytree(Path(MYSQL, "empty"), folder / "data")
        place = [f"--datadir={folder / 'data'}", f"--socket={folder / 'socket'}", f"--port={port}"]
        text = ["--character-set-server=utf8mb4", "--collation-server=utf8mb4_0900_ai_ci"]
        lean = ["--mysqlx=0", "--performance-schema=0", "--sync-binlog=0"]
        command = [Path(MYSQL, "serve"), "--bind-address=127.0.0.1", *place, *text, *lean, *options]
        url = f"mysql://root@127.0.0.1:{port}"
        with _serving(command, folder, url):
            yield url


@contextmanager
def _mariadb(*options):
    install, server, port = program("mariadb-install-db"), program("mariadbd"), free_port()
    with _folder() as folder:
        common = ["--no-defaults", f"--datadir={folder / 'data'}", *(["--user=root"] if _AS_ROOT else [])]
        # A server that starts deletes the temporary tables in its folder for them, whoever made them.
        common.append(f"--tmpdir={folder}")
        setup = [install, *common, "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(setup, check=True, capture_output=True)
        place = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder / 'socket'}"]
        # The character set is the one that Debian's configuration gives a server.
        command = [server, *common, *place, "--character-set-server=utf8mb4", *options]
        url = f"mysql://root@127.0.0.1:{port}"
        with _serving(command, folder, url):
            yield url


@contextmanager
def postgres(*options):
    """Yield the URL of a new server, without a database name. `options` go to postgres."""
    install, server, port = program("initdb"), program("postgres"), free_port()
    user = "nobody" if _AS_ROOT else None  # PostgreSQL refuses to run as root
    with _folder(user) as folder:
        data = ["-D", str(folder / "data")]
        setup = [install, *data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
        subprocess.run(setup, check=True, capture_output=True, cwd=folder, user=user)
        command = [server, *data, "-h", "127.0.0.1", "-p", str(port), "-k", "", *options]
        url = f"postgresql://postgres@127.0.0.1:{port}"
        with _serving(command, folder, url, user):
            yield url


@contextmanager
def pgbouncer(postgres_url, *settings, pools=""):
    """Yield the URL of a new pooler in transaction mode. `settings` are lines; `pools` ends each database's."""
    server, port = program("pgbouncer"), free_port()
    user = "nobody" if _AS_ROOT else None
    with _folder(user) as folder:
        lines = [
            "[databases]",
            f"* = host=127.0.0.1 port={postgres_url.rpartition(':')[2]} user=postgres {pools}",
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {port}",
            "unix_socket_dir =",
            "auth_type = any",
            "pool_mode = transaction",
            "server_idle_timeout = 5",  # each test has a database, and so a pool, of its own
            "query_wait_timeout = 30",
            *settings,
        ]
        (folder / "pgbouncer.ini").write_text("\n".join(lines), encoding="utf-8")
        url = f"postgresql://postgres@127.0.0.1:{port}"
        with _serving([server, "pgbouncer.ini"], folder, f"{url}/postgres", user):
            yield url


@contextmanager
def mongodb(*options):
    """Yield the URL of a new server, without a database name. `options` go to mongod."""
    server, port = program("mongod"), free_port()
    with _folder() as folder:
        place = ["--bind_ip", "127.0.0.1", "--port", str(port), "--nounixsocket"]
        command = [server, "--dbpath", str(folder), *place, "--wiredTigerCacheSizeGB", "0.25", *options]
        url = f"mongodb://127.0.0.1:{port}"
        with _serving(command, folder, url):
            yield url


def fresh_database(server_url):
    """The URL of a new, empty database on a server."""
    name = f"test_{uuid.uuid4().hex[:12]}"
    if not server_url.startswith("mongodb:"):
        query(server_url, f"create database {name}")
    return f"{server_url}/{name}"


def or_skip(server):
    try:
        with server as url:
            yield url
    except MissingProgram as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def mariadb_server():
    yield from or_skip(mariadb("--innodb-flush-log-at-trx-commit=0"))


@pytest.fixture(scope="session")
def postgres_server():
    yield from or_skip(postgres("-c", "fsync=off"))


@pytest.fixture(scope="session")
def pgbouncer_server(postgres_server):
    """It wipes the session after each transaction, as if the next always got another connection."""
    yield from or_skip(pgbouncer(postgres_server, "server_reset_query_always = 1"))


@pytest.fixture(scope="session")
def mongodb_server():
    yield from or_skip(mongodb())


@pytest.fixture
def mariadb_url(mariadb_server):
    return fresh_database(mariadb_server)


@pytest.fixture
def postgres_url(postgres_server):
    return fresh_database(postgres_server)


@pytest.fixture
def pgbouncer_url(pgbouncer_server, postgres_url):
    return f"{pgbouncer_server}/{postgres_url.rpartition('/')[2]}"


@pytest.fixture
def mongodb_url(mongodb_server):
    return fresh_database(mongodb_server)
