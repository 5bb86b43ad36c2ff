"""`saywell bot`."""

import click


@click.command()
def bot() -> None:
    """Run the Telegram bot alone. It needs SAYWELL_TELEGRAM_TOKEN."""
    from saywell import SaywellError, load_settings
    from saywell_adapters.cli._service import run_service
    from saywell_adapters.telegram import start_bot

    settings = load_settings()
    if not settings.telegram.token:
        raise SaywellError("Set SAYWELL_TELEGRAM_TOKEN to the token that BotFather gave you.")
    failures: list[SaywellError] = []
    with run_service(settings) as (application, stop_event):

        def handle_failure(error: SaywellError) -> None:
            failures.append(error)
            stop_event.set()

        bot_thread = start_bot(application, handle_failure)
        # Poll: on some platforms a wait with no timeout blocks signal handlers.
        while not stop_event.wait(0.25):
            pass
        bot_thread.stop()
    if failures:
        raise failures[0]
