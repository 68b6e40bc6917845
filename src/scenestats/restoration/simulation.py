"""Simulated camera and photon noise, on which the noise estimator's settings are chosen."""

from io import BytesIO

import numpy as np
from PIL import Image
from scipy import ndimage

GAMMA = 2.2
LUMA = np.array([0.299, 0.587, 0.114])
WHITE_BALANCE = np.array([2.0, 1.0, 1.6])
COLOR_MATRIX = np.array([[1.6, -0.5, -0.1], [-0.2, 1.5, -0.3], [0.0, -0.5, 1.5]])


def add_photon_noise(image: np.ndarray, peak: float, rng: np.random.Generator) -> np.ndarray:
    """Return Poisson counts with a mean of ``peak · image``, divided by ``peak``."""
    return (rng.poisson(peak * image) / peak).astype(np.float32)


def add_camera_noise(image: np.ndarray, peak: float, rng: np.random.Generator) -> np.ndarray:
    """Return an RGB image on the scale 0..1 as uint8, with the noise of a camera's JPEG file.

    The sensor collects ``peak`` electrons at white. Its shot and read noise pass through
    demosaicing, white balance, a colour matrix and a tone curve; then through noise reduction,
    sharpening and JPEG compression, each of random strength.
    """
    linear = image.astype(float) ** GAMMA
    raw = (linear @ np.linalg.inv(COLOR_MATRIX).T).clip(0) / WHITE_BALANCE
    noise = np.sqrt(peak * raw + 4) / peak * rng.standard_normal(raw.shape)
    noise = (WHITE_BALANCE * _demosaic(noise)) @ COLOR_MATRIX.T
    noise *= 1 / GAMMA * (linear + 0.02) ** (1 / GAMMA - 1)
    noise *= 1 + rng.uniform(0, 0.6) * (6 * image * (1 - image) - 1)  # an S-shaped tone curve
    luma, signal = (noise @ LUMA)[..., None], (image @ LUMA)[..., None]
    chroma = _reduce_noise(noise - luma, image - signal, rng.uniform(1.5, 4), rng)
    chroma = ndimage.gaussian_filter(chroma, rng.uniform(0.5, 2), axes=(0, 1))
    luma = _reduce_noise(luma, signal, rng.uniform(0, 2.5), rng)
    luma = ndimage.gaussian_filter(luma, rng.uniform(0.3, 0.9), axes=(0, 1))
    luma += rng.uniform(0, 1) * (luma - ndimage.gaussian_filter(luma, 1.2, axes=(0, 1)))
    pixels, stream = np.rint(255 * (image + luma + chroma).clip(0, 1)).astype(np.uint8), BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG", quality=int(rng.integers(85, 99)), subsampling=1)
    return np.asarray(Image.open(stream))


def _reduce_noise(
    noise: np.ndarray, signal: np.ndarray, strength: float, rng: np.random.Generator
) -> np.ndarray:
    """Return what remains of ``noise`` after shrinking three octaves where their energy is low."""
    layers, remainder, decay = (
        np.stack([noise, signal]),
        np.zeros_like(noise),
        rng.uniform(0.4, 0.9),
    )
    for octave, width in enumerate((0.8, 1.6, 3.2)):
        blurred = ndimage.gaussian_filter(layers, width, axes=(1, 2))
        bands, layers = layers - blurred, blurred
        energy = ndimage.gaussian_filter(bands.sum(axis=0) ** 2, width, axes=(0, 1))
        threshold = (strength * decay**octave) ** 2 * bands[0].var()
        remainder += bands[0] * (0.15 + 0.85 * energy / (energy + threshold + 1e-20))
    return remainder + layers[0]


def _demosaic(image: np.ndarray) -> np.ndarray:
    """Sample an RGGB mosaic, then interpolate green and the two colour differences bilinearly."""
    parity = np.add.outer(np.arange(image.shape[0]) % 2, np.arange(image.shape[1]) % 2)
    cross, square = np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]]), np.outer([1, 2, 1], [1, 2, 1])
    green = ndimage.convolve(image[..., 1] * (parity == 1), cross / 4, mode="mirror")
    red, blue = (
        ndimage.convolve((image[..., site] - green) * (parity == site), square / 4, mode="mirror")
        for site in (0, 2)
    )
    return np.dstack([green + red, green, green + blue])
