import numpy as np
import pandas as pd

from scenestats.io.files import write_arrays, write_table
from scenestats.studies.common.claims import evaluate_claims
from scenestats.studies.common.job import start_job
from scenestats.studies.density.claims import CLAIMS, average_over_seeds, collect_metrics

options = start_job(snakemake)
inputs, outputs = snakemake.input, snakemake.output
runs, samples, banks = (
    pd.concat(map(pd.read_csv, inputs[name]), ignore_index=True)
    for name in ("runs", "samples", "banks")
)
models = runs[runs["experiment"] == "models"].drop(columns=["experiment", "n_filters"])
write_table(outputs.runs, runs)
write_table(outputs.models, average_over_seeds(models, "model"))
write_table(outputs.statistics, average_over_seeds(samples, "source"))
write_table(outputs.banks, average_over_seeds(banks, "bank"))
metrics, convergence = collect_metrics(runs, samples, banks, options["reference"])
write_table(outputs.evidence, evaluate_claims(CLAIMS, metrics, convergence=convergence))
pictures = dict(np.load(inputs.pictures))
write_arrays(outputs.crops, **{name: pictures.pop(name) for name in ("example_0", "example_1")})
write_arrays(outputs.pictures, **pictures)
