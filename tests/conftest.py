"""Fixtures shared by all tests."""

import functools
import os
import shutil
from pathlib import Path

import pytest

from saywell import Engine, Settings
from saywell.audio import encode_audio

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
_DATA_DIRECTORY = os.environ.get("SAYWELL_TEST_DATA")
_FAIL_ON_SKIP = bool(os.environ.get("SAYWELL_TEST_STRICT"))


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """Isolate the tests from the user's settings, tokens and data directory."""
    directory = tmp_path_factory.mktemp("settings")
    (directory / "config.toml").touch()
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("SAYWELL_") and name not in ("SAYWELL_CACHE_DIR", "SAYWELL_TEST_DATA"):
                patch.delenv(name)
        patch.setenv("SAYWELL_CONFIG", str(directory / "config.toml"))
        patch.setenv("XDG_DATA_HOME", str(directory))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With SAYWELL_TEST_STRICT set, as in CI, a skipped test fails."""
    report = yield
    if report.skipped and _FAIL_ON_SKIP:
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def data():
    """The directory that holds speechocean762/, librispeech/, grid/ and vowels/."""
    if not _DATA_DIRECTORY:
        pytest.skip("needs the corpora: set SAYWELL_TEST_DATA to their directory")
    return Path(_DATA_DIRECTORY).absolute()


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    return path or pytest.skip("needs Chromium on PATH")


@pytest.fixture(scope="session")
def engine(_own_settings):
    return Engine(Settings())


@pytest.fixture(scope="session")
def say(engine):
    """A cached function from text, such as "I think{S IH1 NG K} so", to synthetic speech samples."""
    return functools.cache(engine.speak)


@pytest.fixture(scope="session")
def voice_note(say):
    """Like `say`, but returns the bytes of an Ogg/Opus file."""
    return functools.cache(lambda text, **options: encode_audio(say(text, **options)))
