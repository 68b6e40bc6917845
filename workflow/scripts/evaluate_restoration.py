import pandas as pd

from scenestats.io.files import write_table
from scenestats.studies.common.job import start_job
from scenestats.studies.restoration.claims import average_scores

start_job(snakemake)
inputs, outputs = snakemake.input, snakemake.output
denoising = pd.concat(map(pd.read_csv, inputs.denoising), ignore_index=True)
write_table(outputs.denoising, average_scores(denoising, "sigma", "method"))
write_table(outputs.inpainting, average_scores(pd.read_csv(inputs.inpainting), "missing", "method"))
