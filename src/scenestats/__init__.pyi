from . import plots as plots
from .analysis.color import measure_color_tuning as measure_color_tuning
from .analysis.gabors import fit_gabors as fit_gabors
from .analysis.groups import compare_filters as compare_filters
from .analysis.motion import measure_motion_tuning as measure_motion_tuning
from .analysis.resampling import split_images as split_images
from .errors import ConvergenceWarning as ConvergenceWarning
from .errors import InputError as InputError
from .io.images import read_image as read_image
from .io.images import read_images as read_images
from .io.video import read_video as read_video
from .models.bubbles import Bubbles as Bubbles
from .models.bubbles import TopographicICA as TopographicICA
from .models.denoising_mrf import DenoisingMRF as DenoisingMRF
from .models.denoising_mrf import default_prior as default_prior
from .models.fastica import FastICA as FastICA
from .models.ica import ScoreMatchingICA as ScoreMatchingICA
from .models.mrf import MRF as MRF
from .models.patch_mixture import PatchMixture as PatchMixture
from .models.scale_mixture import GaussianScaleMixture as GaussianScaleMixture
from .models.serialization import load as load
from .models.sparse_coding import SparseCoding as SparseCoding
from .potentials.base import Potential as Potential
from .restoration.denoising import denoise as denoise
from .restoration.inpainting import inpaint as inpaint

__version__: str
