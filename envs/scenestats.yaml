# The libraries that jobs use under `snakemake --sdm conda`. The scenestats package itself is the
# one that Snakemake runs with, so that results always match the code that the workflow hashes.
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - av>=17.1
  - docutils>=0.20
  - h5py>=3.11
  - imagecodecs>=2026.3.6
  - jinja2>=3.1
  - lazy_loader>=0.4
  - matplotlib-base>=3.10
  - natsort>=8.4
  - numpy>=2.1
  - pandas>=2.2.2
  - pillow>=11.3
  - pillow-heif>=0.21
  - pooch>=1.8
  - pydantic>=2.9
  - pyrtools>=1.0.7
  - pysoundfile>=0.13
  - pywavelets>=1.6
  - pyyaml>=6
  - requests>=2.32.2
  - scikit-image>=0.25
  - scikit-learn>=1.6
  - scipy>=1.15
  - statsmodels>=0.14.4
  - threadpoolctl>=3.5
  - tifffile>=2026.3.3
  - tqdm>=4.66
  - urllib3>=2.2
