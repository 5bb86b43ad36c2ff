"""`saywell lti`: connect learning platforms."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from saywell.settings import Settings
    from saywell.store import Store


def _open_store() -> tuple[Settings, Store]:
    from saywell.settings import load_settings
    from saywell.store import Store

    settings = load_settings()
    return settings, Store(settings.data_dir)


@click.group()
def lti() -> None:
    """Connect Moodle, Canvas or another LTI 1.3 platform."""


@lti.command("invite")
def create_invitation() -> None:
    """Print a one-time URL for dynamic registration."""
    from saywell.store.lti.tickets import TicketRepository
    from saywell_adapters.lti.urls import ToolUrls

    settings, store = _open_store()
    registration_url = ToolUrls(settings).build_url("register")
    click.echo(f"{registration_url}/{TicketRepository(store.database).issue_ticket('invitation')}")
    click.echo("Paste it into the platform's dynamic registration. It works once, within a week.", err=True)


@lti.command("urls")
def print_urls() -> None:
    """Print what a platform asks for in a manual registration."""
    from saywell.settings import load_settings
    from saywell_adapters.lti.provisioning import CUSTOM_PARAMETERS
    from saywell_adapters.lti.urls import ToolUrls

    tool_urls = ToolUrls(load_settings())
    routes = {
        "Tool, redirect and deep linking URL": "launch",
        "Login URL": "login",
        "Public key set": "jwks",
        "Canvas JSON": "canvas.json",
    }
    for label, route in routes.items():
        click.echo(f"{label + ':':37}{tool_urls.build_url(route)}")
    for name, variable in CUSTOM_PARAMETERS.items():
        click.echo(f"{'Custom parameter:':37}{name}={variable}")


@lti.command("add")
@click.option("--issuer", required=True, help="The platform's id; for Moodle, its address.")
@click.option("--client-id", required=True)
@click.option("--family", type=click.Choice(["moodle", "canvas"]), help="Fills in the three URLs below.")
@click.option("--host", help="With --family canvas: the address of a Canvas that Instructure does not host.")
@click.option("--auth-url")
@click.option("--token-url")
@click.option("--jwks-url")
@click.option("--audience", help="Of token requests, if not the token URL.")
@click.option("--deployment", "deployments", multiple=True, help="Accept only these. Default: any.")
@click.option("--replace", is_flag=True, help="Change a registration, keeping its courses.")
def add_platform(
    issuer: str,
    client_id: str,
    family: str | None,
    host: str | None,
    audience: str | None,
    deployments: tuple[str, ...],
    replace: bool,
    **endpoint_options: str | None,
) -> None:
    """Register a platform by hand."""
    from saywell.store.lti.platforms import Platform, PlatformRepository
    from saywell_adapters.lti.constants import CANVAS_ISSUERS
    from saywell_adapters.lti.registration import get_default_endpoints
    from saywell_adapters.lti.urls import ToolUrls

    settings, store = _open_store()
    family = family or ("canvas" if issuer in CANVAS_ISSUERS else "")
    issuer = issuer.rstrip("/") if family else issuer
    endpoints = get_default_endpoints(family, issuer, host)
    endpoints |= {name: url for name, url in endpoint_options.items() if url}
    if missing := [f"--{name.replace('_', '-')}" for name in endpoint_options if name not in endpoints]:
        raise click.UsageError(f"Give --family, or {', '.join(missing)}.")
    validated_endpoints = {
        name: ToolUrls(settings).validate_platform_url(url) for name, url in endpoints.items()
    }
    platform = Platform.model_validate(
        {"issuer": issuer, "client_id": client_id, "audience": audience, "deployments": deployments}
        | {"family": family, **validated_endpoints}
    )
    click.echo(f"Registered platform {PlatformRepository(store.database).add(platform, replace=replace).id}.")


@lti.command("list")
def list_platforms() -> None:
    """Show the registered platforms, and the marks that are waiting."""
    from saywell.classroom.outbox import GradeOutbox
    from saywell.store.lti.platforms import PlatformRepository

    _, store = _open_store()
    platforms = PlatformRepository(store.database).list_all()
    for platform in platforms:
        deployments = ", ".join(platform.deployments) or "any"
        note = "" if platform.enabled else "  (disabled)"
        click.echo(
            f"{platform.id}  {platform.issuer}  client {platform.client_id}  deployments: {deployments}{note}"
        )
    if not platforms:
        click.echo("No platform is registered. Run `saywell lti invite`.")
    undelivered_count, failed_count = GradeOutbox(store).count_undelivered()
    if undelivered_count:
        click.echo(f"Marks not delivered: {undelivered_count}, of which {failed_count} have failed so far.")


@lti.command("disable")
@click.argument("platform_id", metavar="PLATFORM", type=click.IntRange(1, 10**9))
@click.option("--undo", is_flag=True, help="Enable it again.")
def disable_platform(platform_id: int, undo: bool) -> None:
    """Refuse a platform's launches and end its sessions. Its data stays."""
    from saywell.store.lti.platforms import PlatformRepository

    _, store = _open_store()
    PlatformRepository(store.database).set_enabled(platform_id, undo)
    click.echo(f"Platform {platform_id} is {'enabled' if undo else 'disabled'}.")


@lti.command("rotate")
@click.option("--revoke", is_flag=True, help="Stop publishing the old key at once, as after a leak.")
def rotate_key(revoke: bool) -> None:
    """Sign with a new key. A running server follows at once."""
    from saywell_adapters.lti.signing_keys import SigningKeyStore

    settings, _ = _open_store()
    key_store = SigningKeyStore(settings.data_dir)
    key_store.rotate_key(revoke=revoke)
    click.echo(f"Now signing with key {key_store.list_keys()[0].jwk['kid']}.")
