"""Decoding of phone posteriors: graph construction, Viterbi search and verification of the result."""
