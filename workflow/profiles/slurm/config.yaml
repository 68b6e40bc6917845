# snakemake --profile workflow/profiles/slurm --config study=paper      (see docs/cluster.md)
executor: slurm
jobs: 100          # in the queue at once
cores: 4           # the most that a group of short jobs asks for
local-cores: 2     # on the submitting host, for downloads and the report
retries: 2         # each retry asks for twice the memory and time
keep-going: true   # a job that fails on every attempt stops only what depends on it
latency-wait: 60   # seconds for a shared file system to show a new file

# It needs no job accounting.
slurm-status-command: squeue

default-resources:
  mem_mb: 1000
  runtime: 10
  # slurm_account: "'my-account'"
  # slurm_partition: "'my-partition'"

# Jobs of a few seconds are submitted in groups.
groups:
  describe_filters: gabors
  tabulate_filters: gabors
  measure_sound_dependence: sound
group-components:
  gabors: 4
  sound: 10
