"""Token hashing. The store keeps only digests, so a copy of the database contains no usable credential."""

import hashlib


def hash_token(token: str) -> str:
    """Return the SHA-256 hex digest of `token`."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
