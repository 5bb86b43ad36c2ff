"""Fault injection: `python -m tests.system.faults.run [--kills N] [--seed N] [--platform moodle|canvas]`.

The seed determines the uploads, the order of the faults and every delay, but not the instruction at which a kill
lands. A kill terminates the process and not the machine, so power loss is not covered.
"""

import itertools
import random
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import click
import psutil

from saywell import Engine
from saywell.classroom.outbox import GradeOutbox
from tests.support.deployment import WAIT_TIMEOUT_SECONDS, Deployment, isolate_environment
from tests.support.waiting import wait_until
from tests.system.faults import audit
from tests.system.faults.disk import FillableDisk, create_fillable_disk
from tests.system.faults.workload import Workload

_UPLOADS_PER_ROUND = 3
#: The server's `lti.timeout`, which the slow platform sometimes exceeds.
_PLATFORM_TIMEOUT_SECONDS = 2


@dataclass
class FaultReport:
    missing_recordings: list[str]
    double_counts: list[str]
    grade_mismatches: list[str]
    statistics: dict[str, object]
    server_log: str


class FaultInjector:
    """Each server fault submits recordings while it is injected, and leaves the server running.

    A platform fault persists, across server faults, until the next platform fault or `restore_platform`.
    """

    def __init__(
        self, deployment: Deployment, workload: Workload, disk: FillableDisk, rng: random.Random
    ) -> None:
        self._server, self._platform = deployment.server, deployment.platform
        self._telegram, self._store = deployment.telegram, deployment.store
        self._workload, self._disk, self._rng = workload, disk, rng
        self._is_platform_stopped = False
        self._poll_count_at_restart = 0
        self.event_counts: Counter[str] = Counter()

    def kill_server(self) -> None:
        """Kill it under load or, with probability 1/6, while it is still starting and resuming attempts."""
        if self._rng.random() < 1 / 6:
            self._submit_recordings(1.0, count=1)
        else:
            self._wait_until_ready()
            self._submit_recordings(0.25)
        self._kill_and_restart_server()

    def kill_worker(self) -> None:
        """Kill the first worker that is seen running, or any worker after five seconds."""
        self._wait_until_ready()
        workers = wait_until(self._server.list_workers, WAIT_TIMEOUT_SECONDS)
        self._submit_recordings(0)
        deadline, busy_workers = time.monotonic() + 5, []
        with suppress(psutil.NoSuchProcess):
            while not busy_workers and time.monotonic() < deadline:
                time.sleep(0.005)
                busy_workers = [worker for worker in workers if worker.status() == psutil.STATUS_RUNNING]
            (busy_workers or workers)[0].kill()
        self.event_counts["workers killed while busy"] += bool(busy_workers)
        wait_until(
            lambda: set(self._server.list_workers()) - set(workers) or not self._count_pending_attempts(),
            WAIT_TIMEOUT_SECONDS,
        )

    def fill_disk(self) -> None:
        """Fill the disk under load and, with probability 1/2, restart the server while it is full."""
        self._wait_until_ready()
        self._submit_recordings(0.05, count=2)
        self._disk.exhaust_space(self._server.process.pid)
        self._submit_recordings(1.0, count=2)
        if self._rng.random() < 0.5:
            self._kill_and_restart_server()
            self._disk.exhaust_space(self._server.process.pid)
            self._server.wait_until_ready()
        time.sleep(1)
        self._disk.release_space(self._server.process.pid)
        if self._server.process.poll() is not None:
            self.event_counts["starts refused on a full disk"] += 1
            self._server.start()

    def stop_platform(self) -> None:
        self.restore_platform()
        self._platform.stop()
        self._is_platform_stopped = True

    def fail_score_requests(self) -> None:
        self.restore_platform()
        self._platform.score_error_response = ("Down for maintenance", 503)

    def delay_score_responses(self) -> None:
        """The platform stores each grade, and responds after half or one and a half times the timeout."""
        self.restore_platform()
        self._platform.score_delay_seconds = self._rng.choice((0.5, 1.5)) * _PLATFORM_TIMEOUT_SECONDS

    def restore_platform(self) -> None:
        if self._is_platform_stopped:
            self._platform.start()
        self._is_platform_stopped = False
        self._platform.score_delay_seconds, self._platform.score_error_response = 0, None

    def wait_for_recovery(self) -> None:
        """Wait for the server to clear its backlog unaided. After a timeout, the audit reports what remains."""
        self.restore_platform()
        self._wait_until_ready()
        self._workload.wait_for_uploads()
        counters = self._count_pending_attempts, self._count_unhandled_updates, self._count_undelivered_grades
        with suppress(AssertionError):
            wait_until(lambda: not any(count() for count in counters), WAIT_TIMEOUT_SECONDS)

    def _wait_until_ready(self) -> None:
        """Wait until the workers have loaded their models and the bot is polling."""
        assert self._server.wait_until_ready(), self._server.log[-2000:]
        self._telegram.wait_until(
            lambda: len(self._telegram.get_calls("getUpdates")) > self._poll_count_at_restart,
            WAIT_TIMEOUT_SECONDS,
        )

    def _submit_recordings(self, mean_delay_seconds: float, count: int = _UPLOADS_PER_ROUND) -> None:
        for _ in range(count):
            self._workload.submit_recording()
            time.sleep(self._rng.uniform(0, 2 * mean_delay_seconds) * self._rng.choice((0.2, 1.8)))

    def _kill_and_restart_server(self) -> None:
        self._server.kill()
        self._poll_count_at_restart = len(self._telegram.get_calls("getUpdates"))
        self.event_counts["kills in total"] += 1
        self.event_counts["kills with an attempt unscored"] += bool(self._count_pending_attempts())
        self.event_counts["kills with a message unanswered"] += bool(self._count_unhandled_updates())
        self.event_counts["kills with a grade undelivered"] += bool(self._count_undelivered_grades())
        self._server.start()

    def _count_pending_attempts(self) -> int:
        return len(self._store.attempts.list_pending_ids(time.time()))

    def _count_unhandled_updates(self) -> int:
        unacknowledged_count = len(self._telegram.updates)
        return unacknowledged_count + self._store.database.fetch_value(
            "SELECT count(chat) FROM telegram_updates"
        )

    def _count_undelivered_grades(self) -> int:
        return GradeOutbox(self._store).count_undelivered()[0]


def run_fault_injection(
    engine: Engine,
    directory: Path,
    *,
    kill_count: int,
    other_fault_count: int,
    seed: int,
    platform_family: str = "moodle",
    use_tmpfs: bool = False,
) -> FaultReport:
    """Kill the server `kill_count` times, inject each other fault `other_fault_count` times, and audit the result."""
    rng = random.Random(seed)
    server_faults = [FaultInjector.kill_server] * kill_count
    server_faults += [FaultInjector.kill_worker, FaultInjector.fill_disk] * other_fault_count
    rng.shuffle(server_faults)
    platform_faults = [
        FaultInjector.stop_platform,
        FaultInjector.fail_score_requests,
        FaultInjector.delay_score_responses,
        FaultInjector.restore_platform,
    ] * other_fault_count
    rng.shuffle(platform_faults)
    # Spread the platform faults evenly among the server faults.
    spacing = len(server_faults) / len(platform_faults)
    schedule = [
        *enumerate(server_faults),
        *((index * spacing - 0.5, fault) for index, fault in enumerate(platform_faults)),
    ]
    student_count, max_uploads = min(4 + kill_count // 4, 16), (_UPLOADS_PER_ROUND + 1) * len(server_faults)
    with (
        create_fillable_disk(directory / "data", use_tmpfs=use_tmpfs) as disk,
        Deployment(
            directory, platform_family, coach_workers="1", lti_timeout=str(WAIT_TIMEOUT_SECONDS)
        ) as deployment,
        closing(
            Workload(deployment, engine, rng, student_count=student_count, max_uploads=max_uploads)
        ) as workload,
    ):
        # The short timeout applies from the first restart, because the setup requests are not retried.
        deployment.server.update_settings(lti_timeout=str(_PLATFORM_TIMEOUT_SECONDS))
        injector = FaultInjector(deployment, workload, disk, rng)
        for _, inject_fault in sorted(schedule, key=lambda entry: entry[0]):
            inject_fault(injector)
        injector.wait_for_recovery()
        statistics = {
            **injector.event_counts,
            "full disk": disk.description,
            **_collect_statistics(deployment, workload),
        }
        return FaultReport(
            missing_recordings=list(audit.find_missing_recordings(deployment, workload)),
            double_counts=list(audit.find_double_counts(deployment, workload)),
            grade_mismatches=list(audit.find_grade_mismatches(deployment, workload)),
            statistics=statistics,
            server_log=deployment.server.log,
        )


def _collect_statistics(deployment: Deployment, workload: Workload) -> dict[str, object]:
    database, gradebook, uploads = deployment.store.database, deployment.platform.gradebook, workload.uploads
    status_rows = database.fetch_all("SELECT status, count(*) AS count FROM attempts GROUP BY status")
    return {
        "uploads": len(uploads),
        "acknowledged": sum(upload.is_acknowledged for upload in uploads),
        "voice notes": sum(bool(upload.telegram_message) for upload in uploads),
        "posted more than once": sum(upload.post_count > 1 for upload in uploads),
        **{row["status"]: row["count"] for row in status_rows},
        "held as copies": database.fetch_value("SELECT count(held) FROM submissions"),
        "grades accepted by the gradebook": len(gradebook.posts),
        "students with a grade": len(gradebook.cells),
        "replies sent twice": audit.count_duplicate_replies(deployment),
        "tracebacks in the log": deployment.server.log.count("Traceback"),
    }


@click.command(help=__doc__)
@click.option("--kills", "kill_count", default=100, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--platform", type=click.Choice(["moodle", "canvas"]), default="moodle", show_default=True)
@click.option("--log", "log_file", type=click.File("w"), help="Write the server's log to this file.")
def main(kill_count: int, seed: int, platform: str, log_file) -> None:
    isolate_environment()
    with tempfile.TemporaryDirectory() as directory:
        report = run_fault_injection(
            Engine(),
            Path(directory),
            kill_count=kill_count,
            other_fault_count=max(1, kill_count // 20),
            seed=seed,
            platform_family=platform,
            use_tmpfs=True,
        )
    if log_file:
        log_file.write(report.server_log)
    violations_by_check = {
        "acknowledged recordings missing": report.missing_recordings,
        "attempts counted twice": report.double_counts,
        "grades that differ from the gradebook's": report.grade_mismatches,
    }
    violation_counts = {name: len(violations) for name, violations in violations_by_check.items()}
    for name, value in (report.statistics | violation_counts).items():
        click.echo(f"{name}: {value}")
    if any(violation_counts.values()):
        raise click.ClickException("\n".join(itertools.chain(*violations_by_check.values())))


if __name__ == "__main__":
    main()
