"""Detects resource leaks: sends short recordings through the page, the API, the bot and LTI without a restart."""

import itertools
import random
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil

from benchmarks.product.environment import BenchmarkEnvironment, WebClient, read_scored_reply
from benchmarks.product.samples import Sample
from saywell import Engine
from saywell.audio import encode_audio
from saywell.curriculum.lessons import load_curriculum
from tests.support.deployment import perturb_speed
from tests.support.lti.harness import add_assignment, upload_recording
from tests.support.lti.platform_library import STUDENT
from tests.support.telegram_clients import TelegramUser

TABLE_HEADER = (
    "Attempts",
    "Page and API server, MB",
    "Bot and LTI server, MB",
    "Workers, MB",
    "Threads",
    "Open files",
)
#: Each new learner makes 3 attempts in the bot, 1 through LTI, 8 on the page, and the rest through the API.
_ATTEMPTS_PER_LEARNER = 20
_TEXT_COUNT = 40


def measure_resource_usage(environment: BenchmarkEnvironment, attempt_count: int) -> Iterator[list[str]]:
    """Yield a row for `TABLE_HEADER` after each tenth of `attempt_count`."""
    samples = _synthesize_samples(environment.engine)
    link_ids_by_text = {
        text: add_assignment(environment.platform, environment.course, "teacher", text=text)
        for text in {sample.text for sample in samples}
    }
    servers = [
        psutil.Process(server.process.pid) for server in (environment.web_server, environment.public_server)
    ]
    workers = [process for process in environment.processes if process not in servers]
    simulate_learner = partial(_simulate_learner, environment, samples, link_ids_by_text)
    learners_per_row = max(attempt_count // _ATTEMPTS_PER_LEARNER // 10, 1)
    with ThreadPoolExecutor(4) as executor:
        for learner_count in range(learners_per_row, 10 * learners_per_row + 1, learners_per_row):
            list(executor.map(simulate_learner, range(learner_count - learners_per_row, learner_count)))
            values = (
                learner_count * _ATTEMPTS_PER_LEARNER,
                *(_get_resident_mb([server]) for server in servers),
                _get_resident_mb(workers),
                sum(process.num_threads() for process in environment.processes),
                sum(process.num_fds() for process in environment.processes),
            )
            yield [f"{value:,}" for value in values]


def _get_resident_mb(processes: Iterable[psutil.Process]) -> int:
    return sum(process.memory_info().rss for process in processes) >> 20


def _synthesize_samples(engine: Engine) -> list[Sample]:
    """Synthesise minimal pairs, which are short, at two speeds each. Omit any that the engine rejects."""
    texts = [lesson.text for lesson in load_curriculum().lessons.values() if lesson.kind == "pair"][
        :_TEXT_COUNT
    ]
    speech_by_text = {text: engine.speak(text) for text in texts}
    samples = [
        Sample("", text, encode_audio(perturb_speed(speech_by_text[text], factor)), Path())
        for text, factor in itertools.product(texts, (0.93, 1.07))
    ]
    return [sample for sample in samples if engine.assess(sample.audio, sample.text).scores]


def _simulate_learner(
    environment: BenchmarkEnvironment,
    samples: list[Sample],
    link_ids_by_text: dict[str, str],
    learner_index: int,
) -> None:
    remaining_samples = iter(random.Random(learner_index).choices(samples, k=_ATTEMPTS_PER_LEARNER))
    telegram, subject = environment.telegram, f"s{learner_index}"
    client, user = WebClient(environment), TelegramUser(telegram)
    message_ids = [
        user.send_recording(sample.audio, caption=sample.text)
        for sample in itertools.islice(remaining_samples, 3)
    ]
    environment.course.members[subject] = STUDENT
    sample = next(remaining_samples)
    page = environment.platform.launch(subject, environment.course, link_ids_by_text[sample.text])
    assert upload_recording(page, sample.audio).response.json()["status"] == "scored"
    for sample in itertools.islice(remaining_samples, 8):
        client.set_text(sample.text)
        attempt_path = client.submit_recording(sample.audio)
    client.get(f"{attempt_path}/sentence.png")
    client.get(f"{attempt_path}/yours.mp3")
    for sample in remaining_samples:
        client.assess_sample(sample)
    for message_id in message_ids:
        read_scored_reply(user, message_id)
    # The fake server would otherwise retain every image, and scan them all on each read.
    with telegram.condition:
        telegram.messages[:] = [message for message in telegram.messages if message.chat_id != user.chat_id]
