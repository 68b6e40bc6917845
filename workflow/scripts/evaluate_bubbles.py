from scenestats.io.files import write_arrays, write_table
from scenestats.studies.bubbles.claims import compute_evidence
from scenestats.studies.bubbles.results import load_results, write_movie
from scenestats.studies.bubbles.tables import create_tables
from scenestats.studies.common.job import start_job

skipped = start_job(snakemake)["skipped"]
measures, examples = load_results(snakemake.input.measures, snakemake.input.examples)
evidence = compute_evidence(measures, is_simulated=bool(examples["simulated"]), skipped=skipped)
for name, table in (create_tables(measures) | {"evidence": evidence, "measures": measures}).items():
    write_table(snakemake.output[name], table)
write_arrays(snakemake.output.examples, **examples)
write_movie(snakemake.output.movie, examples["sample/movie"])
