from scenestats.io.files import write_table
from scenestats.studies.common.job import start_job
from scenestats.studies.common.sources import Source
from scenestats.studies.restoration.claims import average_scores
from scenestats.studies.restoration.real_noise import (
    read_pairs,
    score_blind_methods,
    simulate_pairs,
)

options = start_job(snakemake)
listings = filter(None, map(snakemake.input.get, ("cc15", "confocal")))
pairs = [pair for listing in listings for pair in read_pairs(Source.load(listing))]
scores = score_blind_methods(pairs or simulate_pairs(**options))
write_table(snakemake.output.scores, average_scores(scores, "data", "method"))
