"""`saywell invite`."""

from pathlib import Path

import click


@click.command()
@click.option(
    "--days", type=click.IntRange(1, 3650), default=14, show_default=True, help="How long the link works."
)
@click.option(
    "--uses", type=click.IntRange(1, 10**6), default=50, show_default=True, help="How many people can join."
)
@click.option(
    "--qr", "qr_path", type=click.Path(dir_okay=False, path_type=Path), help="Save the QR code as a PNG file."
)
@click.option("--revoke", is_flag=True, help="End all invitations. People who have joined keep their access.")
def invite(days: int, uses: int, qr_path: Path | None, revoke: bool) -> None:
    """Make a link and a QR code that let people practise on a public server."""
    import segno

    from saywell.coach.access import AccessService
    from saywell.errors import SaywellError
    from saywell.settings import load_settings
    from saywell.store import Store

    settings = load_settings()
    if not settings.public_url and not revoke:
        raise SaywellError(
            "An invitation needs SAYWELL_PUBLIC_URL. For your own phone, run: saywell serve --phone"
        )
    access = AccessService(settings, Store(settings.data_dir))
    if revoke:
        click.echo(f"Invitations ended: {access.revoke_invitations()}")
        return
    url = f"{settings.public_url}/join/{access.issue_invitation(lifetime_days=days, max_uses=uses)}"
    if qr_path:
        segno.make(url).save(str(qr_path), kind="png", scale=10)
    else:
        segno.make(url).terminal(compact=True)
    click.echo(url)
