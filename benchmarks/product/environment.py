"""The servers under test, with default settings, and their clients."""

import re
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import requests

from benchmarks.product.samples import Sample
from saywell import Engine
from tests.support.deployment import WAIT_TIMEOUT_SECONDS, Deployment, ServerProcess, create_http_session
from tests.support.lti.platform_library import STUDENT, TEACHER
from tests.support.telegram_clients import TelegramUser
from tests.support.telegram_server import BotMessage


class BenchmarkEnvironment(ExitStack):
    """Two servers on one store: `public_server` for LTI and the bot, and `web_server` for the page and the API.

    One server is not enough, because setting `public_url` disables the open page.
    """

    def __init__(self, engine: Engine, directory: Path) -> None:
        super().__init__()
        self.engine, self._deployment = engine, Deployment(directory)
        self.platform, self.telegram = self._deployment.platform, self._deployment.telegram
        self.public_server = self._deployment.server
        self.web_server = ServerProcess(self.telegram, directory, public=False, telegram_token="")
        self.course = self.platform.add_course(teacher=TEACHER, ana=STUDENT, bo=STUDENT)

    def __enter__(self) -> BenchmarkEnvironment:
        with ExitStack() as stack:
            # The first server to start delivers the grades, and only the public one may use HTTP with a platform.
            self.store = stack.enter_context(self._deployment).store
            assert stack.enter_context(self.web_server).wait_until_ready(), self.web_server.log
            self.push(stack.pop_all())
        self.processes = [*self.public_server.list_processes(), *self.web_server.list_processes()]
        return self

    def get_cpu_seconds(self) -> float:
        """Return the CPU time of the servers, their workers, this process and its finished subprocesses."""
        own_seconds = sum(psutil.Process().cpu_times()[:4])
        return own_seconds + sum(sum(process.cpu_times()[:2]) for process in self.processes)


class WebClient:
    """One browser session on the open page and the API."""

    def __init__(self, environment: BenchmarkEnvironment) -> None:
        self._url, self._session = environment.web_server.url, create_http_session()
        self._exercise_path = ""
        #: The queue positions that the server reported during the last `submit_recording`.
        self.queue_positions: list[int] = []

    def get(self, path: str) -> requests.Response:
        return require_success(self._session.get(self._url + path, timeout=WAIT_TIMEOUT_SECONDS))

    def post(self, path: str, audio: bytes | None = None, **form: str) -> requests.Response:
        files = {"audio": audio} if audio else None
        return require_success(
            self._session.post(self._url + path, form, files=files, timeout=WAIT_TIMEOUT_SECONDS)
        )

    def set_text(self, text: str) -> str:
        """Start an exercise with `text`, and return its URL path."""
        html = self.post("/text", text=text).text
        self._exercise_path = re.findall(r'data-recorder="(.+?)/attempts"', html)[0]
        return self._exercise_path

    def submit_recording(self, audio: bytes) -> str:
        """Upload `audio`, poll once per second as the page does, and return the scored attempt's URL path."""
        response = self.post(f"{self._exercise_path}/attempts", audio).json()
        self.queue_positions = []
        while response["status"] == "pending":
            if response["place"]:
                self.queue_positions.append(response["place"])
            next_poll_time = time.monotonic() + 1
            if (response := self.get(response["url"]).json())["status"] == "pending":
                time.sleep(max(next_poll_time - time.monotonic(), 0))
        assert response["status"] == "scored", response["html"]
        return str(response["url"])

    def assess_sample(self, sample: Sample) -> None:
        response = self.post("/api/assess", sample.audio, text=sample.text).json()
        assert response["status"] == "scored", response


def require_success(response: requests.Response) -> requests.Response:
    response.raise_for_status()
    return response


def read_scored_reply(user: TelegramUser, message_id: int) -> BotMessage:
    reply = user.read_reply_to(message_id)
    assert re.match(r"\d+/100", reply.text), reply.text
    return reply
