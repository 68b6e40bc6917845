"""Settings of the restoration chapter."""

from typing import Annotated

from pydantic import Field

from scenestats.models.options import BatchSize, LearningRate, StepCount
from scenestats.studies.common.config import Settings, UniqueList


class CropSettings(Settings):
    n: int = Field(ge=1, le=1000)
    side: int = Field(ge=32, le=4096)


class EstimatorComparisonSettings(Settings):
    steps: UniqueList[StepCount]
    tile_size: int = Field(ge=32, le=256)
    batch_size: BatchSize
    learning_rate: LearningRate


class PriorSettings(Settings):
    """Options of ``snakemake prior``; ``None`` keeps the estimator's default."""

    batch_size: BatchSize | None = None
    max_steps: StepCount | None = None


class RestorationSettings(Settings):
    sigmas: UniqueList[Annotated[int, Field(ge=2, le=75)]]
    tuning: CropSettings
    test: CropSettings
    bank_test: CropSettings
    max_seeds: int = Field(ge=0, le=100)
    race: EstimatorComparisonSettings
    sample_side: int = Field(ge=64, le=1024)
