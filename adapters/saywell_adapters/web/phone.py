"""Serves the practice pages to phones on the local network.

Browsers allow the microphone only over HTTPS, and waitress has no TLS, so a proxy in this process terminates it.
"""

import asyncio
import contextlib
import ipaddress
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import ifaddr
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from saywell.application import Application
from saywell.errors import SaywellError
from saywell.settings import get_cache_directory
from saywell.utils.files import atomic_write
from saywell_adapters.web.app import create_phone_app
from saywell_adapters.web.server import create_listener, serve_until_stopped

#: In order of preference: home routers use the first, and virtual machines and containers often the last.
_LOCAL_NETWORKS = tuple(map(ipaddress.IPv4Network, ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")))
#: Safari refuses a certificate that is valid for more than 398 days.
_CERTIFICATE_LIFETIME, _RENEWAL_AGE = timedelta(days=390), timedelta(days=300)
_CHUNK_BYTES = 1 << 16


def find_local_address() -> str:
    """Return this computer's IPv4 address on the local network. Raises `SaywellError` if it has none."""
    addresses = [ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips if isinstance(ip.ip, str)]
    for network in _LOCAL_NETWORKS:
        for address in addresses:
            if ipaddress.IPv4Address(address) in network:
                return address
    raise SaywellError("This computer is on no local network. Connect it to Wi-Fi, or give --phone-address.")


def get_or_create_certificate(address: str) -> Path:
    """Return a PEM file with a self-signed certificate for the IPv4 `address` and its key.

    The file is reused, so that a phone that has accepted the certificate does not ask again.
    """
    path = get_cache_directory() / "certificates" / f"{address}.pem"
    if path.exists() and time.time() - path.stat().st_mtime < _RENEWAL_AGE.total_seconds():
        return path
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"Saywell on {address}")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + _CERTIFICATE_LIFETIME)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.IPv4Address(address))]), critical=False
        )
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    pem = serialization.Encoding.PEM
    with atomic_write(path) as file:
        file.write(certificate.public_bytes(pem))
        file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    return path


@contextlib.contextmanager
def serve_phones(application: Application, address: str, port: int) -> Iterator[str]:
    """Serve the practice pages over HTTPS on `address` and `port`, as on a public server, and yield the origin."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(get_or_create_certificate(address))
    with create_listener(address, port) as listener, create_listener("127.0.0.1", 0) as backend:
        origin = f"https://{address}:{listener.getsockname()[1]}".removesuffix(":443")
        settings = application.settings.model_copy(update={"public_url": origin})
        backend_stop_event, proxy_stop_event = threading.Event(), threading.Event()
        backend_thread = threading.Thread(
            target=serve_until_stopped,
            args=(create_phone_app(application, settings), backend, settings, backend_stop_event),
        )
        proxy = _run_tls_proxy(
            socket.socket(fileno=listener.detach()), context, backend.getsockname()[1], proxy_stop_event
        )
        proxy_thread = threading.Thread(target=asyncio.run, args=(proxy,))
        backend_thread.start()
        proxy_thread.start()
        try:
            yield origin
        finally:
            # The backend stops first, so that its last responses still pass through the proxy.
            backend_stop_event.set()
            backend_thread.join()
            proxy_stop_event.set()
            proxy_thread.join()


async def _run_tls_proxy(
    listener: socket.socket, context: ssl.SSLContext, backend_port: int, stop_event: threading.Event
) -> None:
    async def forward_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError):
            backend_reader, backend_writer = await asyncio.open_connection("127.0.0.1", backend_port)
            await asyncio.gather(_copy_stream(reader, backend_writer), _copy_stream(backend_reader, writer))

    server = await asyncio.start_server(forward_connection, sock=listener, ssl=context)
    await asyncio.to_thread(stop_event.wait)
    server.close()
    server.abort_clients()


async def _copy_stream(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
