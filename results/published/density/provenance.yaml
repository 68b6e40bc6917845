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
  data: public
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
code: b629e49b414ace6b
blas:
- openblas 0.3.31.188.0 Haswell
checksums:
  imageica:
    1.tiff: 2df1b9389cce546264dbad63fb460fc3771dde3af3b542478a7e157927a2dfab
    10.tiff: 63281124bc5400bbe7568fe15d57ab98ba7d1f9c00c3ac6771e30b970a645c3a
    11.tiff: 895a592b42cfce307a74cb249f4941e60f3516fb00b1c695937d03b52bb853d0
    12.tiff: 37d60605f89bc44c54664ef1dda34095ba62a62559b342177752501f8f568c1d
    13.tiff: 83c7a9c26d69756c6c4bfb5c936ab6699d6ce98abbcd246aead8c958a25cbc0a
    2.tiff: 257e01be63e8d772b54d7b055950b409ec2e935734e7e41bb9eb5db141e3bc8e
    3.tiff: b1db2a2bedf13661ef1416e534624a2b35c5b56480add0251e4094a70a7b2df6
    4.tiff: 8a3865cd06170642e5c343c19db08b29b9f96ae21aeab4614ea57de816b74e59
    5.tiff: 7ae8e9da66056dbc41db8f032d3c46a3c6526917d09fd545763be9470fa10942
    6.tiff: a8800f6cef9e0bc90f34b441674934d6608ada43f2512d2f3ffeef7f9e684888
    7.tiff: 264a084d1673acb9d62bccf5895b018381ad392e5423a503ebfaad215963e92a
    8.tiff: cd3f7db81afc87742dde6a6ee31f14ec0e98925e302f49af057d488cc239c177
    9.tiff: e73c1fdd64e7bff308d2abcb3bfbff03180afc5f6fe69c2fbfedcb8401b45187
chapters:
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
  density/evidence.csv: fbfef3e70790bf56645a86f753068acbcf8b31087c5d9a749e1975e29ee45575
  density/models.csv: 483ac425fd5cdf5466a855970c8e7848c92fde93b81504ef7639038fc92d2983
  density/statistics.csv: 807035d27e104436deaf940cc834318550866c206a26e3c5d7246690ca7be99f
  density/banks.csv: 5153849b2ae8ea3bdf03d76223a8b36a9ffdc9d4f39d79e83d233e2a92a9f112
  density/runs.csv: 66f6f4186ccbd02a46c4dc0f4e09f594f1a42a864ae58de726eb98daad654e13
  density/pictures.npz: 7054554a51f6a5061e5184fd2d5d9a1725ebbc76a8c13bebca72d25f3d9770e9
  density/textures.npz: 547902fdd65e0250bba4a9464a1479fda5195fc704a3aa3dc5e3a3e58f063926
  figures/density/likelihood.png: 05262efb12aa5d126402ee4b31c9cb4cf38e0405827706ba64ccac1b69de1b24
  figures/density/sweep.png: c6c6104d7097013b79d9b01d2901cf6ee8c367b614006081846494258988ed8c
  figures/density/samples.png: 49f6ef285f1cafc507add9dd6ad469be8187b96525c73d160b21a4031fe28944
  figures/density/pools.png: a9c6e0aa658bc4fbeb2d043b1b555bc4f4e8b38a3b4e02ae97642e4bb61e0245
  figures/density/textures.png: 33b92757964bd057759a62883ccd50766a859691b443508afee78c2934877c47
