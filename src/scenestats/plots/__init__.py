"""Plots of models, filters and :func:`~scenestats.fit_gabors` tables.

Each function returns its ``Figure``. It draws on ``ax`` where that is given, and otherwise on a
new figure in the package's style. Matplotlib's global settings are never changed.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
