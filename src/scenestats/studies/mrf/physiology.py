"""The tuning of each model's receptive fields beside that of macaque V1."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from scenestats.analysis import physiology
from scenestats.analysis.banks import select_usable_fits
from scenestats.studies.common.claims import compute_interval


def compare_with_cells(
    fields: pd.DataFrame, published: Mapping[tuple[str, str], np.ndarray], min_r2: float
) -> dict[str, pd.DataFrame]:
    """Return each population's histograms, and its distances from the cells'.

    ``fields`` are Gabor fits in pixel space, with the columns ``model`` and ``seed``. A distance
    is a mean over seeds, with its t interval; it omits the sampling error of the cells.
    """
    histograms = {key: [heights] for key, heights in published.items()}
    for (model, _), fits in select_usable_fits(fields, min_r2).groupby(
        ["model", "seed"], sort=False
    ):
        for measure, values in physiology.measure_tuning(fits).items():
            heights = physiology.compute_histogram(measure, values)
            histograms.setdefault((measure, model), []).append(heights)
    counts = fields.groupby("model").size()
    shares = select_usable_fits(fields, min_r2).groupby("model").size() / counts
    distances, bins = [], []
    for measure in physiology.MEASURES:
        cells, centres = published[measure, physiology.CELLS], physiology.get_bin_centres(measure)
        for population in (name for key, name in histograms if key == measure):
            runs, labels = histograms[measure, population], {"measure": measure}
            labels["population"] = population
            mean = np.mean(runs, axis=0)
            bins.append(pd.DataFrame(labels | {"centre": centres, "percent": mean}))
            interval = compute_interval(
                physiology.compute_distance(measure, r, cells) for r in runs
            )
            distances.append(
                labels
                | {"share usable": shares.get(population), "binned mean": centres @ mean / 100}
                | dict(zip(("distance", "low", "high"), interval, strict=True))
            )
    return {"physiology": pd.DataFrame(distances), "physiology_histograms": pd.concat(bins)}
