"""The checks of `saywell doctor`. Each yields findings, with a remedy for every warning and problem."""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import platformdirs

from saywell.audio import encode_audio
from saywell.engine import Engine
from saywell.errors import SaywellError, one_line
from saywell.logs import create_redactor
from saywell.operations.connectivity_checks import check_bot_token, check_public_url, check_workers
from saywell.operations.data_directory import DATABASE_NAME, require_owner
from saywell.operations.findings import Finding
from saywell.operations.store_stats import collect_store_stats
from saywell.settings import Settings, get_cache_directory, load_settings
from saywell.store import Store
from saywell.store.inspection import find_corruption
from saywell.store.maintenance import MaintenanceRepository

type Check = Callable[[], Iterator[Finding]]

#: Free disk space below these thresholds is a problem and a warning, respectively.
_DISK_PROBLEM_BYTES, _DISK_WARNING_BYTES = 200 << 20, 2 << 30
#: An unscored attempt or an undelivered grade older than this is a problem.
_OVERDUE_SECONDS = 600
_MAX_LISTED_FAILURES = 10
_TEST_SENTENCE = "I think this is good."


def run_checks(get_jwks: Callable[[Path], object]) -> Iterator[tuple[str, Finding]]:
    """Yield `(topic, finding)` pairs, with secrets redacted.

    `get_jwks(data_dir)` returns the JSON Web Key Set that a server on that data directory publishes.
    """
    try:
        settings = load_settings()
        engine = Engine(settings)
    except SaywellError as error:
        yield "settings", Finding("problem", str(error), "Fix it: config.example.toml has every setting.")
        return
    checks: dict[str, Check] = {
        "settings": partial(_check_settings, settings),
        "models": partial(_check_models, engine),
        "disk": partial(_check_disk, settings.data_dir),
        "store": partial(_check_store, settings.data_dir),
        "public URL": partial(check_public_url, settings, get_jwks),
        "bot token": partial(check_bot_token, settings),
        "marks": partial(_check_grade_delivery, settings.data_dir),
        "workers": partial(check_workers, engine),
    }
    redact = create_redactor(settings)
    for topic, check in checks.items():
        try:
            for finding in check():
                yield topic, finding._replace(message=redact(finding.message))
        except (SaywellError, OSError, sqlite3.Error) as error:
            yield topic, Finding("problem", redact(one_line(error)), "Fix that, and run the doctor again.")


def _check_settings(settings: Settings) -> Iterator[Finding]:
    path = Path(os.environ.get("SAYWELL_CONFIG") or platformdirs.user_config_path("saywell") / "config.toml")
    message = f"Read from {path}." if path.exists() else "No file: the defaults and the environment."
    yield Finding("ok", message)
    if path.exists() and os.name == "posix" and path.stat().st_mode & 0o004:
        secrets = [settings.telegram.token, settings.server.api_key, settings.cluster.broker_url]
        content = path.read_text(encoding="utf-8-sig")
        if any(secret and secret.get_secret_value().partition("?")[0] in content for secret in secrets):
            message = "That file holds a secret, and every user can read it."
            yield Finding("warning", message, f"chmod o-r {path}")
    if (api_key := settings.server.api_key) and len(api_key.get_secret_value()) < 16:
        yield Finding("warning", "The API key is short enough to guess.", "Use 16 or more random characters.")
    known_prefixes = tuple(
        f"SAYWELL_{name.upper()}_" for name in (*Settings.model_fields, "config", "cache_dir", "test")
    )
    for name in sorted(os.environ):
        if name.startswith("SAYWELL_") and not f"{name.upper()}_".startswith(known_prefixes):
            yield Finding("warning", f"{name} is not a setting, and is ignored.", "Check its spelling.")


def _check_models(engine: Engine) -> Iterator[Finding]:
    """Synthesise and assess a sentence, which also downloads any missing model."""
    try:
        engine.get_active_components()
        assessment = engine.assess(encode_audio(engine.speak(_TEST_SENTENCE)), _TEST_SENTENCE)
    except SaywellError as error:
        advice = (
            f"The first use downloads them from huggingface.co, and {get_cache_directory()} must be writable. "
            "Check any paths under [components]."
        )
        yield Finding("problem", str(error), advice)
        return
    if assessment.scores:
        yield Finding("ok", f"Spoke a sentence, and scored it {assessment.scores.overall}.")
    else:
        message = f"The model's own speech was rejected ({assessment.reason})."
        yield Finding("problem", message, "Check [pipeline], and any weights under [components].")


def _check_disk(data_dir: Path) -> Iterator[Finding]:
    existing_path = next(path for path in (data_dir, *data_dir.parents) if path.exists())
    free_bytes = shutil.disk_usage(existing_path).free
    message = f"{free_bytes / 2**30:.1f} GB free for {data_dir}."
    if not existing_path.is_dir() or not os.access(existing_path, os.W_OK | os.X_OK):
        advice = "Run Saywell as the directory's owner, or set SAYWELL_DATA_DIR."
        yield Finding("problem", f"Cannot write in {existing_path}.", advice)
    elif free_bytes < _DISK_WARNING_BYTES:
        advice = "Free some space, or set retention.recording_days. On a full disk, no recording is accepted."
        yield Finding("problem" if free_bytes < _DISK_PROBLEM_BYTES else "warning", message, advice)
    else:
        yield Finding("ok", message)
    if os.name == "posix" and (data_dir / DATABASE_NAME).exists() and data_dir.stat().st_mode & 0o007:
        yield Finding("warning", "Every user can access the data directory.", f"chmod 700 {data_dir}")
    for replaced_directory in sorted(data_dir.glob("replaced-*")):
        advice = "Delete it once you are sure: neither retention nor a learner's request reaches it."
        yield Finding("warning", f"A restore moved earlier data to {replaced_directory}.", advice)


def _check_store(data_dir: Path) -> Iterator[Finding]:
    if (database_path := data_dir / DATABASE_NAME).exists():
        try:
            corruption = find_corruption(database_path)
        except sqlite3.OperationalError:  # Locked or inaccessible, which is not corruption.
            raise
        except sqlite3.DatabaseError as error:
            corruption = str(error)
        if corruption:
            message = f"The database is damaged: {' '.join(corruption.split())}"
            yield Finding("problem", message, "Run `saywell restore --replace` on your last backup.")
            return
    if not (store := _open_existing_store(data_dir)):
        yield Finding("ok", "Nothing is stored yet.")
        return
    stats = collect_store_stats(store)
    yield Finding("ok", f"The database is intact, with {sum(stats.attempt_counts.values())} attempt(s).")
    if stats.oldest_pending_seconds > _OVERDUE_SECONDS:
        pending_count, minutes = stats.attempt_counts["pending"], stats.oldest_pending_seconds / 60
        message = f"{pending_count} recording(s) have waited up to {minutes:.0f} minutes to be scored."
        yield Finding("problem", message, "Start `saywell serve`, and its workers if it has any.")
    repository = MaintenanceRepository(store.database)
    if failed_count := repository.count_failed_attempts(finished_after=time.time() - 86_400):
        message = f"Scoring failed on {failed_count} recording(s) in the last day."
        yield Finding("warning", message, "Look for 'could not be scored' in the log.")


def _check_grade_delivery(data_dir: Path) -> Iterator[Finding]:
    store = _open_existing_store(data_dir)
    if not store or not (stats := collect_store_stats(store)).undelivered_grade_count:
        yield Finding("ok", "No mark is waiting for a gradebook.")
        return
    for failure in MaintenanceRepository(store.database).list_delivery_failures(_MAX_LISTED_FAILURES):
        message = (
            f"{failure.grade_count} mark(s) of {failure.course_title!r} did not reach platform {failure.site}: "
            f"{failure.error}"
        )
        advice = "They are kept. Fix the cause; the teacher's class screen can then send them again at once."
        yield Finding("problem", message, advice)
    if stats.failed_grade_count:
        return
    grade_count = stats.undelivered_grade_count
    if stats.oldest_grade_seconds > _OVERDUE_SECONDS:
        message = f"{grade_count} mark(s) have waited up to {stats.oldest_grade_seconds / 60:.0f} minutes."
        yield Finding("problem", message, "Start `saywell serve` or `saywell bot`: either sends them.")
    elif stats.oldest_grade_seconds:
        yield Finding("ok", f"{grade_count} mark(s) are being sent.")
    else:
        message = f"{grade_count} mark(s) have no gradebook column."
        yield Finding("warning", message, "Have the teacher make the activity graded, and open it once.")


def _open_existing_store(data_dir: Path) -> Store | None:
    """Return None if there is no database, instead of creating one."""
    if not (data_dir / DATABASE_NAME).exists():
        return None
    require_owner(data_dir)
    return Store(data_dir)
