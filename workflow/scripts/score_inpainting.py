from scenestats.io.files import write_table
from scenestats.restoration.evaluation import score_inpainting
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source
from scenestats.studies.restoration.experiments import read_crops

options = start_job(snakemake)
test = read_crops(Source.load(snakemake.input.test), "test", **options)
write_table(snakemake.output.scores, score_inpainting(test))
