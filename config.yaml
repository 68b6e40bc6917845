# Any top-level key can be set on the command line: snakemake --cores 8 --config study=paper

study: quick      # which of the studies below to run
seeds: null       # run this many seeds instead of the study's own number
chapters: null    # run, report and publish only these, such as mrf,bubbles; all if it is not set
data_dir: null    # a directory that holds the public data sets; they are downloaded if it is not set
device: cpu       # cuda trains the MRF chapter's score-matching models, and the prior, on an NVIDIA GPU

# Your own data, which replaces the study's. Give images, video or both.
images: null      # a directory of images, or one file
video: null       # a video file, a directory of frames, or a directory of either
sound: null       # a sound file, for the dependencies between gammatone filters
name: null        # the results go to results/<name>; results/own if it is not set
downscale: 1      # shrink your images by this factor, with anti-aliasing
log: false        # take the logarithm of linear intensities: of images, or of video given alone
keep_flat: false  # also learn from constant black or white areas, such as letterbox bars

# Your own comparisons and sweeps, which `snakemake experiments` runs. See docs/experiments.md.
experiments: {}

# `snakemake prior` trains the default prior on BSDS500, or fine-tunes it on `images`.
prior: {batch_size: null, max_steps: null}   # null suits a CPU; see docs/restoration.md

studies:
  quick:
    data: bundled   # the photographs that come with scikit-image
    seeds: 3        # independent runs of each fit; intervals are taken over them
    mrf:
      sizes: [6, 8]               # filter sides; a complete model and the MRF have side² filters
      tile_sizes: &tiles {6: 19, 8: 25, 12: 36}  # the MRF's training tiles; by default 3 · side + 1
      n_patches: 20000            # patches for each ICA model
      n_tiles: 2000               # training images for the MRF
      overcompleteness: 4         # the overcomplete model has this many filters a pixel
      check_seeds: 0              # seeds for claims 6, 7 and 9 and the other checks; 0 skips them
      unconstrained_steps: 2400   # the length of the fits without unit norms; 4 times it for ICA
      sweep_patches: []           # other values of n_patches for the overcomplete model, as a check
      crossed: null               # the crossed design behind claim 9, which needs the public data
      min_r2: 0.7                 # poorer Gabor fits are left out of the comparisons
      # A fit stops when its held-out objective gains under tol, relatively, or at max_steps.
      fastica: &fastica {max_steps: 3000, tol: 0.001}
      # batch_size counts patches or tiles; learning_rate is Adam's.
      ica: &ica {batch_size: 1000, learning_rate: 0.02, max_steps: 12000, tol: 0.005}
      overcomplete: &overcomplete {batch_size: 500, learning_rate: 0.02, max_steps: 9000, tol: 0.005}
      mrf: &mrf {batch_size: 20, learning_rate: 0.01, max_steps: 9000, tol: 0.005}
    bubbles:
      max_seeds: 5                # the chapter runs at most this many of the study's seeds
      # ICA, sparse coding and dependencies: the filters' side, the patches (and sound samples)
      # drawn, and the most steps of sparse coding.
      stills: {size: 8, n_samples: 15000, max_steps: 9000}
      # Bubbles and its corners: the patches' side, of which the map's is three quarters; the
      # sequences drawn; and the most steps.
      video: {size: 10, n_samples: 15000, max_steps: 9000}
      # Planted bases: the frames in each movie, the learning rates tried, and the most steps.
      planted: {amounts: [500, 4000], rates: [0.3], max_steps: 18000}
    restoration:
      sigmas: [15, 25, 50]          # noise levels, of 255
      # Each set is up to n images, cropped at the centre to this side.
      tuning: {n: 4, side: 48}      # for the weight of each method
      test: {n: 8, side: 128}       # for the denoising and inpainting tables
      bank_test: {n: 4, side: 96}   # for comparing banks of filters and their estimators
      max_seeds: 0                  # those comparisons use no more seeds than this; 0 skips them
      # Score matching against contrastive divergence: a fresh fit for each number of steps.
      race: {steps: [20, 80, 320], tile_size: 48, batch_size: 1, learning_rate: 0.02}
      sample_side: 128              # of the samples that are shown
    density:
      max_seeds: 2
      n_filters: 8                  # of each MRF
      size: 3                       # their side
      max_steps: 250                # of the likelihood fits that are compared
      short_steps: 250              # of the sweep and the textures
      tol: 0.03                     # of the MRFs that are fitted by score matching
      patches: {size: 4, n_samples: 8000, n_clusters: 4}  # for the patch models
      sweep: {n_filters: [4], sizes: [5]}  # each replaces one of the two values above
      max_temperatures: 16          # the longest annealing run; longer gives closer bounds
      sample_side: 48               # of the samples
      n_samples: 1                  # samples for each seed

  paper:
    data: public    # the papers' data sets
    seeds: 10
    mrf:
      sizes: [8, 12]
      tile_sizes: *tiles
      n_patches: 20000
      n_tiles: 5000
      overcompleteness: 16
      check_seeds: 3
      unconstrained_steps: 2400
      sweep_patches: [60000, 200000]
      crossed:
        {sizes: [3, 5, 8], tile_size: 28, batch_size: 4, learning_rate: 0.02, max_steps: 12000, tol: 0.005,
         unconstrained: {batch_size: 4, learning_rate: 0.04, max_steps: 3000, tol: 0.1}}
      min_r2: 0.7
      fastica: *fastica
      ica: *ica
      overcomplete: *overcomplete
      mrf: *mrf
    bubbles:
      max_seeds: 5
      stills: {size: 12, n_samples: 45000, max_steps: 9000}
      video: {size: 16, n_samples: 60000, max_steps: 9000}
      planted: {amounts: [250, 2000, 16000], rates: [0.15, 0.4, 1.0], max_steps: 18000}
    restoration:
      sigmas: [15, 25, 50]
      tuning: {n: 6, side: 80}
      test: {n: 68, side: 481}
      bank_test: {n: 13, side: 112}
      max_seeds: 5
      race: {steps: [20, 45, 100, 220, 500], tile_size: 48, batch_size: 2, learning_rate: 0.02}
      sample_side: 256
    density:
      max_seeds: 3
      n_filters: 16
      size: 5
      max_steps: 3000
      short_steps: 1000
      tol: 0.005
      patches: {size: 8, n_samples: 60000, n_clusters: 16}
      sweep: {n_filters: [4, 32], sizes: [3, 12]}
      max_temperatures: 1000
      sample_side: 128
      n_samples: 2
