"""A throwaway Redis on loopback, which a test may stop and start again."""

import subprocess
import time
from contextlib import closing

import pytest
from support.servers import MissingProgram, free_port, program


class Redis:
    def __init__(self, folder, *options):
        import redis

        self.folder, self.options, self.port = folder, options, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(
            self.url, retry=redis.retry.Retry(redis.backoff.NoBackoff(), 0), protocol=2
        )
        self.start()

    def start(self):
        """Empty, unless `client.save()` was called."""
        import redis

        try:
            command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        except MissingProgram as missing:
            pytest.skip(str(missing))
        self.process = subprocess.Popen([*command, *self.options], cwd=self.folder, stdout=subprocess.DEVNULL)
        while True:
            try:
                return self.client.ping()
            except redis.AuthenticationError:
                return None
            except redis.ConnectionError:
                assert self.process.poll() is None, "Redis did not start"
                time.sleep(0.01)

    def close(self):
        self.client.close()
        self.process.kill()
        self.process.wait()

    def names(self):
        return sorted(map(bytes.decode, self.client.keys()))

    def items(self, key):
        return [item.decode() for item in self.client.lrange(key, 0, -1)]


@pytest.fixture
def redis_server(tmp_path_factory):
    with closing(Redis(tmp_path_factory.mktemp("redis"))) as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    return redis_server.url
