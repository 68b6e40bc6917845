# snakemake --cores 8 experiments --configfile workflow/examples.yaml      (see docs/experiments.md)
experiments:
  # Do filters split into achromatic, red–green and blue–yellow, and do the chromatic ones prefer
  # lower frequencies? Discarding principal components could cause both, so 192 keeps them all.
  color:
    images:
      bsds500: {dataset: bsds500/train, downscale: 2}  # JPEG stores colour at half resolution
    seeds: 5
    split: true
    models:
      ica: {kind: fastica, color: true, filter_size: 8, n_components: [64, 192]}

  # What fraction of space-time filters is direction selective, against frames in shuffled order?
  motion:
    video:
      natural: {dataset: davis}
      shuffled: {dataset: davis, shuffle_frames: true}
    seeds: 3
    models:
      ica: {kind: fastica, filter_size: 10, n_frames: 6, n_components: 144}
