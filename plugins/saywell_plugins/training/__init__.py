"""Training code. Components import it only inside `train()`, so inference does not depend on it.

Each subpackage trains one family of components; the modules at this level are shared between them.
"""
