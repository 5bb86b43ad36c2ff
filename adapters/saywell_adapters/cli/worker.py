"""`saywell worker`."""

import os

import click


@click.command()
@click.option(
    "--processes",
    "process_count",
    type=click.IntRange(1, 256),
    help="Jobs at once.  [default: one for each core]",
)
def worker(process_count: int | None) -> None:
    """Score for a server on another machine. It needs SAYWELL_CLUSTER_BROKER_URL."""
    from saywell.jobs.cluster import run_worker_node
    from saywell.logs import configure_logging
    from saywell.settings import load_settings

    settings = load_settings()
    configure_logging(settings)
    process_count = process_count or settings.coach.workers or os.process_cpu_count() or 1
    raise SystemExit(run_worker_node(settings, process_count))
