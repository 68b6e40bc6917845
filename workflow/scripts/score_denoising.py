from scenestats.io.files import write_table
from scenestats.models.serialization import load
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source
from scenestats.studies.restoration.experiments import read_crops, score_denoisers

options = start_job(snakemake)
inputs = snakemake.input
tuning = read_crops(Source.load(inputs.tuning), "tuning", **options["tuning"])
test = read_crops(Source.load(inputs.test), "test", **options["test"])
foe_paths = Source.load(inputs.foe).paths if inputs.get("foe") else []
scores = score_denoisers(load(inputs.mrf), foe_paths, tuning, test, int(snakemake.wildcards.sigma))
write_table(snakemake.output.scores, scores)
