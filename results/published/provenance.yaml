config:
  study: paper
  name: paper
  images: null
  video: null
  sound: null
  downscale: 1.0
  log: false
  keep_flat: false
  device: cpu
  seeds: 10
  mrf:
    tile_sizes:
      '6': 19
      '8': 25
      '12': 36
    sizes:
    - 8
    - 12
    n_patches: 20000
    n_tiles: 5000
    overcompleteness: 16
    check_seeds: 3
    unconstrained_steps: 2400
    sweep_patches:
    - 60000
    - 200000
    crossed:
      batch_size: 4
      learning_rate: 0.02
      max_steps: 12000
      tol: 0.005
      sizes:
      - 3
      - 5
      - 8
      tile_size: 28
      unconstrained:
        batch_size: 4
        learning_rate: 0.04
        max_steps: 3000
        tol: 0.1
    min_r2: 0.7
    fastica:
      max_steps: 3000
      tol: 0.001
    ica:
      batch_size: 1000
      learning_rate: 0.02
      max_steps: 12000
      tol: 0.005
    overcomplete:
      batch_size: 500
      learning_rate: 0.02
      max_steps: 9000
      tol: 0.005
    mrf:
      batch_size: 20
      learning_rate: 0.01
      max_steps: 9000
      tol: 0.005
  data: public
  bubbles:
    max_seeds: 5
    stills:
      size: 12
      n_samples: 45000
      max_steps: 9000
    video:
      size: 16
      n_samples: 60000
      max_steps: 9000
    planted:
      amounts:
      - 250
      - 2000
      - 16000
      rates:
      - 0.15
      - 0.4
      - 1.0
      max_steps: 18000
  restoration:
    sigmas:
    - 15
    - 25
    - 50
    tuning:
      n: 6
      side: 80
    test:
      n: 68
      side: 481
    bank_test:
      n: 13
      side: 112
    max_seeds: 5
    race:
      steps:
      - 20
      - 45
      - 100
      - 220
      - 500
      tile_size: 48
      batch_size: 2
      learning_rate: 0.02
    sample_side: 256
  density:
    max_seeds: 3
    n_filters: 16
    size: 5
    max_steps: 3000
    short_steps: 1000
    tol: 0.005
    patches:
      size: 8
      n_samples: 60000
      n_clusters: 16
    sweep:
      n_filters:
      - 4
      - 32
      sizes:
      - 3
      - 12
    max_temperatures: 1000
    sample_side: 128
    n_samples: 2
versions:
  scenestats: 0.1.0
  python: 3.11.7
  numpy: 2.4.6
  scipy: 1.17.1
  pandas: 3.1.2
  scikit-learn: 1.9.1
  scikit-image: 0.26.0
  statsmodels: 0.15.0
  snakemake: 9.27.2
chapters:
- name: mrf
  title: Markov random fields by score matching
  figures:
  - filters
  - cliques
  - banks
  - quality
  - surrogates
  - polar
  - histograms
  - effects
  - robustness
  - tiling
  - training
  - checks
  - small
  - crossed
  - bandwidths
  tables:
  - tuning
  - tests
  - sensitivity
  - rotation
  - factors
  - physiology
  files:
  - gabors.csv.gz
  - mrf/gabors_in_pixels.csv.gz
  - mrf/null.csv.gz
  - mrf/runs.csv
  - mrf/curves.csv.gz
  - models/fastica_8.npz
  - models/fastica_12.npz
  - models/ica_8.npz
  - models/ica_12.npz
  - models/overcomplete_8.npz
  - models/overcomplete_12.npz
  - models/mrf_8.npz
  - models/mrf_12.npz
  - models/within_3.npz
  - models/within_5.npz
  - mrf/factors.npz
  - mrf/effects.csv
  - mrf/physiology_histograms.csv
  sources:
  - imageica
  - train400
  - foe
  - physiology
  skipped_claims: {}
  private_files: []
- name: bubbles
  title: 'Bubbles: sparseness, topography and time'
  figures:
  - fields
  - sparse
  - joint
  - bowties
  - mixtures
  - energy
  - sample
  - corners
  - map
  - recovery
  - pools
  - series
  - learning
  - cells
  tables:
  - models
  - pairs
  - numbers
  files:
  - bubbles/measures.csv.gz
  - bubbles/examples.npz
  - bubbles/movie.gif
  sources:
  - imageica
  - davis
  - sound
  skipped_claims: {}
  private_files: []
- name: restoration
  title: Denoising, inpainting and sampling
  figures:
  - examples
  - prior
  - scores
  - samples
  - learners
  tables:
  - denoising
  - real_noise
  - inpainting
  - banks
  files:
  - restoration/pictures.npz
  - restoration/curves.csv
  - restoration/learners.npz
  sources:
  - imageica
  - train400
  - bsd68
  - foe
  - cc15
  - confocal
  skipped_claims: {}
  private_files: []
- name: density
  title: The MRF as a density of whole images
  figures:
  - likelihood
  - sweep
  - samples
  - pools
  - textures
  tables:
  - models
  - statistics
  - banks
  files:
  - density/runs.csv
  - density/pictures.npz
  - density/textures.npz
  sources:
  - imageica
  skipped_claims: {}
  private_files: []
files:
  report.html: 4fb913503cb7658d43d0c9c3b5169a8b123db7b68d58aabd2dc90929d4ff9d50
