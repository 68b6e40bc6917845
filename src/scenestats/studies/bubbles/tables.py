"""The bubbles chapter's summary tables."""

import pandas as pd

from scenestats.studies.common.claims import compute_interval

KEYS = ["topic", "subject", "measure"]  # with x and seed, they identify a row of the measures


def create_tables(measures: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Aggregate the scalar measures over seeds: two tables of means, and one with intervals."""
    scalars = measures[measures["x"].isna()]
    is_map, is_pair = scalars["topic"] == "map", scalars["topic"].str.startswith("dependence")

    def pivot_means(rows: pd.DataFrame, index: list[str]) -> pd.DataFrame:
        return rows.pivot_table("value", index, "measure", sort=False).reset_index()

    groups = scalars[~is_map & ~is_pair].groupby(KEYS, sort=False)["value"]
    intervals = [(*key, *compute_interval(values)) for key, values in groups]
    return {
        "models": pivot_means(scalars[is_map], ["subject"]),
        "pairs": pivot_means(scalars[is_pair], ["topic", "subject"]),
        "numbers": pd.DataFrame(intervals, columns=[*KEYS, "mean", "low", "high"]),
    }
