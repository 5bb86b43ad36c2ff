"""A real `saywell serve` on loopback, connected to a fake Telegram server and a fake learning platform."""

import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import psutil
import requests

from saywell.audio import SAMPLE_RATE, Samples
from saywell.settings import get_cache_directory
from saywell.store import Store
from saywell.store.lti.tickets import TicketRepository
from tests.support.lti.fake_platform import FakePlatform
from tests.support.lti.html_page import HtmlPage
from tests.support.processes import allocate_port
from tests.support.telegram_clients import BotProcess, TelegramUser
from tests.support.telegram_server import FakeTelegramServer
from tests.support.waiting import wait_until

WAIT_TIMEOUT_SECONDS = 300


def isolate_environment() -> None:
    """Hide the user's settings, token and data from this process and its subprocesses. The model cache stays."""
    cache_directory = get_cache_directory()
    for name in [name for name in os.environ if name.startswith("SAYWELL_")]:
        del os.environ[name]
    os.environ.update(SAYWELL_CONFIG=os.devnull, SAYWELL_CACHE_DIR=str(cache_directory))


def perturb_speed(samples: Samples, factor: float) -> Samples:
    """Scale tempo and pitch by `factor`."""
    positions = np.arange(0, len(samples) - 1, factor)
    return np.interp(positions, np.arange(len(samples)), samples).astype(np.float32)


def perturb_timing(samples: Samples, seed: int) -> Samples:
    """Vary the speed at random every 150 ms. Copy detection would match a recording at any constant speed."""
    knot_samples, indexes = SAMPLE_RATE * 150 // 1000, np.arange(len(samples))
    speeds = np.random.default_rng(seed).uniform(0.75, 1.3, 2 * len(samples) // knot_samples + 2)
    positions = np.interp(np.arange(2 * len(samples)) / knot_samples, np.arange(len(speeds)), speeds).cumsum()
    return np.interp(positions[positions < indexes[-1]], indexes, samples).astype(np.float32)


def create_http_session() -> requests.Session:
    """Create a session that ignores proxy settings."""
    session = requests.Session()
    session.trust_env = False
    return session


class ServerProcess(BotProcess):
    """`saywell serve`, on a port that stays the same across restarts."""

    def __init__(
        self, telegram: FakeTelegramServer, directory: Path, *, public: bool, **settings: str
    ) -> None:
        port = allocate_port()
        self.url = f"http://127.0.0.1:{port}"
        if public:
            settings["public_url"] = self.url
        super().__init__(telegram, directory, command=("serve", "--port", str(port)), **settings)

    def is_ready(self) -> bool:
        with suppress(requests.RequestException), create_http_session() as session:
            return session.get(f"{self.url}/healthz", timeout=60).json()["ready"]
        return False

    def wait_until_ready(self) -> bool:
        """Wait until the workers have loaded their models. Return False if the process exits first."""
        try:
            wait_until(lambda: self.process.poll() is not None or self.is_ready(), WAIT_TIMEOUT_SECONDS)
        except AssertionError as error:
            error.add_note(f"The server's log ends with:\n{self.log[-2000:]}")
            raise
        return self.process.poll() is None

    def list_workers(self) -> list[psutil.Process]:
        workers = []
        with suppress(psutil.Error):
            for child in psutil.Process(self.process.pid).children():
                with suppress(psutil.Error):
                    if "spawn_main" in " ".join(child.cmdline()):
                        workers.append(child)
        return workers

    def list_processes(self) -> list[psutil.Process]:
        return [psutil.Process(self.process.pid), *self.list_workers()]


class Deployment(ExitStack):
    """On entry, starts the server with its bot and registers it with the platform."""

    def __init__(self, directory: Path, platform_family: str = "moodle", **settings: str) -> None:
        super().__init__()
        self.telegram, self.platform = FakeTelegramServer(), FakePlatform(platform_family)
        self.server = ServerProcess(self.telegram, directory, public=True, **settings)

    def __enter__(self) -> Deployment:
        with ExitStack() as stack:
            stack.enter_context(self.telegram)
            stack.callback(self.platform.start().stop)
            assert stack.enter_context(self.server).wait_until_ready(), self.server.log
            self.store = Store(self.server.data_dir)
            stack.callback(self.store.database.connection.close)
            ticket = TicketRepository(self.store.database).issue_ticket("invitation")
            assert self.platform.register_tool(f"{self.server.url}/lti/register/{ticket}").status == 200
            self.telegram.wait_until(lambda: self.telegram.get_calls("getUpdates"))
            self.push(stack.pop_all())
        return self

    def link_chat(self, student_page: HtmlPage) -> TelegramUser:
        """Create a chat that is linked to the student who launched `student_page`."""
        link_code = re.findall(r"start=([\w-]+)", student_page.post("/lti/chat").response.text)[0]
        user = TelegramUser(self.telegram)
        user.send_and_read(f"/start {link_code}")
        user.read_message()
        return user
