import numpy as np
import pandas as pd

from scenestats.io.files import write_arrays, write_table
from scenestats.studies.common.job import start_job
from scenestats.studies.restoration.claims import average_scores, compute_evidence

skipped = start_job(snakemake)["skipped"]
inputs, outputs = snakemake.input, snakemake.output
tables = {
    name: pd.concat(map(pd.read_csv, inputs[name]), ignore_index=True)
    for name in ("banks", "curves", "similarity")
    if inputs[name]
}
write_table(outputs.evidence, compute_evidence(tables, skipped))
if "banks" in tables:
    write_table(outputs.banks[0], average_scores(tables["banks"], "potential", "bank", over="seed"))
    write_table(outputs.curves[0], tables["curves"])
    write_arrays(outputs.filters[0], **np.load(inputs.filters[0]))
