"""`saywell doctor`."""

import json
from pathlib import Path

import click

from saywell_adapters.cli import _options

_LEVEL_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


def _build_jwks(data_dir: Path) -> object:
    from saywell_adapters.lti.signing_keys import SigningKeyStore

    return SigningKeyStore(data_dir).build_jwks()


@click.command()
@_options.json_option
def doctor(as_json: bool) -> None:
    """Check the settings, models, disk, public URL, bot token and marks. Exits with 1 on a problem."""
    from saywell.operations.doctor import run_checks

    findings = []
    for topic, finding in run_checks(_build_jwks):
        findings.append({"topic": topic, **finding._asdict()})
        if not as_json:
            level = click.style(f"{finding.level:9}", fg=_LEVEL_COLOURS[finding.level])
            click.echo(f"{level}{topic:12}{finding.message}")
            if finding.advice:
                click.echo(f"{'':21}{finding.advice}")
    if as_json:
        click.echo(json.dumps(findings))
    raise SystemExit(int(any(finding["level"] == "problem" for finding in findings)))
