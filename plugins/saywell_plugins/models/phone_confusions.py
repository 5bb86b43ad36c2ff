"""The common phone confusions as a matrix, shared by decoding and feature computation."""

import numpy as np

from saywell.text.phones import CONFUSIONS, PHONES

#: (39, 39), boolean and symmetric: True where either phone is a common substitute for the other.
CONFUSABLE = np.array([[b in CONFUSIONS[a] or a in CONFUSIONS[b] for b in PHONES] for a in PHONES])
