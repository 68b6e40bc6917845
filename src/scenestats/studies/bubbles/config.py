"""Settings of the bubbles chapter."""

from typing import Annotated

from pydantic import Field

from scenestats.models.options import LearningRate, StepCount
from scenestats.studies.common.config import Settings, UniqueList

Samples = Annotated[int, Field(ge=2000, le=500_000)]
MIN_CLUSTER_SIZE = 16  # a smaller map has too few low-frequency units to show their clustering


class StillImageSettings(Settings):
    size: int = Field(ge=3, le=32)
    n_samples: Samples
    max_steps: StepCount


class VideoSettings(Settings):
    size: int = Field(ge=6, le=32)
    n_samples: Samples
    max_steps: StepCount


class PlantedSettings(Settings):
    amounts: UniqueList[Annotated[int, Field(ge=100, le=1_000_000)]]
    rates: UniqueList[LearningRate]
    max_steps: StepCount


class BubblesSettings(Settings):
    max_seeds: int = Field(ge=1, le=1000)
    stills: StillImageSettings
    video: VideoSettings
    planted: PlantedSettings

    def get_skipped_claims(self, *, has_sound: bool) -> dict[str, str]:
        """Map each claim that these settings cannot evaluate to its unmet requirement."""
        skipped = {} if has_sound else {"bubbles-2": "a recording (sound=FILE or study=paper)"}
        if self.video.size < MIN_CLUSTER_SIZE:
            skipped["bubbles-9"] = f"study=paper, or a video size of {MIN_CLUSTER_SIZE}"
        return skipped
