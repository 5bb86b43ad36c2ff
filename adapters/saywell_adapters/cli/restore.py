"""`saywell restore`."""

import signal
from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Move the present data aside, if there is any.")
@click.option(
    "--deletions-from",
    "newer_backup_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A newer backup, whose deletions and revocations are applied to this one.",
)
def restore(file: Path, replace: bool, newer_backup_path: Path | None) -> None:
    """Put a backup in the data directory. A running server starts again on it by itself."""
    from saywell.operations.restore import restore_backup
    from saywell.settings import load_settings

    data_dir = load_settings().data_dir
    # Like Ctrl-C, so that the temporary files are deleted.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    result = restore_backup(file, data_dir, replace=replace, newer_backup_path=newer_backup_path)
    manifest = result.manifest
    click.echo(
        f"Restored {manifest.attempts} attempt(s) and {manifest.recordings} recording(s), "
        f"as of {manifest.made.astimezone():%Y-%m-%d %H:%M}, in {data_dir}."
    )
    if erased_count := result.replay.erased_learner_count:
        click.echo(
            f"Left out the data of {erased_count} learner(s), which was deleted after the backup was made."
        )
    if result.replay.has_newer_keys:
        click.echo("Kept the newer LTI keys in place of the backup's.")
    if not result.has_later_history:
        click.echo(
            "This directory has no record of later deletions, so anything deleted or revoked after that time is back. "
            "If you have a newer backup, restore again with --replace --deletions-from NEWER."
        )
    if result.replaced_directory:
        click.echo(
            f"The data that was there is now in {result.replaced_directory}. Delete that once you are sure."
        )
    if result.restarted_server_count:
        click.echo("The running Saywell is starting again on the restored data.")
