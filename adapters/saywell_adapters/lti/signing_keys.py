"""The tool's RSA signing keys: PEM files with mode 0600, generated on first use."""

import functools
from pathlib import Path
from typing import Any, NamedTuple, cast

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from filelock import FileLock
from jwt.algorithms import RSAAlgorithm
from pylti1p3.registration import Registration

from saywell.utils.files import atomic_write


class SigningKey(NamedTuple):
    private: jwt.PyJWK
    #: The public key, as published in the key set.
    jwk: dict[str, Any]


@functools.lru_cache(maxsize=8)
def _parse_key(pem: bytes) -> SigningKey:
    private_key = serialization.load_pem_private_key(pem, password=None)
    public_pem = private_key.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    private_jwk = jwt.PyJWK(RSAAlgorithm.to_jwk(cast(rsa.RSAPrivateKey, private_key), as_dict=True))
    return SigningKey(private_jwk, dict(Registration.get_jwk(public_pem.decode())))


class SigningKeyStore:
    """Reads the key directory on every use, so a rotation takes effect in a running server immediately."""

    def __init__(self, data_dir: Path) -> None:
        self.directory = data_dir / "lti-keys"

    def list_keys(self) -> list[SigningKey]:
        """Return the keys, newest first. The newest is the active signing key."""
        with self._create_lock():
            paths = self._list_key_paths() or [self._generate_key()]
            return [_parse_key(path.read_bytes()) for path in paths]

    def build_jwks(self) -> dict[str, Any]:
        return {"keys": [key.jwk for key in self.list_keys()]}

    def sign_claims(self, claims: dict[str, Any]) -> str:
        key = self.list_keys()[0]
        return jwt.encode(claims, key.private, algorithm="RS256", headers={"kid": key.jwk["kid"]})

    def rotate_key(self, *, revoke: bool = False) -> None:
        """Generate a new signing key. Unless `revoke`, the previous one is kept for tokens in flight."""
        with self._create_lock():
            self._generate_key()
            for path in self._list_key_paths()[1 if revoke else 2 :]:
                path.unlink()

    def _create_lock(self) -> FileLock:
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self.directory.with_suffix(".lock"))

    def _list_key_paths(self) -> list[Path]:
        return sorted(self.directory.glob("[0-9]*.pem"), reverse=True)

    def _generate_key(self) -> Path:
        pem = rsa.generate_private_key(public_exponent=65537, key_size=2048).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        sequence_number = max((int(path.stem) for path in self._list_key_paths()), default=0) + 1
        key_path = self.directory / f"{sequence_number:06}.pem"
        # The temporary name is fixed, so that the next write replaces a private key left by a crash.
        with atomic_write(key_path, mode=0o600, temporary_path=self.directory / "draft") as file:
            file.write(pem)
        return key_path
