import functools

import numpy as np
import pytest

from saywell import Settings
from saywell.application import Application
from saywell.audio import encode_audio
from saywell.jobs import ScoringQueue
from saywell.results import Assessment, SpeechMeasures
from saywell_adapters.telegram import client, start_bot
from tests.support.scripted_worker import ScriptedWorker, make_recording
from tests.support.telegram_clients import TelegramUser
from tests.support.telegram_server import BOT_TOKEN, FakeTelegramServer


class SpokenTextWorker(ScriptedWorker):
    """Also transcribes the audio in `spoken_texts`, and rejects it as a reading of any other text."""

    def __init__(self, engine):
        super().__init__(engine)
        self.spoken_texts = {}

    def run(self, job):
        spoken = self.spoken_texts.get(job.audio)
        text = job.text or job.transcript or spoken or "Hello there"
        # A corrected transcript matches if its first word does.
        is_match = not spoken or (text.split()[0] == spoken.split()[0] if job.transcript else text == spoken)
        if not is_match:
            return Assessment(
                status="rejected", reason="wrong_text", message="That is another text."
            ).to_json()
        assessment = Assessment.model_validate_json(super().run(job._replace(text=text, transcript=None)))
        if job.text is None and assessment.scores:
            vocabulary = {"word_count": 6, "distinct_word_count": 6, "diversity": None}
            speech = SpeechMeasures(
                words_per_minute=120,
                pauses_in_phrases=0,
                fillers=0,
                repetitions=0,
                flat_pitch=False,
                vocabulary=vocabulary,
            )
            assessment = assessment.model_copy(update={"mode": "free", "speech": speech})
        return assessment.to_json()


@pytest.fixture(scope="module")
def telegram():
    with FakeTelegramServer(enforce_rate_limits=False) as telegram:
        yield telegram
    assert telegram.violations == []


@pytest.fixture(scope="module")
def worker(engine):
    return SpokenTextWorker(engine)


@pytest.fixture(scope="module")
def application(engine, telegram, worker, tmp_path_factory):
    """An application whose bot runs in a thread, as in `saywell serve`, with scripted scores and no throttling."""
    settings = Settings(
        data_dir=tmp_path_factory.mktemp("bot"),
        telegram={"token": BOT_TOKEN, "api_url": telegram.url, "operator": "Hill <School>"},
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(client, "PRIVATE_CHAT_RATE_LIMIT", (1000, 10))
        patch.setattr(client, "GROUP_CHAT_RATE_LIMIT", (1000, 10))
        patch.setattr(client, "MAX_MESSAGES_PER_SECOND", 1000)
        patch.setenv("no_proxy", "127.0.0.1")
        with Application(settings, engine=engine, queue=ScoringQueue([worker] * 3)) as application:
            bot = start_bot(application)
            yield application
            bot.stop()


@pytest.fixture
def user(application, telegram):
    return TelegramUser(telegram)


@pytest.fixture
def get_learner(application, user):
    """Returns the current `Learner` record of `user`, or None."""
    return functools.partial(application.store.learners.find_by_identity, f"telegram:{user.chat_id}")


@pytest.fixture
def make_audio(worker):
    """`make_audio(60, TH="S")` returns a unique Ogg/Opus file that scores 60, with every TH substituted by S.

    It matches any text, unless `spoken` is given.
    """

    def make_scripted_audio(score=90, spoken=None, **substitutions):
        rng = np.random.default_rng(len(worker.scripts_by_audio))
        audio = encode_audio(rng.normal(0, 0.1, 96_000) * rng.random(120).repeat(800))
        worker.scripts_by_audio[audio] = make_recording(score, **substitutions)
        worker.spoken_texts[audio] = spoken
        return audio

    return make_scripted_audio
