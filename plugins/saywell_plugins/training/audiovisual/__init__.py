"""Training and evaluation of the `fused` aligner's recognisers on the GRID corpus."""
