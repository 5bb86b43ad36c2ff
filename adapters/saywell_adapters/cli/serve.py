"""`saywell serve`."""

from contextlib import ExitStack
from ipaddress import IPv4Address

import click

_PHONE_INVITATION_USES = 10


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="The port to listen on.  [default: 8000]")
@click.option("--host", help="The address to listen on. Any but loopback makes the server public.")
@click.option(
    "--phone", is_flag=True, help="Also serve your phone on this network, over HTTPS, and show a QR code."
)
@click.option(
    "--phone-address",
    type=IPv4Address,
    metavar="IPV4",
    help="This computer's address, if --phone picks the wrong one.",
)
@click.option(
    "--phone-port",
    type=click.IntRange(0, 65535),
    default=8443,
    show_default=True,
    help="The port for --phone.",
)
def serve(
    port: int | None, host: str | None, phone: bool, phone_address: IPv4Address | None, phone_port: int
) -> None:
    """Serve the practice page, the API and the LTI tool, and run the bot if it has a token."""
    from saywell.settings import load_settings
    from saywell_adapters import lti, telegram
    from saywell_adapters.cli._service import run_service
    from saywell_adapters.web import guards, server
    from saywell_adapters.web.app import create_app

    settings = load_settings()
    overrides = {"host": host or settings.server.host, "port": settings.server.port if port is None else port}
    settings = settings.model_copy(update={"server": settings.server.model_copy(update=overrides)})

    with ExitStack() as stack:
        listener = stack.enter_context(server.create_listener(settings.server.host, settings.server.port))
        application, stop_event = stack.enter_context(run_service(settings))
        phone_origin = None
        if phone or phone_address:
            from saywell_adapters.web.phone import find_local_address, serve_phones

            local_address = str(phone_address or find_local_address())
            phone_origin = stack.enter_context(serve_phones(application, local_address, phone_port))
        app = create_app(application, phone_origin=phone_origin)
        lti.register_routes(app, application)
        if settings.telegram.token:
            stack.callback(telegram.start_bot(application).stop)
        bound_host, bound_port = listener.getsockname()[:2]
        address = (
            f"http://[{bound_host}]:{bound_port}"
            if ":" in bound_host
            else f"http://{bound_host}:{bound_port}"
        )
        if guards.is_public(settings):
            api_status = "needs its key" if settings.server.api_key else "is off until server.api_key is set"
            audience = "anyone" if settings.server.practice == "open" else "courses and invited people"
            click.echo(
                f"Saywell is listening on {address}. Practice is open to {audience}, and the API {api_status}."
            )
        else:
            click.echo(f"Saywell is at {address} - open it in a browser to practise. Ctrl-C stops it.")
        if phone_origin:
            token = application.coach.access.issue_invitation(
                lifetime_days=1, max_uses=_PHONE_INVITATION_USES
            )
            _print_phone_instructions(f"{phone_origin}/join/{token}")
        server.serve_until_stopped(app, listener, settings, stop_event)


def _print_phone_instructions(url: str) -> None:
    import segno

    segno.make(url).terminal(compact=True)
    click.echo(f"On a phone on the same Wi-Fi, scan the code or open {url}")
    click.echo(
        "The phone warns once about the certificate, which this computer made: choose Advanced, then continue."
    )
