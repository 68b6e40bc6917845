"""The arrays behind the restoration figures. Their only photographs are scikit-image's (CC0)."""

import numpy as np
from scipy import signal
from skimage import data
from skimage.metrics import peak_signal_noise_ratio

from scenestats.models.denoising_mrf import default_prior
from scenestats.models.mrf import MRF
from scenestats.numerics.convolution import correlate
from scenestats.preprocessing.images import ImageDataset, standardise_image
from scenestats.preprocessing.masks import create_scratch_mask
from scenestats.restoration.denoising import denoise
from scenestats.restoration.inpainting import inpaint

Arrays = dict[str, np.ndarray]
NOISE_LEVELS = (5, 25, 50)
EXAMPLE_CROP = np.s_[70:230, 170:330]


def tabulate_prior() -> Arrays:
    """The default prior's filters, and its potential along each as the others stay at zero."""
    prior, responses = default_prior(), np.linspace(-6, 6, 121)
    norms = np.linalg.norm(prior.filters_, axis=(1, 2))
    potentials = []
    for level in NOISE_LEVELS:
        energy = prior.get_solver().get_energy(level / 255)
        gains = np.diag(norms * level / 255)
        potentials.append(energy.compute_potential(gains[..., None] * responses))
    order = np.argsort(-norms)
    curves = np.array(potentials, np.float32)[:, order]
    return {
        "prior_filters": prior.filters_[order],
        "levels": np.array(NOISE_LEVELS),
        "responses": responses,
        "potentials": curves - curves[..., [len(responses) // 2]],
    }


def create_examples(mrf: MRF) -> Arrays:
    """A photograph; noisy; denoised by both priors; scratched; and inpainted."""
    rng = np.random.default_rng(0)
    clean = data.camera()[EXAMPLE_CROP] / 255
    noisy = clean + 25 / 255 * rng.standard_normal(clean.shape)
    mask = create_scratch_mask(clean.shape, 0.1, rng) | (rng.random(clean.shape) < 0.3)
    restored = [denoise(noisy, 25 / 255, model=model) for model in (mrf, None)]
    images = [clean, noisy, *restored, clean * ~mask, inpaint(clean, mask)]
    psnr = [peak_signal_noise_ratio(clean, image, data_range=1) for image in images[1:]]
    return {"examples": np.array(images, np.float16), "example_psnr": np.array(psnr)}


def sample_models(mrf: MRF, dataset: ImageDataset, side: int) -> Arrays:
    """Sample three models, and compute response histograms and spectra of data and samples."""
    texture = data.brick() / 255
    texture_model = MRF(n_filters=16, filter_size=6, max_steps=1000, tol=0.01, random_state=0).fit(
        texture
    )
    samples = [model.sample((side, side), 0) for model in (mrf, default_prior(), texture_model)]
    edges = np.linspace(-8, 8, 65)
    whitened = correlate(samples[0], mrf.whitening_[None])[0]
    sets = [[tile[:256, :256] for tile in dataset.held_out[:32]], [whitened]]
    densities, kurtosis = zip(*(_describe_responses(x, mrf, edges) for x in sets), strict=True)
    spectra = np.array([_compute_spectrum(standardise_image(x)) for x in (texture, samples[2])])
    return {
        "samples": np.array([standardise_image(image) for image in samples], np.float16),
        "texture": standardise_image(texture)[:side, :side].astype(np.float16),
        "edges": edges,
        "densities": np.array(densities),
        "kurtosis": np.array(kurtosis),
        "spectra": spectra,
        "spectrum_correlation": np.corrcoef(spectra.reshape(2, -1))[0, 1],
    }


def _describe_responses(
    images: list[np.ndarray], mrf: MRF, edges: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the density and the kurtosis about zero of all finite responses to ``images``."""
    counts, moments = np.zeros(len(edges) - 1), np.zeros(3)
    for image in images:
        responses = correlate(image, mrf.filters_)
        counts += np.histogram(responses, edges)[0]
        squares = responses[np.isfinite(responses)].astype(float) ** 2
        moments += len(squares), squares.sum(), squares @ squares
    return counts / counts.sum() / np.diff(edges), moments[0] * moments[2] / moments[1] ** 2


def _compute_spectrum(image: np.ndarray, side: int = 32) -> np.ndarray:
    """log₁₀ of the power in overlapping windows, with zero frequency in the middle."""
    taper = signal.windows.hann(side, sym=False)
    windows = np.lib.stride_tricks.sliding_window_view(image, (side, side))[::16, ::16]
    power = np.abs(np.fft.fft2(windows * np.outer(taper, taper), norm="ortho")) ** 2
    return np.log10(np.fft.fftshift(power.mean(axis=(0, 1))))
