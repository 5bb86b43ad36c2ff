"""Cache of the platforms' public keys (JWKS)."""

import time
from dataclasses import dataclass, field

import jwt
import requests

from saywell.errors import SaywellError
from saywell_adapters.lti.http_client import PlatformHttpClient

_CACHE_TTL_SECONDS = 3600
#: How much longer expired keys are used after a refresh fails.
_STALE_TTL_SECONDS = 60
#: No refresh follows a miss for this long, so that forged launches cannot flood the platform with requests.
_MISS_COOLDOWN_SECONDS = 10
_FETCH_ERRORS = (requests.RequestException, jwt.PyJWTError, LookupError, TypeError, AttributeError)


@dataclass
class _CacheEntry:
    keys_by_id: dict[str | None, jwt.PyJWK] = field(default_factory=dict)
    expires_at: float = 0
    cooldown_until: float = 0


class PlatformKeyCache:
    def __init__(self, http_client: PlatformHttpClient) -> None:
        self._http_client = http_client
        self._entries: dict[str, _CacheEntry] = {}

    def get_key(self, jwks_url: str, key_id: str) -> jwt.PyJWK | None:
        """Return an RSA key, refreshing the key set if it has expired or lacks `key_id`.

        An invalid response is never cached. It raises `SaywellError` unless the key is cached already.
        """
        entry, now = self._entries.setdefault(jwks_url, _CacheEntry()), time.time()
        if (key_id not in entry.keys_by_id or now > entry.expires_at) and now > entry.cooldown_until:
            try:
                response = self._http_client.get(jwks_url, headers={"Accept": "application/json"})
                response.raise_for_status()
                keys = jwt.PyJWKSet(response.json()["keys"]).keys
            except _FETCH_ERRORS as error:
                if key_id not in entry.keys_by_id:
                    raise SaywellError(
                        "Saywell could not fetch the platform's keys. Try again in a moment."
                    ) from error
                entry.expires_at = now + _STALE_TTL_SECONDS
            else:
                entry.keys_by_id = {key.key_id: key for key in keys if key.key_type == "RSA"}
                entry.expires_at = now + _CACHE_TTL_SECONDS
                entry.cooldown_until = 0 if key_id in entry.keys_by_id else now + _MISS_COOLDOWN_SECONDS
        return entry.keys_by_id.get(key_id)
