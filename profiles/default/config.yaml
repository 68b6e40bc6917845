# Snakemake loads this profile by itself, and its keys override those of --profile.
rerun-incomplete: true  # continue after an interruption
# Not "code", which follows the scripts' timestamps: each job's specification has their hash.
rerun-triggers: [mtime, params, input, software-env]
scheduler: greedy  # the default one starts a linear-programming solver for each decision
