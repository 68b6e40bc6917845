"""Write one small model of each kind, and its outputs, with the scenestats that is installed.

    python tests/compatibility/create_fixtures.py OUTPUT_DIRECTORY

``format1/`` was written this way by commit 0b303b0. Never regenerate it; add a directory for
each new format version.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from skimage import data

import scenestats as ss


def compute_outputs(model, inputs):
    """Map the name of each documented method or attribute of ``model`` to a call of it."""
    kind, image, clip = type(model).__name__, inputs["image"], inputs["clip"]
    if kind == "GaussianScaleMixture":
        return {
            "score": lambda: model.score(inputs["responses"]),
            "score_samples": lambda: model.score_samples(inputs["responses"]),
            "sample": lambda: model.sample(20, random_state=1),
        }
    calls = {
        "transform": lambda: model.transform(image),
        "transform_unstandardised": lambda: model.transform(image, standardise=False)[:, :4, :4],
        "receptive_fields": lambda: model.receptive_fields_[:2],
    }
    if kind in ("MRF", "DenoisingMRF"):
        calls["energy"] = lambda: model.energy(image)
        calls["sample"] = lambda: model.sample((16, 16), random_state=1)
        calls["denoise"] = lambda: ss.denoise(inputs["noisy"], 0.1, model=model)
        calls["inpaint"] = lambda: ss.inpaint(image, inputs["mask"], model=model)
    else:
        calls["basis"] = lambda: model.basis_
    if kind in ("Bubbles", "TopographicICA"):
        calls["sample"] = lambda: model.sample(6, random_state=1)
    if kind == "Bubbles":
        calls["transform_clip"] = lambda: model.transform(clip[:3, :8, :8])
        calls["score"] = lambda: model.score([clip])
    elif hasattr(model, "compute_loss"):  # what score gave before it became the likelihood
        calls["score"] = lambda: -model.compute_loss([image])
    elif kind != "DenoisingMRF":
        calls["score"] = lambda: model.score([image])
    return calls


def create_fixtures(directory):
    rng = np.random.default_rng(0)
    images = [np.float32(load()[100:260, 100:260] / 255) for load in (data.camera, data.grass)]
    images.append(np.float32(data.brick()[:160, :160] / 255))
    image = images[0][40:66, 90:118]
    inputs = {
        "image": image,
        "noisy": np.float32(image + rng.normal(0, 0.1, image.shape)),
        "mask": rng.random(image.shape) < 0.2,
        "clip": np.stack([data.grass()[t : t + 24, 2 * t : 2 * t + 24] for t in range(8)]),
        "responses": rng.standard_t(4, (100, 2)),
    }
    np.savez_compressed(directory / "inputs.npz", **inputs)
    video = np.stack([images[1][t : t + 64, 2 * t : 2 * t + 64] for t in range(30)])
    options = {"filter_size": 3, "n_samples": 2000, "max_steps": 200, "random_state": 0}
    map_options = options | {"filter_size": 5, "n_filters": 16}
    prior_options = {"n_filters": 4, "filter_size": 3, "n_pools": 2, "max_steps": 30}
    for model in (
        ss.MRF(n_filters=4, **options).fit(images),
        ss.FastICA(n_filters=4, **options).fit(images),
        ss.ScoreMatchingICA(**options).fit(images),
        ss.SparseCoding(**options).fit(images),
        ss.TopographicICA(**map_options).fit(images),
        ss.Bubbles(window=3, **map_options).fit([video]),
        ss.DenoisingMRF(random_state=0, **prior_options).fit(images),
        ss.GaussianScaleMixture(n_scales=3).fit(inputs["responses"]),
    ):
        kind = type(model).__name__
        model.save(directory / f"{kind}.npz")
        calls = compute_outputs(ss.load(directory / f"{kind}.npz"), inputs)
        outputs = {name: np.float32(call()) for name, call in calls.items()}
        np.savez_compressed(directory / f"{kind}.expected.npz", **outputs)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ss.ConvergenceWarning)
    create_fixtures(Path(sys.argv[1]))
