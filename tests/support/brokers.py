"""Throwaway brokers on loopback. Each has a `url`, and `fail` and `recover` for an outage."""

import os
import socket
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import pytest
from support.redis_server import Redis
from support.servers import MissingProgram, free_port, program
from support.workers import wait_until

PASSWORD = "br0ker-s3cret"


class PlainRedis(Redis):
    """It comes back empty."""

    def __init__(self, folder):
        super().__init__(folder, "--requirepass", PASSWORD)
        self.url = self.url.replace("//", f"//:{PASSWORD}@")

    fail, recover = Redis.close, Redis.start


class Sentinel:
    """A master, its replica, and a Sentinel with a password of its own. The URL first names one that is down."""

    def __init__(self, folder):
        import redis

        self.running, port = ExitStack(), free_port()
        login = ["--requirepass", PASSWORD, "--masterauth", PASSWORD, "--repl-diskless-sync-delay", "0"]
        self.master = self.running.enter_context(closing(Redis(folder, *login)))
        following = ["--replicaof", "127.0.0.1", str(self.master.port)]
        self.replica = self.running.enter_context(closing(Redis(folder, *login, *following)))
        with redis.Redis("127.0.0.1", self.replica.port, password=PASSWORD) as replica:
            wait_until(lambda: replica.info()["master_link_status"] == "up")
        (folder / "sentinel.conf").write_text(
            f"bind 127.0.0.1\nport {port}\nrequirepass {PASSWORD}2\n"
            f"sentinel monitor crawl 127.0.0.1 {self.master.port} 1\nsentinel auth-pass crawl {PASSWORD}\n"
            "sentinel down-after-milliseconds crawl 2000\nsentinel failover-timeout crawl 5000\n",
            encoding="utf-8",
        )
        command = [program("redis-server"), folder / "sentinel.conf", "--sentinel"]
        process = self.running.enter_context(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL))
        self.running.callback(process.kill)
        wait_until(lambda: listens(port))
        self.client = self.running.enter_context(redis.Redis("127.0.0.1", port, password=f"{PASSWORD}2"))
        wait_until(lambda: [each for each in self.client.sentinel_slaves("crawl") if each["master-port"]])
        down = self.running.enter_context(socket.socket())
        down.bind(("127.0.0.1", 0))
        self.url = (
            f"sentinel://:{PASSWORD}@127.0.0.1:{down.getsockname()[1]};sentinel://:{PASSWORD}@127.0.0.1:{port}"
            f"/1?master_name=crawl&sentinel_password={PASSWORD}2"
        )

    def fail(self):
        self.master.close()

    def recover(self):
        """The master stays dead."""
        wait_until(lambda: self.client.sentinel_master("crawl")["port"] == self.replica.port)

    def close(self):
        self.running.close()


class RabbitMQ:
    """It uses none of the machine's settings, nor its port mapper. `settings` are lines of rabbitmq.conf."""

    def __init__(self, folder, *settings):
        try:
            mapper = program("epmd")
            # What Debian puts on PATH changes to the service's user and folders.
            debian = Path("/usr/lib/rabbitmq/bin/rabbitmq-server")
            self.command = debian if debian.exists() else program("rabbitmq-server")
        except MissingProgram as missing:
            pytest.skip(str(missing))
        self.folder, self.port, mapper_port = folder, free_port(), str(free_port())
        self.url = f"amqp://windrow:{PASSWORD}@127.0.0.1:{self.port}/"
        lines = [
            f"listeners.tcp.1 = 127.0.0.1:{self.port}",
            "default_user = windrow",
            f"default_pass = {PASSWORD}",
        ]
        (folder / "rabbitmq.conf").write_text("\n".join([*lines, *settings, ""]), encoding="utf-8")
        (folder / "plugins").write_text("[].", encoding="utf-8")
        self.environment = os.environ | {
            "HOME": str(folder),
            "ERL_EPMD_PORT": mapper_port,
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "RABBITMQ_NODENAME": f"test{self.port}@localhost",
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_CONF_ENV_FILE": str(folder / "none"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(folder / "none.config"),
            "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(folder / "data"),
            "RABBITMQ_LOG_BASE": str(folder),
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none "
            "-kernel inet_dist_use_interface {127,0,0,1}",
        }
        self.mapper = subprocess.Popen([mapper], env=self.environment)
        self.recover()

    def recover(self):
        log = self.folder / "server.log"
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [self.command], env=self.environment, cwd=self.folder, stdout=output, stderr=output
            )
        wait_until(lambda: listens(self.port) or self.process.poll() is not None, 120)
        assert self.process.poll() is None, log.read_text(encoding="utf-8")

    def fail(self):
        if self.process.poll() is None:
            for process in [self.process, *psutil.Process(self.process.pid).children(recursive=True)]:
                with suppress(psutil.Error):
                    process.kill()
        self.process.wait()
        wait_until(lambda: not listens(self.port))

    def close(self):
        self.fail()
        self.mapper.kill()
        self.mapper.wait()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
