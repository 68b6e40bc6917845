import pandas as pd

from scenestats.io.files import write_table
from scenestats.models.serialization import load
from scenestats.preprocessing.images import ImageDataset
from scenestats.studies.common.job import start_job
from scenestats.studies.mrf.experiments import describe_models, refit_heavy_tailed

models = start_job(snakemake)["models"]
dataset = ImageDataset.load(snakemake.input.dataset)
refits = (
    (refit_heavy_tailed(load(path), dataset), labels | {"variant": "student"})
    for path, labels in models.items()
)
write_table(snakemake.output.table, pd.concat(describe_models(refits)))
