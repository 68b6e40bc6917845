"""The direction in colour space of colour filters."""

from typing import Any

import numpy as np
import pandas as pd

from scenestats.analysis.inputs import View, get_filters, normalise_filters
from scenestats.errors import InputError

# Orthonormal axes of RGB space
OPPONENT_AXES = {
    "achromatic": np.array([1, 1, 1]) / np.sqrt(3),
    "red_green": np.array([1, -1, 0]) / np.sqrt(2),
    "blue_yellow": np.array([-1, -1, 2]) / np.sqrt(6),
}
MIN_CHROMATIC_SHARE = 1e-9  # below this the hue is rounding error


def measure_color_tuning(filters: Any, *, view: View = "filters", **options: Any) -> pd.DataFrame:
    """Describe the colour of a model's filters, or of an array ``(n, rows, columns, 3)``.

    Returns one row a filter, with NaN for a filter that is zero or not finite:

    ================== ================================================================
    red, green, blue   the unit RGB direction that holds most of the filter's energy;
                       its largest component is positive
    color_separability the fraction of the energy along that direction
    achromatic_share   the fraction of the energy along (1, 1, 1)
    red_green_share    the fraction along (1, −1, 0)
    blue_yellow_share  the fraction along (−1, −1, 2); the three shares sum to 1
    hue                the principal axis of the chromatic part, in [0, π): 0 is
                       red–green and π/2 is blue–yellow
    color_class        "achromatic" if that share is at least ½, and otherwise the
                       larger of "red_green" and "blue_yellow"
    ================== ================================================================

    ``view`` and ``options`` are those of :func:`~scenestats.fit_gabors`.
    """
    bank = get_filters(filters, view, **{"extra_axis": "color"} | options)
    if bank.shape[-1] != 3:
        raise InputError("the filters are grey; give a model fitted with color=True")
    pixels = normalise_filters(bank).reshape(len(bank), -1, 3)
    moments = pixels.swapaxes(1, 2) @ pixels
    energies = np.trace(moments, axis1=1, axis2=2)
    moments /= np.where(energies > 0, energies, 1)[:, None, None]
    eigenvalues, eigenvectors = np.linalg.eigh(moments)
    direction = eigenvectors[..., -1]
    direction *= np.sign(np.take_along_axis(direction, np.abs(direction).argmax(1)[:, None], 1))
    axes = np.stack(list(OPPONENT_AXES.values()))
    opponent = axes @ moments @ axes.T
    shares = np.einsum("nii->ni", opponent).clip(0, 1)
    hue = np.arctan2(2 * opponent[:, 1, 2], shares[:, 1] - shares[:, 2]).round(9) / 2 % np.pi
    class_index = np.where(shares[:, 0] >= 0.5, 0, 1 + shares[:, 1:].argmax(1))
    table = pd.DataFrame(
        dict(zip(("red", "green", "blue"), direction.T, strict=True))
        | {"color_separability": eigenvalues[:, -1]}
        | {f"{name}_share": share for name, share in zip(OPPONENT_AXES, shares.T, strict=True)}
        | {"hue": np.where(shares[:, 1:].sum(1) > MIN_CHROMATIC_SHARE, hue, np.nan)}
        | {"color_class": np.array(list(OPPONENT_AXES))[class_index]}
    )
    return table[energies > 0].reindex(table.index)
