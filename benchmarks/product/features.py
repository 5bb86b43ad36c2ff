"""Times the features of each interface. Each call measures each of its features once."""

import io
import itertools
import json
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.product.environment import BenchmarkEnvironment, WebClient, read_scored_reply, require_success
from benchmarks.product.samples import Sample
from benchmarks.product.timings import EMPTY_STORE, Timer
from saywell.application import Application
from saywell.jobs import ScoringQueue
from saywell.rendering.images import render_sentence_image
from tests.support.deployment import WAIT_TIMEOUT_SECONDS
from tests.support.lti.harness import add_assignment, upload_recording
from tests.support.processes import SAYWELL_COMMAND
from tests.support.telegram_clients import TelegramUser
from tests.support.waiting import wait_until

# The names of the features that have a target.
SCORES = "Scores and advice"
SCORES_AND_IMAGE = "Scores, advice and picture"
GRADE_DELIVERY = "From the result to the gradebook"
CLASS_SCREEN = "Class screen"

_BATCH_SIZE = 20


def run_saywell(*arguments: str | Path) -> None:
    subprocess.run([*SAYWELL_COMMAND, *arguments], check=True, capture_output=True)


def time_commands(sample: Sample, timer: Timer) -> None:
    """Each command is a cold start, and does not open the store."""
    timer.interface = "Command line"
    with timer.measure("`assess`"):
        run_saywell("assess", sample.path, sample.text)
    with timer.measure("`phones`"):
        run_saywell("phones", sample.text)


def time_batch_command(sample: Sample, timer: Timer) -> None:
    timer.interface = "Command line"
    line = json.dumps({"audio": str(sample.path), "text": sample.text})
    with tempfile.NamedTemporaryFile("w") as manifest:
        manifest.write(f"{line}\n" * _BATCH_SIZE)
        manifest.flush()
        with timer.measure(f"`batch` of {_BATCH_SIZE}"):
            run_saywell("batch", manifest.name)


class InterfaceBenchmark:
    """Keeps one returning user per interface. In the full store, each has a long history."""

    def __init__(self, environment: BenchmarkEnvironment, timer: Timer) -> None:
        self._environment, self._timer = environment, timer
        self._web_client = WebClient(environment)
        # Chats are used in rotation, so that the limit of one message per second per chat is not measured.
        self._telegram_users = [TelegramUser(environment.telegram) for _ in range(5)]
        engine = environment.engine
        settings = engine.settings.model_copy(update={"data_dir": environment.store.data_dir})
        application = Application(settings, engine=engine, queue=ScoringQueue.with_thread_workers(engine))
        environment.callback(application.close)
        self._coach = application.coach
        self._learner_id = application.store.learners.get_or_create("python").id
        self._padding_sizes = itertools.count(1)

    def time_reading_features(self, sample: Sample) -> None:
        # Padding changes the file's digest, so that no cache from the previous round affects the times.
        sample = replace(sample, audio=sample.audio + bytes(next(self._padding_sizes)))
        for interface, time_interface in (
            ("Python", self._time_python),
            ("API", self._time_api),
            ("Page", self._time_page),
            ("Bot", self._time_bot),
            ("LTI", self._time_lti),
        ):
            self._timer.interface = interface
            time_interface(sample)

    def time_other_features(self, link_id: str) -> None:
        """Time the features that have no input text. `link_id` is the LTI link of the seed assignment."""
        timer, environment = self._timer, self._environment
        timer.interface = "Python"
        with timer.measure("`Coach.get_progress`"):
            self._coach.get_progress(self._learner_id)
        with timer.measure("`Coach.export_learner_data`"):
            self._coach.export_learner_data(self._learner_id, io.BytesIO())
        timer.interface = "Page"
        for feature, path in (
            ("Practice page", "/"),
            ("Lessons", "/lessons"),
            ("Progress", "/progress"),
            ("Progress chart", "/progress.png"),
            ("Export", "/export.zip"),
        ):
            with timer.measure(feature):
                self._web_client.get(path)
        timer.interface, user = "Bot", self._acquire_telegram_user()
        for command in ("/practice", "/progress", "/export"):
            with timer.measure(f"`{command}`"):
                user.send_and_read(command)
        timer.interface = "LTI"
        page = environment.platform.launch("teacher", environment.course, link_id)
        for feature, path in (
            (CLASS_SCREEN, page.url.partition("?")[0]),
            ("Insight", "/lti/insight"),
            ("Grades as CSV", "/lti/marks.csv"),
        ):
            # Bypass `HtmlPage`, so that its parsing is not measured.
            with timer.measure(feature):
                require_success(page.session.get(page.resolve(path), params={"t": page.token}))

    def _time_python(self, sample: Sample) -> None:
        timer, engine = self._timer, self._environment.engine
        if timer.store_state == EMPTY_STORE:  # The engine does not use the store.
            with timer.measure("`Engine.parse_text`"):
                engine.parse_text(sample.text)
            with timer.measure("`Engine.assess`"):
                assert engine.assess(sample.audio, sample.text).scores
        with timer.measure("`Coach.submit_attempt` and `score_attempt`"):
            attempt = self._coach.submit_attempt(self._learner_id, sample.audio, text=sample.text)
            turn = self._coach.score_attempt(attempt.id).result(WAIT_TIMEOUT_SECONDS)
        with timer.measure("`render_sentence_image`"):
            render_sentence_image(turn.assessment)

    def _time_api(self, sample: Sample) -> None:
        with self._timer.measure("`POST /api/assess`"):
            self._web_client.assess_sample(sample)

    def _time_page(self, sample: Sample) -> None:
        timer, client = self._timer, self._web_client
        with timer.measure("Set a text"):
            exercise_path = client.set_text(sample.text)
        with timer.measure("Model speech, cached"):
            client.get(f"{exercise_path}/model.mp3")
        with timer.measure(SCORES_AND_IMAGE):
            with timer.measure(SCORES):
                attempt_path = client.submit_recording(sample.audio)
            client.get(f"{attempt_path}/sentence.png")
        word_path = f"{attempt_path}/words/{len(sample.text.split()) // 2}"
        with timer.measure("Open a word"):
            client.get(word_path)
        with timer.measure("Hear my word"):
            client.get(f"{word_path}/yours.mp3")
        with timer.measure("Hear my recording"):
            client.get(f"{attempt_path}/yours.mp3")

    def _time_bot(self, sample: Sample) -> None:
        timer, user = self._timer, self._acquire_telegram_user()
        with timer.measure("Set a text, with cached speech"):
            user.send_message(text=sample.text)
            user.read_until(lambda message: message.kind == "voice")
        with timer.measure(SCORES_AND_IMAGE):
            read_scored_reply(user, user.send_recording(sample.audio))
        # If the result is split into several messages, the last one has the buttons.
        if not (result := user.received_messages[-1]).buttons:
            result = user.read_until(lambda message: message.buttons)
        with timer.measure("Hear mine and the model's"):
            user.press_button(result, "Hear")
            user.read_until(lambda message: message.kind == "voice")

    def _time_lti(self, sample: Sample) -> None:
        timer, platform, course = self._timer, self._environment.platform, self._environment.course
        with timer.measure("Set an assignment"):
            link_id = add_assignment(platform, course, "teacher", text=sample.text)
        with timer.measure("Launch it"):
            student_page = platform.launch("ana", course, link_id)
        with timer.measure(SCORES):
            response = upload_recording(student_page, sample.audio).response.json()
        assert response["status"] == "scored", response
        cell = wait_until(lambda: platform.gradebook.cells.get((link_id, "ana")), WAIT_TIMEOUT_SECONDS)
        (submission,) = self._environment.store.database.fetch_all(
            """SELECT finished, member, assignment FROM submissions JOIN attempts ON attempts.id = attempt
            JOIN work ON work.id = submissions.work ORDER BY attempt DESC LIMIT 1"""
        )
        if timer.clock is time.perf_counter:  # This duration exists only as wall time.
            timer.add_duration(GRADE_DELIVERY, cell.arrived - submission["finished"])
        teacher_page = platform.launch("teacher", course, link_id)
        assignment_path, member_id = f"/lti/assignments/{submission['assignment']}", submission["member"]
        with timer.measure("Open the student's work"):
            require_success(teacher_page.open(f"{assignment_path}/class", student=member_id).response)
        # The deletion also keeps the next round's recording from being held as a copy of this one.
        with timer.measure("Delete the student's data"):
            student_path = f"{assignment_path}/students/{member_id}"
            require_success(teacher_page.post(student_path, action="delete", sure="1").response)

    def _acquire_telegram_user(self) -> TelegramUser:
        """Return the least recently used user, with no unread messages, once its rate limit has recovered."""
        user = self._telegram_users.pop(0)
        self._telegram_users.append(user)
        if messages := user.received_messages:
            time.sleep(max(messages[-1].sent_at + 3 - time.monotonic(), 0))
        user.skip_unread()
        return user
