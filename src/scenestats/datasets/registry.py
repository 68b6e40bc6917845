"""The public data sets: their files and checksums, downloads, and the bundled photographs."""

import csv
from functools import cache, partial
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from scenestats.errors import InputError
from scenestats.io.files import PathLike, as_path, hash_file

if TYPE_CHECKING:
    import numpy as np

_HOST = "https://raw.githubusercontent.com"
_DNCNN = f"{_HOST}/cszn/DnCNN/e93b27812d3ff523a3a79d19e5e50d233d7a8d0a"
BASE_URLS = {
    "imageica": f"{_HOST}/probml/pmtk3/dfe84aabf65d4e5133a62ac1f4722bf3834a3327"
    "/data/hyvarinenBookImages/",
    "bsd68": f"{_DNCNN}/testsets/BSD68/",
    "train400": f"{_DNCNN}/TrainingCodes/DnCNN_TrainingCodes_v1.0/data/Train400/",
    "davis": f"{_HOST}/MathLee/EOR-VOS/1bde4d5f936304c5ad69e301956e9d65082dfbc8"
    "/DAVIS/JPEGImages/480p/",
    "foe": f"{_HOST}/ceres-solver/ceres-solver/fe351d5ab8cbc574f33456376bf5aa90d3162d5d/data/",
    "sound": f"{_HOST}/librosa/data/450cdd8a002c98e7bdbfebb309fc1ed024001f77/audio/",
    # Only train/ and test/ are listed: val/ holds the test images of bsd68 and cbsd68.
    "bsds500": f"{_HOST}/BIDS/BSDS500/a04b7c6c3a9f0ace74bf205c72a43d32e1c72722"
    "/BSDS500/data/images/",
    "cbsd68": f"{_HOST}/cszn/FFDNet/e787f46df2f374ff3591186706229cb9a0591fea/testsets/CBSD68/",
    "cc15": f"{_HOST}/csjunxu/MCWNNM-ICCV2017/e6db69b01ff21e89461cc49893c89afb1a9a941c"
    "/Real_ccnoise_denoised_part/",
    "confocal": f"{_HOST}/jason-lequyer/Noise2Fast/8b244699ee84eb057b77cbcedc9dc6f5a4a434b8/",
    "physiology": f"{_HOST}/asaxe/genrf/ccc8b3611a7ed5e3e7fb9e462d65515e37046372/analysis/vision/",
}
FILE_BASE_URLS = {  # for the files that are hosted apart from the rest of their data set
    "ringach_2002_db.mat": f"{_HOST}/neuroailab/TDANN/80c585df69dcb831d1d6802e0776a8cf25d8cfef"
    "/spacetorch/datasets/",
}
MANIFEST = Path(__file__).with_name("manifest.csv")
_BUNDLED_FILES = (
    *("astronaut.png", "brick.png", "camera.png", "chelsea.png"),
    *("coffee.png", "grass.png", "gravel.png", "rocket.jpg"),
)


@cache
def get_checksums(dataset: str) -> dict[str, str]:
    """Map each of a data set's files, relative to its directory, to its SHA-256."""
    if dataset not in BASE_URLS:
        raise InputError(f"the data set {dataset!r} is unknown; give one of {', '.join(BASE_URLS)}")
    with MANIFEST.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file)
        return {row["file"]: row["sha256"] for row in rows if row["dataset"] == dataset}


def get_base_url(dataset: str, name: str) -> str:
    return FILE_BASE_URLS.get(name, BASE_URLS[dataset])


def verify_dataset(dataset: str, directory: PathLike) -> list[Path]:
    """Check a copy of a data set and return its files. Nothing is written or downloaded.

    ``directory`` is the data set's directory, such as ``data_dir/imageica``.
    """
    paths = []
    for name, expected in get_checksums(dataset).items():
        path = as_path(directory) / name
        if (actual := hash_file(path) if path.is_file() else None) != expected:
            problem = (
                f"has SHA-256 {actual[:12]}…, not {expected[:12]}…" if actual else "is missing"
            )
            raise InputError(
                f"{path} {problem}; get it from {get_base_url(dataset, name)}{name}, "
                "or leave out data_dir to download the data"
            )
        paths.append(path)
    return paths


def download_dataset(dataset: str, directory: PathLike) -> list[Path]:
    """Download the files that ``directory`` lacks, verify the others, and return all paths."""
    from scenestats.datasets.download import DownloadError, download_files

    checksums, directory = get_checksums(dataset), as_path(directory)
    try:
        for base_url, names in groupby(checksums, partial(get_base_url, dataset)):
            download_files(base_url, {name: checksums[name] for name in names}, directory)
    except DownloadError as error:
        raise InputError(
            f"could not download {error}; run again to fetch the missing files, or put the data "
            f"set in DIR/{dataset}/ and add --config data_dir=DIR"
        ) from error
    return [directory / name for name in checksums]


def list_bundled_paths() -> list[Path]:
    """List the eight freely licensed photographs in scikit-image's wheel."""
    package = find_spec("skimage")
    assert package is not None and package.origin is not None
    return [Path(package.origin).parent / "data" / name for name in _BUNDLED_FILES]


def read_bundled_photographs() -> "list[np.ndarray]":
    """Read the eight bundled photographs as grey (rows, columns) images."""
    from scenestats.io.images import read_images

    return read_images(list_bundled_paths())
