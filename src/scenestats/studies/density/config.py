"""Settings of the density chapter."""

from typing import Annotated

from pydantic import Field

from scenestats.models.options import SampleCount, StepCount, Tolerance
from scenestats.studies.common.config import Settings, UniqueList

FilterCount = Annotated[int, Field(ge=2, le=256)]
FilterSize = Annotated[int, Field(ge=2, le=16)]
SampleSide = Annotated[int, Field(ge=32, le=512)]


class PatchSettings(Settings):
    size: FilterSize
    n_samples: SampleCount
    n_clusters: int = Field(ge=2, le=256)


class SweepSettings(Settings):
    n_filters: UniqueList[FilterCount]
    sizes: UniqueList[FilterSize]


class DensitySettings(Settings):
    """The defaults are the quick study's, so that a config without this section stays valid."""

    max_seeds: int = Field(default=2, ge=1, le=100)
    n_filters: FilterCount = 8
    size: FilterSize = 3
    max_steps: StepCount = 250
    short_steps: StepCount = 250
    tol: Tolerance = 0.03
    patches: PatchSettings = PatchSettings(size=4, n_samples=8000, n_clusters=4)
    sweep: SweepSettings = SweepSettings(n_filters=[4], sizes=[5])
    max_temperatures: StepCount = 16
    sample_side: SampleSide = 48
    n_samples: int = Field(default=1, ge=1, le=100)
