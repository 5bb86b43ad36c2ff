"""Runs the real HTTP server on loopback, for tests and benchmarks."""

import threading
from contextlib import contextmanager

from saywell.jobs import Worker
from saywell_adapters.web.app import create_app
from saywell_adapters.web.server import create_listener, serve_until_stopped
from tests.support.assessments import build_assessment, build_intonation, make_substitution


class GatedWorker(Worker):
    """Blocks each job until `gate` is set, then returns a synthetic assessment with `errors_by_word`."""

    def __init__(self, engine):
        self.engine = engine
        self.gate, self.job_started = threading.Event(), threading.Event()
        self.gate.set()
        self.received_audio = []
        #: Maps a word's text to a phone index and that phone's error.
        self.errors_by_word = {
            "think": (0, make_substitution("S")),
            "ship": (1, make_substitution("IY", formants=(420, 2700))),
        }

    def run(self, job):
        self.job_started.set()
        assert self.gate.wait(120)
        self.received_audio.append(job.audio)
        errors = {}
        for word_index, word in enumerate(self.engine.parse_text(job.text).words):
            if word.text in self.errors_by_word:
                phone_index, error = self.errors_by_word[word.text]
                errors[word_index, phone_index] = error
        return build_assessment(self.engine, job.text, errors, intonation=build_intonation(3)).to_json()


@contextmanager
def run_web_server(application, app=None):
    """Serve `app`, by default `create_app(application)`, in a thread, and yield its URL."""
    stop_event = threading.Event()
    with create_listener("127.0.0.1", 0) as listener:
        arguments = (app or create_app(application), listener, application.settings, stop_event)
        thread = threading.Thread(target=serve_until_stopped, args=arguments)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            stop_event.set()
            thread.join()
