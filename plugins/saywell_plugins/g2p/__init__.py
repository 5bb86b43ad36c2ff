"""Pronunciation data and rules: CMUdict access, accent derivation, native variants and letter alignment."""
