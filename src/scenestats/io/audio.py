"""Read audio files."""

import numpy as np

from scenestats.errors import InputError
from scenestats.io.files import PathLike, open_input


def read_sound(path: PathLike) -> tuple[np.ndarray, int]:
    """Read the mean of the channels, (samples,) float32 in −1..1, and the sample rate in Hz."""
    import soundfile

    with open_input(path, "an audio file") as path, path.open("rb") as file:
        samples, sample_rate = soundfile.read(file, dtype="float32", always_2d=True)
    if not (samples.size and np.isfinite(samples).all()):
        raise InputError(f"{path} has no samples, or non-finite ones; replace or remove it")
    return samples.mean(axis=1), sample_rate
