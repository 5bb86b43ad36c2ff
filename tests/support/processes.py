"""Runs `saywell` and Redis as real subprocesses on loopback."""

import os
import random
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.support.waiting import wait_until

SAYWELL_COMMAND = (sys.executable, "-m", "saywell_adapters.cli")

_WORKER_INDEX = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_WORKER_COUNT = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
# Below the ephemeral range and partitioned among the xdist workers, so that no other socket takes a port before
# its server starts or while it is down.
_PORTS = range(11_000 + _WORKER_INDEX, 16_000, _WORKER_COUNT)
_unused_ports = iter(random.sample(_PORTS, len(_PORTS)))


def allocate_port():
    for port in _unused_ports:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError(f"no free port in {_PORTS}")


def has_exited(process):
    """A zombie counts as exited: in a container, nothing may reap an orphan."""
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def build_environment(**settings):
    """Return `os.environ` with `SAYWELL_<NAME>` for each setting, and with proxies disabled for loopback."""
    variables = {f"SAYWELL_{name.upper()}": str(value) for name, value in settings.items()}
    return {**os.environ, **variables, **dict.fromkeys(("no_proxy", "NO_PROXY"), "127.0.0.1,localhost")}


class ManagedProcess:
    """A subprocess whose output is appended to `log_path`. As a context manager, it is killed on exit."""

    def __init__(self, log_path, command, env=None):
        self._log_path = log_path
        with log_path.open("ab") as log_file:
            self.process = psutil.Popen(command, env=env, stdout=log_file, stderr=log_file)

    @property
    def log(self):
        return self._log_path.read_text()

    def wait_for_log(self, pattern, occurrence=1):
        """Wait for the given 1-based occurrence of `pattern` in the log, and return it as `re.findall` does."""

        def find_matches():
            assert self.process.poll() is None, self.log
            return re.findall(pattern, self.log)[occurrence - 1 :]

        return wait_until(find_matches, 180)[0]

    def stop(self):
        """Send SIGTERM and return the exit status."""
        self.process.terminate()
        return self.process.wait(90)

    def kill(self):
        """Kill the process and all its descendants, to simulate the loss of a machine."""
        with suppress(psutil.NoSuchProcess):
            for process in [self.process, *self.process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self.kill()


def start_saywell(log_path, *arguments, **settings):
    return ManagedProcess(log_path, [*SAYWELL_COMMAND, *arguments], build_environment(**settings))


@contextmanager
def start_redis(directory, port, password):
    executable = shutil.which("redis-server") or pytest.skip("needs redis-server on PATH")
    options = ["--bind", "127.0.0.1", "--port", str(port), "--requirepass", password, "--save", ""]
    log_path = directory / "redis.log"
    log_path.unlink(missing_ok=True)
    with ManagedProcess(log_path, [executable, *options, "--dir", str(directory)]) as server:
        server.wait_for_log("Ready to accept")
        yield server


def run_command(*command, **options):
    """Return the exit status and the concatenation of stdout and stderr."""
    result = subprocess.run(command, capture_output=True, text=True, **options)
    return result.returncode, result.stdout + result.stderr
