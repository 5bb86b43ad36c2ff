"""Simulated students who submit recordings through the LTI page and Telegram, regardless of the server's state."""

import hashlib
import itertools
import math
import random
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import requests
from tenacity import Retrying, retry_if_exception_type, stop_when_event_set, wait_fixed

from saywell import Engine
from saywell.audio import encode_audio
from saywell.classroom import AssignmentItem
from saywell.curriculum.lessons import load_curriculum
from tests.support.deployment import WAIT_TIMEOUT_SECONDS, Deployment, perturb_timing
from tests.support.lti.harness import add_assignment
from tests.support.lti.html_page import HtmlPage
from tests.support.lti.platform_library import STUDENT, TEACHER

_TIMING_SEEDS = range(28)


@dataclass
class Upload:
    #: The student's LTI subject.
    subject: str
    item: AssignmentItem
    audio: bytes
    #: `(chat_id, message_id)` if it was sent as a voice note.
    telegram_message: tuple[int, int] | None = None
    #: The server confirmed the upload. Always true for a voice note, which Telegram confirms to its sender.
    is_acknowledged: bool = False
    post_count: int = 0

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.audio).hexdigest()


class Workload:
    """Every student has the LTI page open, and every second one a linked chat. The latest attempt is graded."""

    def __init__(
        self,
        deployment: Deployment,
        engine: Engine,
        rng: random.Random,
        *,
        student_count: int,
        max_uploads: int,
    ) -> None:
        self._rng = rng
        texts = sorted((lesson.text for lesson in load_curriculum().list_sentences(level=1)), key=len)
        item_count = max(2, math.ceil(max_uploads / len(_TIMING_SEEDS)))
        items = [AssignmentItem(text=text) for text in texts[:item_count]]
        self._samples_by_item_key = {item.key: engine.speak(item.text) for item in items}
        self._unused_variants = rng.sample(list(itertools.product(items, _TIMING_SEEDS)), max_uploads)
        self.subjects = [f"s{index}" for index in range(student_count)]
        platform = deployment.platform
        course = platform.add_course(teacher=TEACHER, **dict.fromkeys(self.subjects, STUDENT))
        text = "\n".join(item.text for item in items)
        self.link_id = add_assignment(platform, course, "teacher", text=text, attempts=50, keep="latest")
        self._pages = {subject: platform.launch(subject, course, self.link_id) for subject in self.subjects}
        self._chats = {subject: deployment.link_chat(self._pages[subject]) for subject in self.subjects[::2]}
        self.assignment_id = deployment.store.database.fetch_value("SELECT id FROM assignments")
        self._upload_urls = {
            (subject, item.key): _get_upload_url(page, item)
            for subject, page in self._pages.items()
            for item in items
        }
        self._executor = ThreadPoolExecutor(32)
        self._post_futures: list[Future[None]] = []
        self._closed = threading.Event()
        self.uploads: list[Upload] = []

    def submit_recording(self) -> None:
        """Start one upload without waiting for it, alternating between the page and Telegram."""
        item, timing_seed = self._unused_variants.pop()
        use_telegram = len(self.uploads) % 2
        subject = self._rng.choice(list(self._chats) if use_telegram else self.subjects)
        audio = encode_audio(perturb_timing(self._samples_by_item_key[item.key], timing_seed))
        upload = Upload(subject, item, audio)
        self.uploads.append(upload)
        if use_telegram:
            user = self._chats[subject]
            user.send_callback_data(f"item:{self.assignment_id}:{item.key}")
            upload.telegram_message, upload.is_acknowledged = (user.chat_id, user.send_recording(audio)), True
        else:
            should_retry = self._rng.random() < 0.8
            self._post_futures.append(self._executor.submit(self._post_with_retries, upload, should_retry))

    def wait_for_uploads(self) -> None:
        for future in self._post_futures:
            future.result(WAIT_TIMEOUT_SECONDS)

    def close(self) -> None:
        self._closed.set()
        self._executor.shutdown(cancel_futures=True)

    def _post_with_retries(self, upload: Upload, should_retry: bool) -> None:
        retrying = Retrying(
            retry=retry_if_exception_type(requests.RequestException),
            stop=stop_when_event_set(self._closed) if should_retry else lambda _: True,
            wait=wait_fixed(0.5),
            retry_error_callback=lambda _: None,
        )
        retrying(self._post_upload, upload)

    def _post_upload(self, upload: Upload) -> None:
        """Like the page's "Send again", reuse the idempotency key. Polling for the result would resume the attempt."""
        upload.post_count += 1
        response = self._pages[upload.subject].session.post(
            self._upload_urls[upload.subject, upload.item.key],
            {"key": upload.sha256[:16]},
            files={"audio": upload.audio},
            timeout=WAIT_TIMEOUT_SECONDS,
        )
        assert not 400 <= response.status_code < 500, response.text
        response.raise_for_status()
        upload.is_acknowledged = True


def _get_upload_url(assignment_page: HtmlPage, item: AssignmentItem) -> str:
    """Return the URL to which the recorder for `item` posts."""
    page = assignment_page.open(assignment_page.url.partition("?")[0], text=item.key)
    return page.resolve(page.list_attribute_values("data-recorder")[0])
