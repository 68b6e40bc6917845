# Every key of config.yaml at commit 0b303b0, with its value there.
study: quick
seeds: null
data_dir: null
device: cpu
images: null
video: null
sound: null
name: null
downscale: 1
log: false
keep_flat: false
studies:
  quick:
    data: bundled
    seeds: 3
    mrf:
      sizes: [6, 8]
      tile_sizes: &id001 {6: 19, 8: 25, 12: 36}
      n_patches: 20000
      n_tiles: 2000
      overcompleteness: 4
      check_seeds: 2
      unconstrained_steps: 1000
      min_r2: 0.7
      fastica: &id002 {max_steps: 1000, tol: 0.001}
      ica: &id003 {batch_size: 1000, learning_rate: 0.02, max_steps: 6000, tol: 0.005}
      overcomplete: &id004 {batch_size: 500, learning_rate: 0.02, max_steps: 3000, tol: 0.005}
      mrf: &id005 {batch_size: 20, learning_rate: 0.01, max_steps: 3000, tol: 0.005}
    bubbles:
      max_seeds: 5
      stills: {size: 8, n_samples: 15000, max_steps: 600}
      video: {size: 10, n_samples: 15000, max_steps: 900}
      planted:
        amounts: [500, 2000, 8000]
        rates: [0.3]
        max_steps: 600
    restoration:
      sigmas: [15, 25, 50]
      tuning: {n: 4, side: 48}
      test: {n: 8, side: 128}
      bank_test: {n: 4, side: 96}
      max_seeds: 5
      race:
        steps: [20, 80, 320]
        tile_size: 48
        batch_size: 1
        learning_rate: 0.02
      sample_side: 128
  paper:
    data: public
    seeds: 10
    mrf:
      sizes: [8, 12]
      tile_sizes: *id001
      n_patches: 20000
      n_tiles: 5000
      overcompleteness: 16
      check_seeds: 3
      unconstrained_steps: 2000
      min_r2: 0.7
      fastica: *id002
      ica: *id003
      overcomplete: *id004
      mrf: *id005
    bubbles:
      max_seeds: 5
      stills: {size: 12, n_samples: 45000, max_steps: 6000}
      video: {size: 16, n_samples: 60000, max_steps: 4500}
      planted:
        amounts: [250, 1000, 4000, 16000]
        rates: [0.15, 0.4, 1.0]
        max_steps: 1200
    restoration:
      sigmas: [15, 25, 50]
      tuning: {n: 6, side: 80}
      test: {n: 68, side: 481}
      bank_test: {n: 13, side: 112}
      max_seeds: 5
      race:
        steps: [15, 50, 200, 1000]
        tile_size: 48
        batch_size: 2
        learning_rate: 0.02
      sample_side: 256
