"""The opponent colour basis in which images are restored."""

import numpy as np

# Brightness and two colour differences. It is orthonormal, so white noise stays white and equal.
OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype("f4")
