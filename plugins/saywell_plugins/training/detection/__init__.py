"""Training of `phone-ctc`, `verifier` and `calibrator`."""
