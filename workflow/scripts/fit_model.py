from scenestats.models.registry import COMMANDS
from scenestats.preprocessing.images import ImageDataset
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source
from scenestats.studies.common.training_data import select_training_data

fit = start_job(snakemake)
model = COMMANDS[fit["kind"]].get_class()(**fit["options"])
if "selection" in fit:
    paths = Source.load(snakemake.input.listing).paths
    data = select_training_data(model, paths, **fit["selection"])
else:
    data = ImageDataset.load(snakemake.input.dataset)
model.fit(data).save(snakemake.output.model)
