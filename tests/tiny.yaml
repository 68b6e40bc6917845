# Shrinks the quick study until it only shows that the workflow works.
studies:
  quick:
    seeds: 2
    mrf:
      sizes: [6]
      n_patches: 2000
      n_tiles: 200
      overcompleteness: 2
      check_seeds: 0
      min_r2: 0.3
      fastica: {max_steps: 20}
      ica: {max_steps: 100}
      overcomplete: {max_steps: 100}
      mrf: {max_steps: 100}
    bubbles:
      stills: {size: 4, n_samples: 2000, max_steps: 20}
      video: {size: 8, n_samples: 2000, max_steps: 50}
      planted: {amounts: [200], max_steps: 20}
    restoration:
      sigmas: [25]
      tuning: {n: 1, side: 32}
      test: {n: 2, side: 48}
      bank_test: {n: 1, side: 48}
      max_seeds: 2
      race: {steps: [20]}
      sample_side: 64
    density:
      n_filters: 4
      max_steps: 5
      short_steps: 5
      patches: {size: 2, n_samples: 1000, n_clusters: 2}
      sweep: {n_filters: [4], sizes: [3]}
      max_temperatures: 2
      sample_side: 32
