"""Read-only `saywell doctor` checks of the public URL, the Telegram Bot API and the worker nodes."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import requests

from saywell.engine import Engine
from saywell.errors import SaywellError
from saywell.operations.data_directory import require_owner
from saywell.operations.findings import Finding
from saywell.settings import Settings

_REQUEST_TIMEOUT_SECONDS = 15


def check_public_url(settings: Settings, get_jwks: Callable[[Path], object]) -> Iterator[Finding]:
    """Check that `public_url` serves the key set `get_jwks(settings.data_dir)`."""
    if not (url := settings.public_url):
        yield Finding("ok", "Not set. Only Moodle and Canvas need one.")
        return
    if url.startswith("http:"):
        advice = "Put an HTTPS proxy in front: browsers give the microphone only to https:// pages."
        yield Finding("warning", f"{url} is not HTTPS.", advice)
    try:
        status, jwks = _fetch_json(f"{url}/lti/jwks")
    except requests.exceptions.SSLError as error:
        advice = "Give the proxy a valid certificate for that name, with its whole chain."
        yield Finding("problem", f"No secure connection to {url}: {_describe_root_cause(error)}.", advice)
        return
    except requests.RequestException as error:
        advice = "Check that the name resolves to this machine, the proxy runs, and the firewall allows it."
        yield Finding("problem", f"Cannot reach {url}: {_describe_root_cause(error)}.", advice)
        return
    if status != 200 or "keys" not in jwks:
        advice = f"Start `saywell serve`, and have the proxy pass every path to port {settings.server.port}."
        yield Finding("problem", f"{url}/lti/jwks answers {status}, without Saywell's keys.", advice)
        return
    require_owner(settings.data_dir)
    if not (settings.data_dir / "lti-keys").exists() or jwks != get_jwks(settings.data_dir):
        advice = "Check SAYWELL_DATA_DIR, and where the proxy sends its requests."
        yield Finding("problem", f"{url} leads to a server with another data directory.", advice)
    else:
        yield Finding("ok", f"{url} leads to this server.")


def check_bot_token(settings: Settings) -> Iterator[Finding]:
    """Call only `getMe`: `getUpdates` would interrupt the running bot's long poll."""
    if not (token := settings.telegram.token):
        yield Finding("ok", "Not set, so the bot is off.")
        return
    api_url = str(settings.telegram.api_url).rstrip("/")
    advice = "Check the connection, the firewall and telegram.api_url."
    try:
        status, body = _fetch_json(f"{api_url}/bot{token.get_secret_value()}/getMe")
    except requests.RequestException as error:
        yield Finding("problem", f"Cannot reach {api_url}: {_describe_root_cause(error)}.", advice)
        return
    if body.get("ok") and isinstance(bot := body.get("result"), dict):
        yield Finding("ok", f"Telegram knows it as @{bot.get('username')}.")
    elif status in (401, 404) and "ok" in body:
        advice = "Get the token from BotFather with /token, and set SAYWELL_TELEGRAM_TOKEN."
        yield Finding("problem", "Telegram does not accept it.", advice)
    else:
        yield Finding("problem", f"{api_url} answers {status}, without a Bot API response.", advice)


def check_workers(engine: Engine) -> Iterator[Finding]:
    """Compare the worker nodes with `cluster.jobs` and with the model versions of `engine`."""
    settings = engine.settings
    if not settings.cluster.broker_url:
        return
    from saywell.jobs import cluster

    try:
        nodes = cluster.list_worker_nodes(settings)
    except SaywellError as error:
        advice = "Start Redis, and check the address and password in the broker URL."
        yield Finding("problem", str(error), advice)
        return
    if not nodes:
        advice = "Run `saywell worker` with this broker URL."
        yield Finding("problem", "None answers, so nothing is scored.", advice)
        return
    process_count = sum(node.processes for node in nodes)
    message = f"{len(nodes)} worker(s) with {process_count} process(es) in all"
    if process_count == settings.cluster.jobs:
        yield Finding("ok", f"{message}.")
    else:
        advice = f"Set cluster.jobs to {process_count}."
        yield Finding("warning", f"{message}, but cluster.jobs is {settings.cluster.jobs}.", advice)
    local_versions = cluster.get_model_versions(engine)
    for node in nodes:
        if mismatched_names := sorted({name for name, _ in local_versions.items() ^ node.models.items()}):
            message = f"{node.name} scores differently from this machine: {', '.join(mismatched_names)}."
            yield Finding("problem", message, "Give every machine the same release, preset and weights.")


def _fetch_json(url: str) -> tuple[int, dict[str, Any]]:
    """Return the HTTP status and the body, which is empty unless it is a JSON object."""
    response = requests.get(url, timeout=_REQUEST_TIMEOUT_SECONDS, allow_redirects=False)
    try:
        body = response.json()
    except ValueError:
        body = {}
    return response.status_code, body if isinstance(body, dict) else {}


def _describe_root_cause(error: BaseException) -> str:
    """Describe the innermost exception. The wrappers from requests and urllib3 quote the URL, with any token."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    description = getattr(error, "verify_message", None) or getattr(error, "strerror", None) or error
    return str(description).rstrip(".")
